-- Shows what a chat's last request to a model held.

local server = require("agent-ls.server")

local M = {}

local function show(text)
  if not text then
    return vim.notify("agent-ls: this chat has no request to show. Send a prompt, and then try again.")
  end
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_lines(buffer, 0, -1, false, vim.split(text, "\n", { plain = true }))
  vim.bo[buffer].bufhidden, vim.bo[buffer].modifiable, vim.bo[buffer].modeline = "wipe", false, false
  vim.keymap.set("n", "q", "<Cmd>bwipeout<CR>", { buffer = buffer, nowait = true, desc = "Close" })
  vim.cmd("tab sbuffer " .. buffer)
  vim.wo[0][0].winbar = "The last request to the model  q Close%<"
  vim.wo[0][0].conceallevel = 0
end

---Opens it in a scratch buffer, in a new tab.
function M.open(session)
  if not session then
    return show(nil)
  end
  server.request("agent/_lastRequest", { sessionId = session }, function(document)
    show(document.text)
  end)
end

return M
