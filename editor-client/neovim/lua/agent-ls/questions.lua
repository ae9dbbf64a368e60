-- Asks the server's questions through vim.ui.select, one at a time.

local chat = require("agent-ls.chat")
local printable = require("agent-ls.text").printable

local M = {}

local QUIET_NS = 1e9

local queue = {}
local last_key = 0

vim.on_key(function(_, typed)
  if typed ~= "" then
    last_key = vim.uv.hrtime()
  end
end)

local function is_typing()
  return vim.uv.hrtime() - last_key < QUIET_NS or vim.fn.mode(true) ~= "n" or vim.fn.getcmdwintype() ~= ""
end

---Calls vim.ui.select, and takes CTRL-C as no choice. The built-in picker throws at that.
function M.pick(items, options, on_choice)
  local is_ok, problem = pcall(vim.ui.select, items, options, on_choice)
  if not is_ok then
    on_choice(nil)
    if not tostring(problem):find("Keyboard interrupt") then
      vim.notify("agent-ls: " .. tostring(problem), vim.log.levels.ERROR)
    end
  end
end

local function prompt_of(question)
  local text = table.concat({ question.title, question.message, question.command }, "\n")
  return table.concat(vim.tbl_map(printable, vim.split(text, "\n+", { trimempty = true })), "\n")
end

local function scratch(text, name)
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_lines(buffer, 0, -1, false, vim.split((text:gsub("\r?\n$", "")), "\r?\n"))
  vim.bo[buffer].bufhidden, vim.bo[buffer].modifiable, vim.bo[buffer].modeline = "wipe", false, false
  vim.bo[buffer].syntax = vim.filetype.match({ filename = name }) or ""
  return buffer
end

---Opens the question's change in a tab, and returns the function that closes it.
local function show_change(question)
  local change = question.change
  if not (change or question.diff) then
    return function() end
  end
  local before, name = vim.api.nvim_get_current_win(), change and vim.uri_to_fname(change.uri) or "change.diff"
  vim.cmd("tab sbuffer " .. scratch(change and (change.oldText or "") or question.diff, name))
  local tab = vim.api.nvim_get_current_tabpage()
  if change then
    vim.cmd("diffthis | vertical rightbelow sbuffer " .. scratch(change.newText, name) .. " | diffthis")
  end
  return function()
    if vim.api.nvim_tabpage_is_valid(tab) then
      pcall(vim.cmd.tabclose, vim.api.nvim_tabpage_get_number(tab))
    end
    pcall(vim.api.nvim_set_current_win, before)
  end
end

local function ask_next()
  local entry = queue[1]
  if not entry or entry.close then
    return
  end
  -- What is being typed was not meant as an answer.
  if is_typing() then
    return vim.defer_fn(ask_next, 200)
  end
  -- Some pickers cut their prompt short.
  chat.open()
  entry.close = show_change(entry.question)
  vim.cmd.redraw()
  local function label(option)
    return option.label
  end
  M.pick(entry.question.options, { prompt = prompt_of(entry.question), format_item = label }, function(option)
    M.close(entry.question.questionId, option and { optionId = option.id })
  end)
end

---Closes a question with that answer, or with none.
---A picker cannot be closed from outside, so a late choice in it is ignored.
function M.close(question_id, answer)
  for index, entry in ipairs(queue) do
    if entry.question.questionId == question_id then
      table.remove(queue, index)
      vim.schedule(function()
        if entry.close then
          entry.close()
        end
        coroutine.resume(entry.thread, answer)
        ask_next()
      end)
      return
    end
  end
end

function M.close_all()
  while queue[1] do
    M.close(queue[1].question.questionId)
  end
end

---Handles agent/approve. It yields until the question is closed.
function M.handler(_, question)
  table.insert(queue, { question = question, thread = coroutine.running() })
  vim.schedule(ask_next)
  return coroutine.yield() or vim.NIL
end

return M
