-- Makes text from a model, a tool or a hook safe to show.

local M = {}

---Returns the line with its control characters spelled out. To Vimscript, a NUL is a line feed.
function M.printable(line)
  return vim.fn.strtrans((line:gsub("%z", "\n")))
end

return M
