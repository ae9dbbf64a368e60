-- Runs the server on Neovim's own LSP client, from the first request on.

local buffers = require("agent-ls.buffers")
local install = require("agent-ls.install")
local language = require("agent-ls.language")
local questions = require("agent-ls.questions")

local M = { cmd = nil, on_event = nil, on_start = nil, on_exit = nil }

local client
-- The callbacks that wait for it to start. Each is called with whether it has.
local waiting = {}

local function flush_waiting(is_running)
  local callbacks = waiting
  waiting = {}
  for _, callback in ipairs(callbacks) do
    callback(is_running)
  end
end

local function attach(buffer)
  if not (client and vim.api.nvim_buf_is_loaded(buffer)) or vim.bo[buffer].buftype ~= "" then
    return
  end
  if vim.api.nvim_buf_get_name(buffer) ~= "" and not vim.lsp.buf_is_attached(buffer, client.id) then
    vim.lsp.buf_attach_client(buffer, client.id)
    buffers.report_if_unsaved(client, buffer)
  end
end

local function started(new_client)
  client = new_client
  vim.tbl_map(attach, vim.api.nvim_list_bufs())
  vim.api.nvim_create_autocmd({ "BufReadPost", "BufNewFile", "BufWritePost" }, {
    group = vim.api.nvim_create_augroup("agent-ls", {}),
    callback = function(event)
      attach(event.buf)
    end,
  })
  M.on_start()
  flush_waiting(true)
end

local function ended(code)
  local was_running = client ~= nil
  client = nil
  questions.close_all()
  if was_running then
    M.on_exit()
  else
    local message = "agent-ls: the server exited with %d. See :checkhealth agent-ls and %s"
    vim.notify(message:format(code, vim.lsp.log.get_filename()), vim.log.levels.ERROR)
  end
  flush_waiting(false)
end

local function start(cmd)
  local handlers = vim.tbl_extend("error", buffers.handlers, {
    ["agent/event"] = function(_, event)
      if event.type == "questionAnswered" then
        questions.close(event.questionId)
      end
      M.on_event(event)
    end,
    ["agent/approve"] = questions.handler,
    ["agent/_language"] = language.handler,
    ["agent/_hooksChanged"] = function() end,
  })
  local capabilities = vim.lsp.protocol.make_client_capabilities()
  capabilities.experimental = { agentLs = { version = 1, _reportsUnsaved = true } }
  for _, feature in ipairs({ "save", "diagnostics", "activeFile", "summaries", "_language" }) do
    capabilities.experimental.agentLs[feature] = vim.empty_dict()
  end
  local id = cmd and vim.lsp.start({
    name = "agent-ls",
    cmd = cmd,
    root_dir = vim.fn.getcwd(),
    capabilities = capabilities,
    handlers = handlers,
    on_init = vim.schedule_wrap(started),
    on_exit = vim.schedule_wrap(ended),
  }, { attach = false })
  if not id then
    flush_waiting(false)
  end
end

---Sends a request, after starting the server if need be.
---`on_failure` is told whether the server refused. If it dies first, only `on_exit` is called.
function M.request(method, params, on_result, on_failure)
  local function fail(message)
    if message then
      vim.notify("agent-ls: " .. message, vim.log.levels.ERROR)
    end
    if on_failure then
      on_failure(message ~= nil)
    end
  end
  local function send(is_running)
    local is_sent = is_running and client:request(method, next(params) and params or vim.empty_dict(), function(error, result)
      if error then
        fail(error.message)
      elseif on_result then
        on_result(result)
      end
    end)
    if not is_sent then
      fail()
    end
  end
  if client then
    return send(true)
  end
  table.insert(waiting, send)
  if #waiting == 1 then
    install.with_command(M.cmd, start)
  end
end

return M
