-- What hooks and the agent have to report, as sentences.

local M = {}

local LEVELS = { info = vim.log.levels.INFO, warning = vim.log.levels.WARN, error = vim.log.levels.ERROR }

local SENTENCES = {
  hookBlocked = function(e)
    return ("Blocked by %s (%s): %s"):format(e.hook, e.event, e.reason), "warning"
  end,
  contextInjected = function(e)
    return ("Context from %s (%s): %s"):format(e.hook, e.event, e.text), "info"
  end,
  stopContinued = function(e)
    return ("Sent back to work by %s (%d of %d): %s"):format(e.hook, e.count, e.limit, e.reason), "info"
  end,
  hookMessage = function(e)
    return ("Message from %s (%s): %s"):format(#e.hooks == 1 and e.hooks[1].name or "hooks", e.event, e.message), e.severity
  end,
  hookRewrote = function(e)
    return ("The hook %s (%s) %s"):format(e.hook, e.event, e.summary)
  end,
  modeChanged = function(e)
    return ("The mode is now %s."):format(e.mode)
  end,
  notice = function(e)
    return e.message, e.severity ~= "info" and e.severity or nil
  end,
  turnEnded = function(e)
    if e.reason ~= "done" then
      return e.message or "Cancelled.", e.message and "error"
    end
  end,
}

---The sentence, and a severity if it is worth a notification.
function M.of(event)
  if SENTENCES[event.type] then
    return SENTENCES[event.type](event)
  end
end

---With control characters spelled out. To Vimscript, a NUL is a line feed.
function M.printable(line)
  return vim.fn.strtrans((line:gsub("%z", "\n")))
end

function M.notify(event)
  local sentence, severity = M.of(event)
  if sentence and severity then
    -- One short line: a longer one stops Neovim at a hit-enter prompt. The chat has all of it.
    local line = vim.fn.strcharpart(M.printable(sentence:match("[^\r\n]*")), 0, math.max(40, vim.v.echospace))
    vim.notify(line, LEVELS[severity] or LEVELS.info, { title = "agent-ls" })
  end
end

return M
