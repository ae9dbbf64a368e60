-- Converts a language server's result to that of `agent/_language`. Each function is named for its action.

local M = {}

---A JSON null is `vim.NIL`, which is true.
local function given(value)
  return value ~= vim.NIL and value or nil
end

---`whole` is the declaration around the name, if that is known.
local function at(uri, name, whole)
  local is_only_the_name = (not whole or vim.deep_equal(whole, name)) and name.start.line == name["end"].line
  local ending = not is_only_the_name and (whole or name)["end"] or nil
  -- A range that ends at the start of a line does not include that line.
  local last_line = ending and math.max(name.start.line, ending.line - (ending.character == 0 and 1 or 0))
  return { uri = uri, line = name.start.line, character = name.start.character, lastLine = last_line }
end

function M.definition(result)
  local locations = vim.tbl_map(function(found)
    return at(found.uri or found.targetUri, found.range or found.targetSelectionRange, found.targetRange)
  end, vim.islist(result) and result or { result })
  return { locations = locations }
end

M.references = M.definition

function M.hover(result)
  return { text = table.concat(vim.lsp.util.convert_input_to_markdown_lines(result.contents), "\n") }
end

function M.outline(result, params)
  local flat = {}
  local function add(symbols, parents)
    for _, symbol in ipairs(symbols) do
      local own = { name = symbol.name, kind = symbol.kind, parents = parents, detail = given(symbol.detail) }
      if symbol.selectionRange then
        table.insert(flat, vim.tbl_extend("error", own, at(params.uri, symbol.selectionRange, symbol.range)))
        add(given(symbol.children) or {}, vim.list_extend(vim.deepcopy(parents), { symbol.name }))
      elseif symbol.location.range then
        own.parents = (given(symbol.containerName) or "") ~= "" and { symbol.containerName } or {}
        table.insert(flat, vim.tbl_extend("error", own, at(symbol.location.uri, symbol.location.range)))
      end
    end
  end
  add(result, {})
  return { symbols = flat }
end

M.symbols = M.outline

function M.rename(result, _, client)
  local files, moves = {}, {}
  for _, change in ipairs(given(result.documentChanges) or {}) do
    if change.textDocument then
      table.insert(files, { uri = change.textDocument.uri, edits = change.edits })
    elseif change.kind == "rename" then
      table.insert(moves, { oldUri = change.oldUri, newUri = change.newUri })
    end
  end
  for uri, edits in pairs(#files == 0 and given(result.changes) or {}) do
    table.insert(files, { uri = uri, edits = edits })
  end
  return { files = files, moves = moves, encoding = client.offset_encoding }
end

return M
