-- Raises notifications for events, in the server's words.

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

---Shows the first line of the event's summary, if the event is worth a notification.
function M.notify(event)
  if is_notified(event) then
    -- A longer message stops Neovim at a hit-enter prompt. The chat has all of it.
    local line = vim.fn.strcharpart(printable(event._summary.text:match("[^\r\n]*")), 0, math.max(40, vim.v.echospace))
    vim.notify(line, LEVELS[event._summary.severity] or LEVELS.info, { title = "agent-ls" })
  end
end

return M
