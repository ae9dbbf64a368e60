-- The commands, and the one chat that they act on.

local chat = require("agent-ls.chat")
local notifications = require("agent-ls.notifications")
local pick = require("agent-ls.questions").pick
local server = require("agent-ls.server")

local M = {}

local MODES = { "plan", "ask", "edit", "auto" }
-- `chosen` goes with the next prompt. `turns` are those that can be undone.
-- `waiting` has the prompts that are not accepted yet. Its first has been sent.
local state = { session = nil, chosen = {}, turns = {}, waiting = {}, commands = {} }

local function show_event(event)
  if event.type == "turnStarted" then
    table.insert(state.turns, event.turnId)
  end
  chat.draw(event)
end

local function redraw(session, events)
  state.session, state.turns = session, {}
  chat.clear()
  for _, event in ipairs(events) do
    show_event(event)
  end
end

local function load(session)
  server.request("agent/loadSession", { sessionId = session }, function(stored)
    redraw(session, stored.events)
    chat.open()
  end)
end

---Sends the first waiting prompt. They go one at a time, since a second needs the first one's session.
local function send_next()
  local prompt = state.waiting[1]
  local params = vim.tbl_extend("force", { content = prompt.content, sessionId = state.session }, state.chosen)
  local function advance_queue()
    table.remove(state.waiting, 1)
    if state.waiting[1] then
      send_next()
    end
  end
  local function clear_choice(key)
    if state.chosen[key] == params[key] then
      state.chosen[key] = nil
    end
  end
  server.request("agent/prompt", params, function(accepted)
    if prompt.is_cancelled then
      server.request("agent/cancel", { sessionId = accepted.sessionId, turnId = accepted.turnId })
    end
    if prompt == state.waiting[1] then
      state.session = accepted.sessionId
      clear_choice("mode")
      clear_choice("model")
      chat.queue(accepted.turnId, prompt.content[1].text)
      advance_queue()
    end
  end, function(is_refused)
    if is_refused and params.model then
      -- Else a model that does not exist would fail every prompt.
      clear_choice("model")
      vim.notify(("agent-ls: the model is not changed to %s."):format(params.model))
    end
    if prompt == state.waiting[1] then
      advance_queue()
    end
  end)
end

local function leave_chat()
  M.cancel()
  state.waiting = {}
end

local function choose(key, value)
  if value then
    state.chosen[key] = value
    vim.notify(("agent-ls: the %s is %s from the next prompt on."):format(key, value))
  end
end

local function starting_with(lead, words)
  return vim.tbl_filter(function(word)
    return vim.startswith(word, lead)
  end, words)
end

server.on_event = function(event)
  if event.sessionId ~= state.session then
    return
  end
  show_event(event)
  notifications.notify(event)
  if event.type == "toolResult" or event.type == "undone" then
    -- Reloads the unmodified buffers whose files have changed.
    pcall(vim.cmd.checktime)
  end
end

server.on_start = function()
  server.request("agent/listCommands", {}, function(listed)
    state.commands = listed.commands
  end)
end

server.on_exit = function()
  state.waiting = {}
  chat.forget_turns()
  local summary = { severity = "error", text = "The server stopped. Your next prompt restarts it." }
  chat.draw({ type = "turnEnded", reason = "error", _summary = summary })
end

---@param options? { cmd?: string[] }
function M.setup(options)
  server.cmd = (options or {}).cmd
end

function M.prompt(text, lines)
  local content = {}
  if lines then
    if vim.bo.buftype ~= "" or vim.api.nvim_buf_get_name(0) == "" then
      return vim.notify("agent-ls: only lines of a file can be attached.", vim.log.levels.ERROR)
    end
    local range = { start = { line = lines[1] - 1, character = 0 }, ["end"] = { line = lines[2], character = 0 } }
    content = { { type = "file", uri = vim.uri_from_bufnr(0), range = range } }
  end
  local function send(typed)
    if typed and typed:match("%S") then
      table.insert(content, 1, { type = "text", text = typed })
      table.insert(state.waiting, { content = content })
      if #state.waiting == 1 then
        send_next()
      end
    end
  end
  chat.open()
  if text == "" then
    vim.ui.input({ prompt = "Agent: " }, send)
  else
    send(text)
  end
end

function M.cancel()
  state.waiting = { state.waiting[1] }
  if state.waiting[1] then
    state.waiting[1].is_cancelled = true
  end
  if state.session then
    server.request("agent/cancel", { sessionId = state.session })
  end
end

function M.new()
  leave_chat()
  redraw(nil, {})
end

function M.resume()
  server.request("agent/listSessions", {}, function(listed)
    if #listed.sessions == 0 then
      return vim.notify("agent-ls: this project has no earlier chat.")
    end
    local function label(session)
      return ("%s  %s"):format(session.updatedAt:sub(1, 10), session.title)
    end
    pick(listed.sessions, { prompt = "Chat", format_item = label }, function(session)
      if session then
        leave_chat()
        load(session.sessionId)
      end
    end)
  end)
end

function M.undo()
  local session, turn = state.session, state.turns[#state.turns]
  if not turn then
    return vim.notify("agent-ls: there is no turn to undo.")
  end
  server.request("agent/undo", { sessionId = session, turnId = turn }, function()
    load(session)
  end)
end

function M.mode(name)
  if name == "" then
    return pick(MODES, { prompt = "Mode" }, function(mode)
      choose("mode", mode)
    end)
  end
  if not vim.list_contains(MODES, name) then
    return vim.notify("agent-ls: the modes are " .. table.concat(MODES, ", "), vim.log.levels.ERROR)
  end
  choose("mode", name)
end

function M.model(name)
  if name:match("^[%w_-]+/.") then
    return choose("model", name)
  elseif name ~= "" then
    return vim.notify("agent-ls: write a model as PROVIDER/NAME, or give none to pick one.", vim.log.levels.ERROR)
  end
  server.request("agent/listModels", {}, function(listed)
    for _, problem in ipairs(listed.problems) do
      vim.notify("agent-ls: " .. problem, vim.log.levels.WARN)
    end
    local ids = vim.tbl_map(function(model)
      return model.id
    end, listed.models)
    pick(ids, { prompt = "Model" }, function(id)
      choose("model", id)
    end)
  end)
end

function M.compact(instructions)
  M.prompt("/compact " .. instructions)
end

function M.modes(lead)
  return starting_with(lead, MODES)
end

function M.commands(lead)
  local names = vim.tbl_map(function(command)
    return "/" .. command.name
  end, state.commands)
  return lead == "" and {} or starting_with(lead, names)
end

return M
