-- Keeps the server's questions until the user answers them or the server withdraws them.

---`on_change` is called with the oldest question, or with nil, whenever that becomes another one.
local M = { on_change = nil }

local queue = {}

---Returns the oldest question that waits, if there is one.
function M.first()
  return queue[1] and queue[1].question
end

---Closes a question with that answer, or with none. Returns whether it was still waiting.
function M.close(question_id, answer)
  for index, entry in ipairs(queue) do
    if entry.question.questionId == question_id then
      table.remove(queue, index)
      coroutine.resume(entry.thread, answer)
      if index == 1 then
        M.on_change(M.first())
      end
      return true
    end
  end
  return false
end

function M.close_all()
  -- From the back, so that none becomes the oldest on the way.
  while queue[1] do
    M.close(queue[#queue].question.questionId)
  end
end

---Handles agent/approve. It yields until the question is closed.
function M.handler(_, question)
  table.insert(queue, { question = question, thread = coroutine.running() })
  if #queue == 1 then
    M.on_change(question)
  end
  return coroutine.yield() or vim.NIL
end

return M
