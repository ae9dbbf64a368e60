-- Raises notifications for events and questions, in the server's words.

local printable = require("agent-ls.text").printable

local M = {}

local LEVELS = { info = vim.log.levels.INFO, warning = vim.log.levels.WARN, error = vim.log.levels.ERROR }
local NOTIFIED_HOOK_EVENTS = { hookBlocked = true, contextInjected = true, stopContinued = true, hookMessage = true }

local function is_notified(event)
  local is_cancelled = event.type == "turnEnded" and event.reason == "cancelled"
  if not event._summary or event._isRepeat or is_cancelled then
    return false
  end
  return NOTIFIED_HOOK_EVENTS[event.type] or event._summary.severity ~= "info"
end

---Shows as much of the text's first line as fits, since more stops Neovim at a hit-enter prompt.
local function show(text, level)
  local room = math.max(40, vim.v.echospace)
  local line = vim.fn.strcharpart(printable(text:match("[^\r\n]*")), 0, room)
  while vim.fn.strdisplaywidth(line) > room do
    line = vim.fn.slice(line, 0, -1)
  end
  -- So does a message that follows another with no redraw between them.
  vim.cmd.redraw()
  vim.notify(line, level, { title = "agent-ls" })
end

---Shows the event's summary, if the event is worth a notification. The chat has all of it.
function M.notify(event)
  if is_notified(event) then
    show(event._summary.text, LEVELS[event._summary.severity] or LEVELS.info)
  end
end

---Says that a question waits, and how to answer it.
function M.announce(question)
  show("Question (:AgentAnswer): " .. question.title, LEVELS.warning)
end

return M
