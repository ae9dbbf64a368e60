-- Defines the commands. The rest loads when one is first used.

local function command(name, action, options)
  vim.api.nvim_create_user_command(name, function(given)
    require("agent-ls")[action](given.args, given.range > 0 and { given.line1, given.line2 } or nil)
  end, options)
end

local function completing(name)
  return function(lead)
    return require("agent-ls")[name](lead)
  end
end

command("Agent", "prompt", { nargs = "*", range = true, complete = completing("commands"), desc = "Prompt the agent" })
command("AgentAnswer", "answer", { desc = "Open the question that is waiting" })
command("AgentCancel", "cancel", { desc = "Stop the running turn" })
command("AgentJobs", "jobs", { desc = "List the background commands, and stop one" })
command("AgentRequest", "request", { desc = "Show what the last request to a model held" })
command("AgentNew", "new", { desc = "Start another chat" })
command("AgentResume", "resume", { desc = "Go on with an earlier chat" })
command("AgentUndo", "undo", { desc = "Take back the last turn and its changes to files" })
command("AgentRedo", "redo", { desc = "Take back the last undo" })
command("AgentMode", "mode", { nargs = "?", complete = completing("modes"), desc = "Choose what runs unasked" })
command("AgentModel", "model", { nargs = "?", desc = "Choose the model" })
command("AgentEffort", "effort", { nargs = "?", complete = completing("efforts"), desc = "Choose how hard the model thinks" })
command("AgentCompact", "compact", { nargs = "*", desc = "Replace the chat so far with a summary" })
