-- Draws events in the chat's split.

local changes = require("agent-ls.changes")
local hook_names = require("agent-ls.hook_names")
local printable = require("agent-ls.text").printable

local M = {}

local NAME = "agent-ls://chat"
local MAX_OUTPUT_LINES = 8
local PLACES = { inside = "Ran in the sandbox.", outside = "Ran outside the sandbox." }

local buffer
-- The message that is streaming: its id, its first row, and its last line so far.
local open_message
-- The last entry, if it is a notice that a later one may replace: its id and its first row.
local last_notice
-- The options of each open question, by its id.
local options_of = {}
-- The text outlives its buffer, as the chat does.
local kept_lines = {}

local function get_buffer()
  if not (buffer and vim.api.nvim_buf_is_loaded(buffer)) then
    pcall(vim.cmd.bwipeout, { NAME, bang = true })
    buffer = vim.api.nvim_create_buf(false, true)
    vim.api.nvim_buf_set_lines(buffer, 0, -1, false, kept_lines)
    vim.api.nvim_create_autocmd("BufUnload", {
      buffer = buffer,
      callback = function(event)
        kept_lines = vim.api.nvim_buf_get_lines(event.buf, 0, -1, false)
      end,
    })
    vim.api.nvim_buf_set_name(buffer, NAME)
    vim.bo[buffer].modeline, vim.bo[buffer].undolevels = false, -1
    vim.bo[buffer].filetype, vim.bo[buffer].modifiable = "markdown", false
    vim.keymap.set("n", "<CR>", "<Cmd>Agent<CR>", { buffer = buffer, desc = "Prompt the agent" })
    vim.keymap.set("n", "<C-c>", "<Cmd>AgentCancel<CR>", { buffer = buffer, desc = "Stop the turn" })
  end
  return buffer
end

local function row_count()
  return vim.api.nvim_buf_line_count(get_buffer())
end

---Replaces all from that row on, and returns the last line. A window follows only if its cursor is on the last line.
local function write(row, text)
  local followers = vim.tbl_filter(function(window)
    return vim.api.nvim_win_get_cursor(window)[1] == row_count()
  end, vim.fn.win_findbuf(get_buffer()))
  local lines = vim.split(text, "\r?\n")
  vim.bo[buffer].modifiable = true
  vim.api.nvim_buf_set_lines(buffer, row, -1, false, lines)
  vim.bo[buffer].modifiable = false
  for _, window in ipairs(followers) do
    vim.api.nvim_win_set_cursor(window, { row_count(), 0 })
  end
  return lines[#lines]
end

local function add(text, row)
  open_message, last_notice = nil, nil
  write(row or row_count(), "\n" .. text)
end

local function prefixed(prefix, text)
  return prefix .. vim.trim(text):gsub("\n", "\n" .. prefix)
end

local DRAW = {}

function DRAW.turnStarted(event)
  add("## You")
  for _, block in ipairs(event.content) do
    add(block.text or ("Attached: " .. (block.uri and vim.fs.basename(vim.uri_to_fname(block.uri)) or block.type)))
  end
  add("## Agent")
end

function DRAW.text(event)
  if event.parentCallId then
    return
  end
  if not (open_message and open_message.id == event.messageId) then
    add("")
    open_message = { id = event.messageId, row = row_count() - 1, tail = "" }
  end
  local row, before = row_count() - 1, open_message.tail
  if event.replace then
    row, before = open_message.row, ""
  end
  open_message.tail = write(row, before .. event.text)
end

function DRAW.toolCall(event)
  add((event.parentCallId and "  ▸ " or "▸ ") .. event.title)
end

local function output_of(event)
  if event._isRepeat then
    return event.status
  end
  local lines = vim.split(vim.trim(event.diff or event._shownText or event.output), "\n")
  if #lines > MAX_OUTPUT_LINES and not event.diff then
    lines = { "…", unpack(lines, #lines - MAX_OUTPUT_LINES + 1) }
  end
  return (event.status == "ok" and "" or event.status .. ": ") .. table.concat(lines, "\n")
end

---Returns where a command ran, if the sandbox was on, and what that refused. A "!" marks what deserves a look.
local function sandbox_lines(event)
  local lines = {}
  if PLACES[event.sandbox] then
    table.insert(lines, (event.sandbox == "inside" and "□ " or "! ") .. PLACES[event.sandbox])
  end
  for _, refusal in ipairs(event.refusals or {}) do
    table.insert(lines, "! " .. printable(refusal))
  end
  return lines
end

function DRAW.toolResult(event)
  add(prefixed("    ", output_of(event)))
  local sandbox = sandbox_lines(event)
  if sandbox[1] then
    -- Less indented than the output, so that a command cannot print such a line itself.
    add(prefixed("  ", table.concat(sandbox, "\n")))
  end
  local files = changes.of_call(event)
  if files[1] then
    add(prefixed("    ± ", table.concat(files, "\n")))
  end
end

function DRAW.questionAsked(event)
  add("**Question:** " .. event.title)
  local details = vim.trim((event._isRepeat and "" or hook_names.shown_message(event)) .. "\n" .. (event.command or ""))
  if details ~= "" then
    add(prefixed("    ", details))
  end
  options_of[event.questionId] = event.options
end

function DRAW.questionAnswered(event)
  local options = options_of[event.questionId] or {}
  options_of[event.questionId] = nil
  if event.isUnanswered or event.isWithdrawn then
    return add("**Not answered.**")
  end
  for _, option in ipairs(options) do
    if option.id == event.optionId then
      add("**Answer:** " .. option.label)
    end
  end
  if event.note then
    add(prefixed("    ", event.note))
  end
end

---Adds an event's summary. A notice takes the place of the last entry, if that has the same id.
local function draw_summary(event)
  local row = last_notice and last_notice.id == event._noticeId and last_notice.row or row_count()
  add(prefixed("> ", event._summary.text), row)
  last_notice = event._noticeId and { id = event._noticeId, row = row }
end

---Adds an event to the chat.
function M.draw(event)
  -- A reply that continues after the output limit goes on in the same line.
  if event._summary and event.type ~= "lengthContinued" then
    draw_summary(event)
  end
  if DRAW[event.type] then
    DRAW[event.type](event)
  end
end

function M.clear()
  open_message, last_notice = nil, nil
  write(0, "")
end

---Opens the chat's split, without moving the cursor to it.
function M.open()
  if vim.fn.bufwinid(get_buffer()) == -1 then
    local window = vim.api.nvim_open_win(buffer, false, { split = "right", win = -1, width = math.floor(vim.o.columns * 0.4) })
    local options = vim.wo[window][0]
    options.wrap, options.linebreak, options.number, options.relativenumber = true, true, false, false
    -- Concealing would hide characters of a command that is up for approval.
    options.conceallevel = 0
    -- The "%<" makes a bar that is too long lose its end.
    options.winbar = "%{v:lua.require'agent-ls.status'.bar()}%<"
    vim.api.nvim_win_set_cursor(window, { row_count(), 0 })
  end
end

return M
