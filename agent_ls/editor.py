"""What the core may ask of a front end."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol, TypeGuard

from agent_ls.protocol.base import Severity
from agent_ls.protocol.events import Envelope, Event, Notice, QuestionAnswered, QuestionAsked
from agent_ls.protocol.private import ActiveFile, Problem
from agent_ls.protocol.questions import Answer, Question


class EditRefused(Exception):
    """The editor did not apply an edit, as when the user has typed since."""


class Buffers(Protocol):
    def unsaved_text(self, path: Path) -> str | None:
        """None unless the file is open with unsaved changes. It may be called on any thread."""
        ...

    def unsaved_paths(self) -> list[Path]: ...

    def save_count(self, path: Path) -> int:
        """How often the editor has saved the file."""
        ...

    async def edit(self, path: Path, old: str, new: str) -> bool:
        """Changes an unsaved buffer. Returns whether the editor has also saved it."""
        ...


class NoBuffers:
    def unsaved_text(self, path: Path) -> str | None:
        return None

    def unsaved_paths(self) -> list[Path]:
        return []

    def save_count(self, path: Path) -> int:
        return 0

    async def edit(self, path: Path, old: str, new: str) -> bool:
        raise EditRefused


class View(Protocol):
    """What the user sees in the editor."""

    has_diagnostics: bool

    async def diagnostics(
        self, path: Path | None, *, is_after_edit: bool = False
    ) -> list[Problem] | None:
        """Of one file, or all. None if the editor does not tell."""
        ...

    async def active_file(self) -> ActiveFile: ...


class NoView:
    has_diagnostics = False

    async def diagnostics(self, path: Path | None, *, is_after_edit: bool = False) -> None:
        return None

    async def active_file(self) -> ActiveFile:
        return ActiveFile()


class Editor(Protocol):
    """A front end. It draws events and answers questions, and decides nothing."""

    # False if nobody is there to answer.
    is_attended: bool
    buffers: Buffers
    view: View

    def emit(self, envelope: Envelope, event: Event) -> None: ...

    async def approve(self, session_id: str, question: Question) -> Answer | None:
        """None if the question was dismissed, or nobody is there. Cancelling withdraws it."""
        ...


@dataclass(frozen=True)
class Channel:
    """The core's line to the user, within one turn."""

    editor: Editor
    # Takes an event, the turn's id and the parent call's id. Returns the event as stored.
    record: Callable[[Event, str, str | None], tuple[Envelope, Event]]
    session_id: str
    turn_id: str
    parent_call_id: str | None = None

    def emit(self, event: Event) -> None:
        self.editor.emit(*self.record(event, self.turn_id, self.parent_call_id))

    def notice(self, severity: Severity, message: str) -> None:
        self.emit(Notice(severity=severity, message=message))

    async def ask(self, question: Question) -> Answer | None:
        """One of the question's options, or None for no answer, which is a refusal too."""
        self.emit(QuestionAsked(**dict(question.model_copy(update={"change": None}))))
        closed = QuestionAnswered.withdrawn(question.question_id)
        try:
            given = await self.editor.approve(self.session_id, question)
            is_offered = given and any(option.id == given.option_id for option in question.options)
            answer = given if is_offered else None
            shown = answer or Answer(option_id="deny")
            closed = QuestionAnswered(question_id=question.question_id, **dict(shown))
        finally:
            self.emit(closed)
        return answer

    def under(self, call_id: str) -> "Channel":
        return replace(self, parent_call_id=call_id)


def is_yes(answer: Answer | None) -> TypeGuard[Answer]:
    return answer is not None and answer.option_id != "deny"
