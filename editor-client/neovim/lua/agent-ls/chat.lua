-- Draws events in the chat's split.

local printable = require("agent-ls.text").printable

local M = {}

local NAME = "agent-ls://chat"
local MAX_OUTPUT_LINES = 8

local buffer
-- The message that is streaming: its id, its first row, and its last line so far.
local open_message
local option_labels = {}
-- The text outlives its buffer, as the chat does.
local kept_lines = {}
-- `queued` has the prompts that are accepted and have not started.
local is_working, queued = false, {}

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

local function add(text)
  open_message = nil
  write(row_count(), "\n" .. text)
end

local function prefixed(prefix, text)
  return prefix .. vim.trim(text):gsub("\n", "\n" .. prefix)
end

local function show_status()
  local text = is_working and "working…" or ""
  if is_working and queued[1] then
    local first = vim.fn.strcharpart(printable(queued[1].text), 0, 80):gsub("%%", "%%%%")
    -- A bar that is too long loses what follows the "%<".
    text = ("%s  %d queued: %%<%s"):format(text, #queued, first)
  end
  for _, window in ipairs(vim.fn.win_findbuf(get_buffer())) do
    vim.wo[window][0].winbar = "agent-ls  " .. text
  end
end

local DRAW = {}

function DRAW.turnStarted(event)
  add("## You")
  for _, block in ipairs(event.content) do
    add(block.text or ("Attached: " .. (block.uri and vim.fs.basename(vim.uri_to_fname(block.uri)) or block.type)))
  end
  add("## Agent")
  is_working = true
  queued = vim.tbl_filter(function(prompt)
    return prompt.turn_id ~= event.turnId
  end, queued)
  show_status()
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

function DRAW.toolResult(event)
  if event._isRepeat then
    return add("    " .. event.status)
  end
  local lines = vim.split(vim.trim(event.diff or event.output), "\n")
  if #lines > MAX_OUTPUT_LINES and not event.diff then
    lines = { "…", unpack(lines, #lines - MAX_OUTPUT_LINES + 1) }
  end
  add(prefixed("    ", (event.status == "ok" and "" or event.status .. ": ") .. table.concat(lines, "\n")))
end

function DRAW.questionAsked(event)
  add("**Question:** " .. event.title)
  local details = vim.trim((event._isRepeat and "" or event.message) .. "\n" .. (event.command or ""))
  if details ~= "" then
    add(prefixed("    ", details))
  end
  option_labels[event.questionId] = event.options
end

function DRAW.questionAnswered(event)
  for _, option in ipairs(option_labels[event.questionId] or {}) do
    if option.id == event.optionId then
      add(event.isWithdrawn and "**Not answered.**" or ("**Answer:** " .. option.label))
    end
  end
  option_labels[event.questionId] = nil
end

function DRAW.turnEnded()
  is_working = false
  show_status()
end

---Adds an event to the chat.
function M.draw(event)
  -- A reply that continues after the output limit goes on in the same line.
  if event._summary and not event._isRepeat and event.type ~= "lengthContinued" then
    add(prefixed("> ", event._summary.text))
  end
  if DRAW[event.type] then
    DRAW[event.type](event)
  end
end

---Shows an accepted prompt in the window bar until its turn starts.
function M.queue(turn_id, text)
  table.insert(queued, { turn_id = turn_id, text = text })
  show_status()
end

function M.forget_turns()
  is_working, queued = false, {}
  show_status()
end

function M.clear()
  open_message = nil
  write(0, "")
  M.forget_turns()
end

---Opens the chat's split, without moving the cursor to it.
function M.open()
  if vim.fn.bufwinid(get_buffer()) == -1 then
    local window = vim.api.nvim_open_win(buffer, false, { split = "right", win = -1, width = math.floor(vim.o.columns * 0.4) })
    local options = vim.wo[window][0]
    options.wrap, options.linebreak, options.number, options.relativenumber = true, true, false, false
    -- Concealing would hide characters of a command that is up for approval.
    options.conceallevel = 0
    vim.api.nvim_win_set_cursor(window, { row_count(), 0 })
    show_status()
  end
end

return M
