"""The questions that a session has put to the user."""

from collections.abc import Callable

from agent_ls.editor import Editor
from agent_ls.protocol.events import Event, QuestionAnswered, QuestionAsked
from agent_ls.protocol.questions import Answer, Question


class OpenQuestions:
    """Sends a session's questions to the front end, and holds each until it is closed."""

    def __init__(self, session_id: str, editor: Editor) -> None:
        self._session_id, self._editor = session_id, editor
        self._open: dict[str, Question] = {}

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
        self._open[question.question_id] = question
        closed = QuestionAnswered.withdrawn(question.question_id)
        try:
            given = await self._editor.approve(self._session_id, question)
            is_offered = given and any(option.id == given.option_id for option in question.options)
            answer = given if is_offered else None
            shown = answer or Answer(option_id="deny")
            closed = QuestionAnswered(question_id=question.question_id, **dict(shown))
        finally:
            del self._open[question.question_id]
            emit(closed)
        return answer
