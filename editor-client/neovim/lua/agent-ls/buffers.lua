-- Answers the server's requests about buffers.

local M = {}

local SEVERITIES = { "error", "warning", "info" }
local SETTLE_MS = 1000

local function loaded_buffer(uri)
  local path = vim.fs.normalize(vim.uri_to_fname(uri))
  return vim.iter(vim.api.nvim_list_bufs()):find(function(buffer)
    return vim.api.nvim_buf_is_loaded(buffer) and vim.fs.normalize(vim.api.nvim_buf_get_name(buffer)) == path
  end)
end

local function has_language_server(buffer)
  return vim.iter(vim.lsp.get_clients({ bufnr = buffer })):any(function(client)
    return client.name ~= "agent-ls"
  end)
end

local function wait_for_diagnostics(buffer)
  local thread, is_over = coroutine.running(), false
  local resume = vim.schedule_wrap(function()
    if not is_over then
      is_over = true
      coroutine.resume(thread)
    end
  end)
  vim.api.nvim_create_autocmd("DiagnosticChanged", { buffer = buffer, once = true, callback = resume })
  vim.defer_fn(resume, SETTLE_MS)
  pcall(vim.cmd.checktime, buffer)
  coroutine.yield()
end

local function diagnostics(_, params)
  local buffer = params.uri and loaded_buffer(params.uri)
  if params.uri and not buffer then
    return { diagnostics = {}, isUnchecked = true }
  end
  if params.isAfterEdit and has_language_server(buffer) then
    wait_for_diagnostics(buffer)
  end
  local listed = vim.diagnostic.get(buffer, { severity = { min = vim.diagnostic.severity.INFO } })
  local problems = vim.tbl_map(function(d)
    return { uri = vim.uri_from_bufnr(d.bufnr), line = d.lnum + 1, severity = SEVERITIES[d.severity], message = d.message }
  end, vim.list_slice(listed, 1, 1000))
  return { diagnostics = problems }
end

local function save(_, params)
  local buffer = loaded_buffer(params.uri)
  local is_saved = buffer and pcall(vim.api.nvim_buf_call, buffer, function()
    vim.cmd("silent update")
  end)
  if is_saved then
    return vim.empty_dict()
  end
  return nil, vim.lsp.rpc.rpc_response_error(vim.lsp.protocol.ErrorCodes.InternalError, "It was not saved.")
end

local function active_file()
  local buffer = vim.bo.buftype == "" and 0 or vim.fn.winbufnr(vim.fn.winnr("#"))
  local is_file = buffer >= 0 and vim.bo[buffer].buftype == "" and vim.api.nvim_buf_get_name(buffer) ~= ""
  return is_file and { uri = vim.uri_from_bufnr(buffer) } or vim.empty_dict()
end

M.handlers = { ["agent/_diagnostics"] = diagnostics, ["agent/_save"] = save, ["agent/_activeFile"] = active_file }

---Sends the text of a modified buffer.
---The server cannot tell one from a buffer whose file has changed on disk, which Neovim reloads only later.
function M.report_if_unsaved(client, buffer)
  if vim.bo[buffer].modified then
    local ending = vim.bo[buffer].fileformat == "dos" and "\r\n" or "\n"
    local text = table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, false), ending)
    client:notify("textDocument/didChange", {
      textDocument = { uri = vim.uri_from_bufnr(buffer), version = vim.lsp.util.buf_versions[buffer] },
      contentChanges = { { text = text .. (vim.bo[buffer].endofline and ending or "") } },
    })
  end
end

return M
