-- Lets the user answer a question, in a picker or in its diff. Only :AgentAnswer opens either.

local chat = require("agent-ls.chat")
local diff = require("agent-ls.diff")
local hook_names = require("agent-ls.hook_names")
local pick = require("agent-ls.picker").pick
local printable = require("agent-ls.text").printable
local questions = require("agent-ls.questions")

local M = {}

local OPTION_KEYS = { deny = "<LocalLeader>d", putBack = "<LocalLeader>p", allow = "<LocalLeader>a" }

local open_picker

local function send(question, option_id, note)
  -- A picker cannot be closed from outside, so it can outlast its question.
  if not questions.close(question.questionId, { optionId = option_id, note = note }) then
    vim.notify("agent-ls: that question is no longer waiting.", vim.log.levels.WARN)
  end
end

local function send_with_note(question, option_id)
  vim.ui.input({ prompt = "Note for the agent (Enter for none): " }, function(note)
    if note then
      send(question, option_id, note:match("%S") and note or nil)
    end
  end)
end

local function send_own_words(question)
  vim.ui.input({ prompt = "Your answer: " }, function(words)
    if words and words:match("%S") then
      send(question, "allow", words)
    end
  end)
end

local function open_diff(question)
  local keys = {}
  for _, option in ipairs(question.options) do
    local lhs = OPTION_KEYS[option.id]
    if lhs then
      table.insert(keys, { lhs = lhs, label = option.label, run = function() send(question, option.id) end })
    end
  end
  table.insert(keys, { lhs = "<LocalLeader>m", label = "More", run = function() open_picker(question) end })
  table.insert(keys, { lhs = "q", label = "Close", run = diff.close })
  if question == questions.first() then
    diff.open(question, keys)
  end
end

local function prompt_of(question)
  local text = table.concat({ question.title, hook_names.shown_message(question), question.command }, "\n")
  return table.concat(vim.tbl_map(printable, vim.split(text, "\n+", { trimempty = true })), "\n")
end

---Returns the picker's rows. The server's options come first, so each keeps its number.
local function rows_of(question)
  local choose = question.kind == "plan" and send_with_note or send
  local rows = vim.tbl_map(function(option)
    if question.kind == "agent" and option.id == "allow" then
      return { label = option.label .. "…", run = function() send_own_words(question) end }
    end
    return { label = option.label, run = function() choose(question, option.id) end }
  end, question.options)
  if question.callId and question.kind ~= "changes" and question.kind ~= "agent" then
    table.insert(rows, { label = "Deny, with a note…", run = function() send_with_note(question, "deny") end })
  end
  if (question.diff or "") ~= "" and not diff.is_current() then
    table.insert(rows, { label = "Show the details", run = function() open_diff(question) end })
  end
  return rows
end

function open_picker(question)
  local function label(row)
    return printable(row.label)
  end
  -- Scheduled, so that the picker has closed before a row opens something else.
  pick(rows_of(question), { prompt = prompt_of(question), format_item = label }, function(row)
    vim.schedule(row.run)
  end)
end

local function has_hooks_choices(question)
  return vim.iter(question.options):any(function(option) return option._decision ~= nil end)
end

---Opens the oldest question: an edit in its diff, and any other in the picker. The diff has no keys
---for a hook's own choices, so such a question starts in the picker too.
function M.open()
  local question = questions.first()
  if not question then
    vim.notify("agent-ls: no question is waiting.")
  elseif diff.is_current() then
    open_picker(question)
  elseif question.change and not has_hooks_choices(question) then
    open_diff(question)
  else
    -- Some pickers cut their prompt short, and the chat has all of it.
    chat.open()
    vim.cmd.redraw()
    open_picker(question)
  end
end

return M
