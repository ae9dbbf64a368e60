-- Says what the agent is doing, for the chat's window bar and for a statusline.

local hook_names = require("agent-ls.hook_names")
local printable = require("agent-ls.text").printable
local questions = require("agent-ls.questions")

local M = {}

local is_working = false
-- Of the running turn. An idle chat shows none, since the settings may change it at any time.
local mode
-- The prompts that are accepted and have not started.
local queued = {}
-- The server's words for the chat's cost, such as "at least $0.12". It is nil if the chat has cost nothing.
local cost
-- How many background commands are running.
local job_count = 0

local function who_asks(question)
  local names = {}
  for _, hook in ipairs(question.hooks or {}) do
    -- Once a command has run, a deny asks too.
    local asks = hook.decision == "ask" or (hook.decision == "deny" and question.kind == "changes")
    local name = hook_names.shown_name(hook)
    if asks and not vim.list_contains(names, name) then
      table.insert(names, name)
    end
  end
  return names[1] and table.concat(names, ", ") or "agent"
end

---Returns who asks, or that a turn runs, and that turn's mode. It is empty for an idle chat.
function M.line()
  local question = questions.first()
  if not (question or is_working) then
    return ""
  end
  local activity = question and (":AgentAnswer (%s asks)"):format(who_asks(question)) or "working…"
  -- Some statusline plugins evaluate what follows a "%".
  return (printable(mode and ("[%s] %s"):format(mode, activity) or activity):gsub("%%", ""))
end

---Returns the text of the chat's window bar, which also has the queued prompts, or else the chat's cost.
function M.bar()
  local jobs = job_count > 0 and ("  :AgentJobs (%d running)"):format(job_count) or ""
  if is_working and queued[1] then
    return ("%s  %d queued: %s"):format(M.line() .. jobs, #queued, vim.fn.strcharpart(printable(queued[1].text), 0, 80))
  end
  local line = M.line()
  return (line == "" and "agent-ls" or line) .. jobs .. (cost and "  cost: " .. cost or "")
end

function M.redraw()
  vim.cmd.redrawstatus({ bang = true })
end

function M.queue(turn_id, prompt_text)
  table.insert(queued, { turn_id = turn_id, text = prompt_text })
  M.redraw()
end

function M.start_turn(turn_id)
  is_working, mode = true, nil
  queued = vim.tbl_filter(function(prompt)
    return prompt.turn_id ~= turn_id
  end, queued)
  M.redraw()
end

function M.set_mode(name)
  mode = name
  M.redraw()
end

function M.set_cost(summary)
  cost = summary and summary.amount
  M.redraw()
end

function M.set_job_count(count)
  if count ~= job_count then
    job_count = count
    M.redraw()
  end
end

function M.end_turn()
  is_working = false
  M.redraw()
end

function M.reset()
  queued = {}
  M.end_turn()
end

return M
