-- Lets the user choose from a list.

local M = {}

---Calls vim.ui.select, and then `on_choice` only if something was chosen.
function M.pick(items, options, on_choice)
  local is_ok, problem = pcall(vim.ui.select, items, options, function(item)
    if item then
      on_choice(item)
    end
  end)
  -- The built-in picker throws at CTRL-C.
  if not is_ok and not tostring(problem):find("Keyboard interrupt") then
    vim.notify("agent-ls: " .. tostring(problem), vim.log.levels.ERROR)
  end
end

return M
