-- Puts lists of changed files into words.

local printable = require("agent-ls.text").printable

local M = {}

local MAX_LISTED = 10

local function name_of(path)
  return vim.fn.fnamemodify(path, ":.")
end

local function count_of(files)
  return #files == 1 and "1 file" or #files .. " files"
end

---Returns a printable line for each of the first items, and one that counts the rest.
local function listed(items, line_of, omitted)
  local lines = vim.tbl_map(function(item)
    return printable(line_of(item))
  end, vim.list_slice(items, 1, MAX_LISTED))
  local more = #items - #lines + (omitted or 0)
  if more > 0 then
    table.insert(lines, ("… and %d more"):format(more))
  end
  return lines
end

local function change_line(change)
  local remarks = vim.tbl_filter(function(remark)
    return remark
  end, { change.isByHook and "by a hook" or false, change.isPutBack and "put back" or false, change.note })
  local line = change.kind .. " " .. name_of(vim.uri_to_fname(change.uri))
  return #remarks == 0 and line or ("%s (%s)"):format(line, table.concat(remarks, ", "))
end

---Returns the lines for the files that a call changed, without a file tool's own edit.
function M.of_call(result)
  local put_back, others = {}, {}
  for _, change in ipairs(result.changes or {}) do
    if change.uri ~= result.uri or change.isByHook then
      table.insert(change.isPutBack and put_back or others, change)
    end
  end
  return listed(vim.list_extend(put_back, others), change_line, result.omittedChanges)
end

---Returns what an undo will do. The first line sums it up, since some pickers show no more.
function M.of_undo(preview)
  local lines = { ("Undo the last turn? It restores %s and skips %d."):format(count_of(preview.restored), #preview.skipped) }
  vim.list_extend(lines, listed(preview.restored, function(path)
    return "Restores " .. name_of(path)
  end))
  vim.list_extend(lines, listed(preview.skipped, function(file)
    return ("Skips %s: %s"):format(name_of(file.path), file.reason)
  end))
  return vim.list_extend(lines, listed(preview.notes, tostring))
end

return M
