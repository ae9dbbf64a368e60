-- The commands, and the one chat that they act on.

local answer = require("agent-ls.answer")
local changes = require("agent-ls.changes")
local chat = require("agent-ls.chat")
local diff = require("agent-ls.diff")
local jobs = require("agent-ls.jobs")
local last_request = require("agent-ls.last_request")
local notifications = require("agent-ls.notifications")
local pick = require("agent-ls.picker").pick
local questions = require("agent-ls.questions")
local server = require("agent-ls.server")
local status = require("agent-ls.status")

local M = {}

local MODES = { "plan", "ask", "edit", "sandbox", "auto" }
local EFFORTS = { "low", "medium", "high", "max", "default" }
local MODEL_EVENTS = { thought = true, text = true, toolCall = true }
-- `chosen` goes with the next prompt. `turns` are those that can be undone.
-- `waiting` has the prompts that are not accepted yet. Its first has been sent.
-- `turn_with_mode` is the last turn whose mode was asked for.
-- `modes` are those that the server last said may be chosen.
local state = { session = nil, turn_with_mode = nil, chosen = {}, turns = {}, waiting = {}, commands = {}, modes = MODES }

local function show_event(event)
  if event.type == "turnStarted" then
    table.insert(state.turns, event.turnId)
    status.start_turn(event.turnId)
  elseif event.type == "turnEnded" then
    status.end_turn()
  elseif event.type == "modeChanged" then
    status.set_mode(event.mode)
  elseif event.type == "usage" then
    status.set_cost(event._costSummary)
  end
  chat.draw(event)
end

local function redraw(session, events, cost)
  state.session, state.turns = session, {}
  chat.clear()
  status.reset()
  for _, event in ipairs(events) do
    show_event(event)
  end
  status.set_cost(cost)
end

---Changes the mode at once. Before the chat has a session, the mode goes with its first prompt.
local function set_mode(mode)
  local function confirm()
    vim.notify(("agent-ls: the mode is now %s."):format(mode))
  end
  if state.session then
    state.chosen.mode = nil
    server.request("agent/setMode", { sessionId = state.session, mode = mode }, confirm)
  else
    state.chosen.mode = mode
    confirm()
  end
end

---Asks for a turn's mode when its model first replies. Until then, a trust question can change it.
local function fetch_mode(event)
  if event.turnId == state.turn_with_mode or not MODEL_EVENTS[event.type] then
    return
  end
  state.turn_with_mode = event.turnId
  server.request("agent/_status", { sessionId = event.sessionId }, function(current)
    if event.turnId == state.turns[#state.turns] then
      status.set_mode(current.mode)
    end
  end)
end

local function fetch_allowed_modes(on_fetched)
  server.request("agent/_status", {}, function(current)
    state.modes = current.modes or MODES
    if on_fetched then
      on_fetched()
    end
  end)
end

---Reloads the unmodified buffers whose files have changed.
local function reload_buffers()
  pcall(vim.cmd.checktime)
end

local function load(session)
  server.request("agent/loadSession", { sessionId = session }, function(stored)
    redraw(session, stored.events, stored._costSummary)
    chat.open()
  end)
end

---Sends an undo or a redo, and then shows the chat and the files as they have become.
local function rewrite_history(method, params)
  server.request(method, params, function()
    reload_buffers()
    if params.sessionId == state.session then
      load(params.sessionId)
    end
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
      clear_choice("effort")
      if state.chosen.mode then
        -- It was chosen while this prompt was on its way.
        set_mode(state.chosen.mode)
      end
      status.queue(accepted.turnId, prompt.content[1].text)
      advance_queue()
    end
  end, function(is_refused)
    for _, key in ipairs({ "mode", "model" }) do
      if is_refused and params[key] then
        -- Else a forbidden mode, or a model that does not exist, would fail every prompt.
        clear_choice(key)
        vim.notify(("agent-ls: the %s is not changed to %s."):format(key, params[key]))
      end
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

local function choose_model(model)
  state.chosen.model = model
  vim.notify(("agent-ls: the model is %s from the next prompt on."):format(model))
end

local function choose_effort(effort)
  state.chosen.effort = effort
  vim.notify(("agent-ls: the effort is %s from the next prompt on."):format(effort))
end

local function starting_with(lead, words)
  return vim.tbl_filter(function(word)
    return vim.startswith(word, lead)
  end, words)
end

server.on_event = function(event)
  jobs.on_event(event)
  if event.sessionId ~= state.session then
    return
  end
  show_event(event)
  fetch_mode(event)
  notifications.notify(event)
  if event.type == "toolResult" then
    reload_buffers()
  end
end

server.on_start = function()
  server.request("agent/listCommands", {}, function(listed)
    state.commands = listed.commands
  end)
  fetch_allowed_modes()
end

server.on_exit = function()
  state.waiting = {}
  status.reset()
  status.set_job_count(0)
  local summary = { severity = "error", text = "The server stopped. Your next prompt restarts it." }
  chat.draw({ type = "turnEnded", reason = "error", _summary = summary })
end

questions.on_change = function(question)
  diff.close()
  status.redraw()
  if question then
    -- Its window bar outlasts the notification. No window can open beside the command-line window.
    pcall(chat.open)
    notifications.announce(question)
  end
end

M.answer, M.jobs, M.status = answer.open, jobs.open, status.line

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
      leave_chat()
      load(session.sessionId)
    end)
  end)
end

function M.undo()
  local session, turn = state.session, state.turns[#state.turns]
  if not turn then
    return vim.notify("agent-ls: there is no turn to undo.")
  end
  local params = { sessionId = session, turnId = turn }
  server.request("agent/_previewUndo", params, function(preview)
    local prompt = table.concat(changes.of_undo(preview), "\n")
    pick({ "Cancel", "Undo" }, { prompt = prompt }, function(choice)
      if choice ~= "Undo" then
        return
      end
      -- A picker can stay open while the chat goes on, and the undo would take the new turns too.
      if turn ~= state.turns[#state.turns] then
        return vim.notify("agent-ls: the chat has changed, so nothing was undone.", vim.log.levels.WARN)
      end
      rewrite_history("agent/undo", params)
    end)
  end)
end

function M.redo()
  if not state.session then
    return vim.notify("agent-ls: there is no undo to take back.")
  end
  rewrite_history("agent/_redo", { sessionId = state.session })
end

function M.request()
  last_request.open(state.session)
end

function M.mode(name)
  if name == "" then
    return fetch_allowed_modes(function()
      pick(state.modes, { prompt = "Mode" }, set_mode)
    end)
  end
  if not vim.list_contains(MODES, name) then
    return vim.notify("agent-ls: the modes are " .. table.concat(MODES, ", "), vim.log.levels.ERROR)
  end
  set_mode(name)
end

function M.model(name)
  if name:match("^[%w_-]+/.") then
    return choose_model(name)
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
    pick(ids, { prompt = "Model" }, choose_model)
  end)
end

function M.effort(name)
  if name == "" then
    return pick(EFFORTS, { prompt = "Effort" }, choose_effort)
  end
  if not vim.list_contains(EFFORTS, name) then
    return vim.notify("agent-ls: the efforts are " .. table.concat(EFFORTS, ", "), vim.log.levels.ERROR)
  end
  choose_effort(name)
end

function M.compact(instructions)
  M.prompt("/compact " .. instructions)
end

function M.modes(lead)
  return starting_with(lead, state.modes)
end

function M.efforts(lead)
  return starting_with(lead, EFFORTS)
end

function M.commands(lead)
  local names = vim.tbl_map(function(command)
    return "/" .. command.name
  end, state.commands)
  return lead == "" and {} or starting_with(lead, names)
end

return M
