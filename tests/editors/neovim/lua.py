"""The Lua that the tests' Neovim starts with."""

from tests.support.project import REPOSITORY, snippet

PLUGIN = snippet("guides/editors.md", "Neovim").replace("~/agent-ls", str(REPOSITORY))
PLAIN = snippet("guides/editors.md", "Neovim with no plugin")
# A script gets `chat()`, `await(text)`, and `seen`, which it leaves for the test.
PRELUDE = """
seen = { notices = {}, questions = {}, diffs = {} }
vim.notify = function(message) table.insert(seen.notices, message) end
vim.ui.select = function(items, options, choose)
  table.insert(seen.questions, options.prompt)
  if vim.wo.diff then table.insert(seen.diffs, vim.fn.getline(1)) end
  choose(items[math.min(2, #items)], math.min(2, #items))
end
function chat()
  local buffer = vim.iter(vim.api.nvim_list_bufs()):find(function(buffer)
    return vim.api.nvim_buf_get_name(buffer):find("agent%-[ls:/]*chat")
  end)
  return buffer and table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, false), "\\n") or ""
end
function until_(test) assert(vim.wait(90000, test, 20), chat() .. vim.inspect(seen)) end
function await(text) until_(function() return chat():find(text, 1, true) ~= nil end) end
"""
# For a test that is not about questions: opens each one that is announced, and picks its yes.
APPROVER = """
local notify = vim.notify
vim.notify = function(message)
  notify(message)
  if message:find(":AgentAnswer") or message:find("Answer by code action") then
    vim.schedule(function()
      vim.cmd("AgentAnswer")
      if vim.wo.diff then vim.cmd("AgentAnswer") end
    end)
  end
end
"""
# Keys reach only a Neovim that runs its main loop, so this drives a second one.
TYPIST = """
local argv = { vim.v.progpath, "-n", "--embed", "--headless", "-u", "../typed.lua", "-i", "NONE" }
local job = vim.fn.jobstart(argv, { rpc = true })
function keys(text) vim.rpcrequest(job, "nvim_input", text) end
function get(expression) return vim.rpcrequest(job, "nvim_eval", expression) end
function mode() return vim.rpcrequest(job, "nvim_get_mode").mode end
function chat() return get([[join(getbufline(bufnr('agent-[ls:/]*chat'), 1, "$"), "\\n")]]) end
function messages() return get("execute('messages')") end
function status() return get("v:lua.require'agent-ls'.status()") end
function await_message(text) until_(function() return messages():find(text, 1, true) end) end
function await_status(text) until_(function() return status() == text end) end
-- These wait for the built-in picker or input, and type into it.
function type_at(prompt, text)
  until_(function() return get("getcmdprompt()"):find(prompt) end)
  keys(text)
  -- CTRL-C would discard any keys that follow before it is handled.
  get("0")
end
function reply(text) type_at("Type number", text) end
function note(text) type_at("Note", text) end
function choose(label)
  reply("")
  reply(get("g:rows"):match("(%d+): " .. label) .. "<CR>")
end
"""
# Lets the typist read the built-in picker's rows.
ROW_RECORDER = """
local inputlist = vim.fn.inputlist
vim.fn.inputlist = function(rows)
  vim.g.rows = table.concat(rows, "\\n")
  return inputlist(rows)
end
"""
