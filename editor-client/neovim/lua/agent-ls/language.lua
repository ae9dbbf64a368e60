-- Answers the server's `agent/_language` with the user's own language servers. Nothing is applied.

local results = require("agent-ls.language_results")

local M = {}

local POLL_MS = 50
-- A server is started from an autocommand, so it is not there as soon as the file is loaded.
local ATTACH_MS = 500
local BUSY_MS = 20000
local METHODS = {
  definition = "textDocument/definition",
  references = "textDocument/references",
  hover = "textDocument/hover",
  outline = "textDocument/documentSymbol",
  symbols = "workspace/symbol",
  rename = "textDocument/rename",
}

---Yields until the test passes or the time is up, so that the user can go on typing.
local function wait(milliseconds, test)
  local thread, deadline = coroutine.running(), vim.uv.now() + milliseconds
  while not test() and vim.uv.now() < deadline do
    vim.defer_fn(function()
      coroutine.resume(thread)
    end, POLL_MS)
    coroutine.yield()
  end
end

local function clients(filter)
  return vim.tbl_filter(function(client)
    return client.name ~= "agent-ls"
  end, vim.lsp.get_clients(filter))
end

---Loads a file into a hidden, unlisted buffer, unless it is loaded already.
local function load(uri)
  local buffer = vim.uri_to_bufnr(uri)
  if vim.api.nvim_buf_is_loaded(buffer) then
    -- For a modified buffer, this would ask the user which version to keep.
    if not vim.bo[buffer].modified and vim.uv.fs_stat(vim.uri_to_fname(uri)) then
      pcall(vim.cmd, "silent checktime " .. buffer)
    end
  else
    pcall(vim.fn.bufload, buffer)
  end
  return buffer
end

---Tells the servers what the agent has written. On Linux, Neovim watches no files for them.
local function catch_up(touched)
  local changes = {}
  for _, file in ipairs(touched) do
    if vim.fn.bufloaded(vim.uri_to_fname(file.uri)) == 1 then
      load(file.uri)
    end
    local kinds = vim.lsp.protocol.FileChangeType
    -- We do not know whether a file is new to a server, and a creation makes it read the file too.
    table.insert(changes, { uri = file.uri, type = file.isDeleted and kinds.Deleted or kinds.Created })
  end
  for _, client in ipairs(#changes > 0 and clients() or {}) do
    client:notify("workspace/didChangeWatchedFiles", { changes = changes })
  end
end

---Returns the servers that can answer, once they have started and indexed the project.
local function ready_clients(buffer, method)
  local function attached()
    return clients({ bufnr = buffer, _uninitialized = true })
  end
  local function starting()
    return vim.iter(attached()):any(function(client)
      return not client.initialized or next(client.progress.pending) ~= nil
    end)
  end
  wait(ATTACH_MS, function()
    return #attached() > 0
  end)
  wait(BUSY_MS, function()
    return not starting()
  end)
  return clients({ bufnr = buffer, method = method })
end

local function request(client, buffer, params)
  local lsp_params = { query = params.text }
  if params.action ~= "symbols" then
    lsp_params = { textDocument = { uri = vim.uri_from_bufnr(buffer) }, newName = params.text }
  end
  if params.before then
    local character = vim.str_utfindex(params.before, client.offset_encoding)
    lsp_params.position = { line = params.line, character = character }
    lsp_params.context = params.action == "references" and { includeDeclaration = true } or nil
  end
  local thread = coroutine.running()
  local resume = vim.schedule_wrap(function(failure, result)
    coroutine.resume(thread, failure, result)
  end)
  if not client:request(METHODS[params.action], lsp_params, resume, buffer) then
    return { message = client.name .. " has stopped." }
  end
  return coroutine.yield()
end

local function failed(message)
  return nil, vim.lsp.rpc.rpc_response_error(vim.lsp.protocol.ErrorCodes.RequestFailed, message)
end

---Returns the first server's answer that is not empty. It must run in a coroutine.
function M.handler(_, params)
  catch_up(params.touched)
  local buffer = params.uri and load(params.uri)
  vim.tbl_map(load, params.related)
  local able = ready_clients(buffer, METHODS[params.action])
  if #able == 0 then
    local kind = buffer and (" for " .. (vim.bo[buffer].filetype ~= "" and vim.bo[buffer].filetype or "such") .. " files")
    return failed(("Neovim runs no language server%s that can do this. Use grep_search."):format(kind or ""))
  end
  local last_failure
  for _, client in ipairs(able) do
    local failure, result = request(client, buffer, params)
    if type(result) == "table" and next(result) then
      return results[params.action](result, params, client)
    end
    last_failure = failure or last_failure
  end
  if last_failure then
    return failed(last_failure.message)
  end
  return vim.empty_dict()
end

return M
