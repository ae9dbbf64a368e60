"""The questions that a session has put to the user."""

import asyncio
from collections.abc import Callable

from agent_ls.editor import Editor
from agent_ls.protocol.events import Event, QuestionAnswered, QuestionAsked
from agent_ls.protocol.questions import Answer, Question


class OpenQuestions:
    """Sends a session's questions to the front end, and holds each until it is closed."""

    def __init__(self, session_id: str, editor: Editor) -> None:
        self._session_id, self._editor = session_id, editor
        self._open: dict[asyncio.Task[Answer | None], Question] = {}

    @property
    def is_attended(self) -> bool:
        return self._editor.is_attended

    @property
    def is_waiting(self) -> bool:
        return bool(self._open)

    async def ask(self, question: Question, emit: Callable[[Event], None]) -> Answer | None:
        """Returns the answer if it is one of the options. Cancelling withdraws the question.

        However it ends, `emit` gets one `questionAsked` and one `questionAnswered`.
        """
        emit(QuestionAsked(**dict(question.model_copy(update={"change": None}))))
        asking = asyncio.create_task(self._editor.approve(self._session_id, question))
        self._open[asking] = question
        answer, closed = None, QuestionAnswered.withdrawn(question.question_id)
        try:
            given = await asking
            if given and any(option.id == given.option_id for option in question.options):
                answer = given
            closed = QuestionAnswered.of(question.question_id, answer)
        except asyncio.CancelledError:
            if (turn := asyncio.current_task()) and turn.cancelling():
                raise
        finally:
            del self._open[asking]
            emit(closed)
        return answer

    def withdraw(self, *kinds: str) -> None:
        """Closes the open questions of these kinds with no answer. Their turn goes on."""
        for asking, question in self._open.items():
            if question.kind in kinds:
                asking.cancel()
