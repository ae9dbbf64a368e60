-- The background commands of all chats, since they go on when the user starts another.

local pick = require("agent-ls.picker").pick
local printable = require("agent-ls.text").printable
local server = require("agent-ls.server")
local status = require("agent-ls.status")

local M = {}

local function refresh(on_listed)
  server.request("agent/_listJobs", {}, function(listed)
    status.set_job_count(#listed.jobs)
    if on_listed then
      on_listed(listed.jobs)
    end
  end)
end

local function stop(job)
  server.request("agent/_stopJob", { sessionId = job.sessionId, id = job.id }, function()
    refresh()
  end)
end

function M.on_event(event)
  if event.type == "toolResult" or event.type == "notice" then
    refresh()
  end
end

---Lists the running commands, and stops the one that the user picks.
function M.open()
  refresh(function(jobs)
    if #jobs == 0 then
      return vim.notify("agent-ls: no background command is running.")
    end
    local function label(job)
      return printable(job.command)
    end
    pick(jobs, { prompt = "Stop which background command?", format_item = label }, stop)
  end)
end

return M
