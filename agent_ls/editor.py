"""What the core may ask of a front end."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from agent_ls.protocol.content import Problem
from agent_ls.protocol.events import Envelope, Event
from agent_ls.protocol.language import LanguageParams, LanguageResult
from agent_ls.protocol.mcp import InputParams
from agent_ls.protocol.private import ActiveFile
from agent_ls.protocol.questions import Answer, Question
from agent_ls.util.browser import open_in_browser


class EditRefused(Exception):
    """The editor did not apply an edit, for example because the user has typed since."""


@dataclass(frozen=True)
class OwnEdit:
    """A change to a file that the user made, by typing or with a command such as New Hook."""

    path: Path
    # Empty for a new file.
    before: bytes
    after: bytes
    # The `hash` of the saved bytes that `after` was typed from, which after Undo are older than
    # `before`. None stands for `before`.
    origin: int | None = None


@dataclass(frozen=True)
class Save:
    """The editor's report that it has saved a file."""

    # When the report came, in nanoseconds.
    time: int
    # None if the editor has not told us the file's text.
    text: str | None


class Buffers(Protocol):
    """The files that are open in the editor."""

    def unsaved_text(self, path: Path) -> str | None:
        """Returns a file's text if it has unsaved changes. Reads the disk, so use a thread."""
        ...

    def unsaved_paths(self) -> list[Path]:
        """Returns the files that have unsaved changes. Reads the disk, so use a thread."""
        ...

    def saves_after(self, moment: int) -> Mapping[Path, Save]:
        """Returns the last save of each file since that time, by its real path. Use a thread."""
        ...

    async def edit(self, path: Path, old: str, new: str) -> bool:
        """Changes an unsaved buffer, and returns whether the editor has also saved it."""
        ...

    def note_overwrite(self, path: Path, old: str, new: str) -> None:
        """Says that a file with no unsaved changes is about to be written behind the editor."""
        ...

    async def look_for_saves(self, paths: Iterable[Path]) -> None:
        """Waits until `take_own_edits` has these files' saves, also any not reported yet."""
        ...

    def take_own_edits(self) -> list[OwnEdit]:
        """Returns what the user has typed and saved since the last call, oldest first.

        A save is left out if any of its change may have come from elsewhere.
        """
        ...


class NoBuffers:
    """The buffers of a front end that has no open files."""

    def unsaved_text(self, path: Path) -> str | None:
        return None

    def unsaved_paths(self) -> list[Path]:
        return []

    def saves_after(self, moment: int) -> Mapping[Path, Save]:
        return {}

    async def edit(self, path: Path, old: str, new: str) -> bool:
        raise EditRefused

    def note_overwrite(self, path: Path, old: str, new: str) -> None:
        pass

    async def look_for_saves(self, paths: Iterable[Path]) -> None:
        pass

    def take_own_edits(self) -> list[OwnEdit]:
        return []


class LanguageError(Exception):
    """The editor's language servers gave no answer. The message says why."""


class LanguageServers(Protocol):
    """The language servers that the user's editor runs."""

    async def ask(self, params: LanguageParams) -> LanguageResult:
        """Raises LanguageError. Cancelling withdraws the request."""
        ...


class View(Protocol):
    """What the user sees in the editor."""

    has_diagnostics: bool
    language_servers: LanguageServers | None

    async def diagnostics(
        self, path: Path | None, *, is_after_edit: bool = False
    ) -> list[Problem] | None:
        """Returns the problems of one file or of all, or None if the editor cannot tell."""
        ...

    async def active_file(self) -> ActiveFile: ...


class NoView:
    """The view of a front end that cannot tell what the user sees."""

    has_diagnostics = False
    language_servers: LanguageServers | None = None

    async def diagnostics(self, path: Path | None, *, is_after_edit: bool = False) -> None:
        return None

    async def active_file(self) -> ActiveFile:
        return ActiveFile()


class LoginPrompts(Protocol):
    """How the user gives an MCP server what it needs. Nothing here may become an event."""

    can_ask_inputs: bool

    async def ask_input(self, params: InputParams) -> str | None:
        """Returns the value that the user enters, or None if they enter none."""
        ...

    async def open_url(self, url: str) -> None: ...


class BrowserOnly:
    """The login prompts of a front end that has no private way to ask for a value."""

    can_ask_inputs = False

    async def ask_input(self, params: InputParams) -> str | None:
        return None

    async def open_url(self, url: str) -> None:
        open_in_browser(url)


class Editor(Protocol):
    """A front end, for the life of its connection. It draws events and answers questions."""

    # False if nobody is there to answer.
    is_attended: bool
    buffers: Buffers
    view: View

    def emit(self, envelope: Envelope, event: Event) -> None: ...

    async def approve(self, session_id: str, question: Question) -> Answer | None:
        """Asks the user. Returns None if nobody answered. Cancelling withdraws the question."""
        ...


class NoEditor:
    """The front end of a command that runs no turn, such as `agent-ls doctor`."""

    def __init__(self) -> None:
        self.is_attended = False
        self.buffers: Buffers = NoBuffers()
        self.view: View = NoView()

    def emit(self, envelope: Envelope, event: Event) -> None:
        pass

    async def approve(self, session_id: str, question: Question) -> None:
        return None
