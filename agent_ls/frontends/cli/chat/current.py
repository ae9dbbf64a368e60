"""The chat that is on screen: its session, and what was chosen for its next prompts."""

from typing import Literal

from pydantic import ValidationError

from agent_ls.frontends.cli.chat.editor import ChatEditor
from agent_ls.frontends.cli.chat.mentions import attachments_of
from agent_ls.frontends.cli.chat.screen import Screen
from agent_ls.frontends.cli.sessions import short_id
from agent_ls.frontends.wording import summarize_cost
from agent_ls.project import listings
from agent_ls.project.project import Project
from agent_ls.protocol.base import Effort, Mode
from agent_ls.protocol.content import TextBlock
from agent_ls.protocol.methods import LoadSessionResult, PromptParams
from agent_ls.protocol.private import Status
from agent_ls.store.replay import SessionError
from agent_ls.util.text import counted, explain


class CurrentChat:
    """Sends prompts to one session at a time. Its requests raise SessionError."""

    def __init__(self, project: Project, editor: ChatEditor, screen: Screen) -> None:
        self.session = project.sessions.create()
        editor.session_id = self.session.id
        # These go with every prompt. With None, the session's choice or the settings decide.
        self.model: str | None = None
        self.effort: Literal[Effort, "default"] | None = None
        self._project, self._editor, self._screen = project, editor, screen
        self._usual: Status | None = None

    @property
    def running_jobs(self) -> int:
        """How many background commands run, also in chats that are no longer on screen."""
        return sum(len(session.running_jobs) for session in self._project.sessions.open)

    def status(self) -> str:
        """Returns the line below the input."""
        usual, usage, chosen = self._usual, self._editor.usage, self.session.selection
        mode = self.session.mode.shown or (usual and usual.mode)
        if usual and usual.modes and mode not in usual.modes:
            mode = None  # The next turn will say which takes its place.
        effort = None if self.effort == "default" else self.effort or chosen.effort
        effort = effort or (usual and usual.effort)
        cost = summarize_cost(usage.cost)
        parts = [
            mode and f"{mode} mode",
            self.model or chosen.model or (usual and usual.model) or usage.model,
            effort and f"{effort} effort",
            usage.context_share is not None and f"context {usage.context_share:.0%}",
            cost and f"cost {cost.amount}",
            usual and usual.is_masking and "masking",
            usual and usual.trust == "declined" and "not trusted",
            self.running_jobs and counted(self.running_jobs, "background command"),
        ]
        return " \u00b7 ".join(part for part in parts if part)

    async def refresh_status(self) -> None:
        self._usual = await listings.status(self._project, self.session.id)
        self._screen.redraw()

    async def follow_settings(self) -> None:
        """Reads what the status needs, now and after each turn, until it is cancelled."""
        while True:
            await self.refresh_status()
            await self._editor.has_turn_ended.wait()
            self._editor.has_turn_ended.clear()
            self._project.file_finder.mark_outdated()

    async def send(self, text: str) -> None:
        """Starts a turn, or steers the one that is running. If refused, the text stays typed."""
        try:
            await self._check_mode()
            accepted = await self._project.prompt(await self._prompt_of(text))
        except SessionError:
            self._screen.inputs.put_back(text)
            raise
        self._screen.activity.waiting[accepted.turn_id] = text

    async def stop(self) -> None:
        """Stops the turn. Prompts that it has not taken up go back into the input."""
        waiting = self._screen.activity.waiting
        self._screen.inputs.put_back("\n".join(waiting.values()))
        waiting.clear()
        await self.session.cancel()

    async def set_mode(self, mode: Mode) -> None:
        await self.session.set_mode(mode)
        if not self.session.is_stored:  # A stored session says so itself.
            self._screen.printer.tell(f"  The mode is now {mode}.", "cyan")

    async def start_new(self) -> None:
        """Turns to a new chat with the same mode, model and effort."""
        chosen = self.session.selection
        session = self._project.sessions.create()
        if chosen.mode and chosen.mode in await listings.list_modes(self._project):
            await session.set_mode(chosen.mode)
        self.model, self.effort = self.model or chosen.model, self.effort or chosen.effort
        self.session = session
        await self._editor.show(session.id, LoadSessionResult(events=[]))

    async def resume(self, session_id: str) -> None:
        """Turns to a stored chat, with the mode, model and effort that were chosen for it."""
        sessions = self._project.sessions
        stored = await sessions.load(session_id)
        self.session = sessions.get(session_id)
        if stored.mode:  # The session cannot read that while it is running in another window.
            self.session.mode.choose(stored.mode)
        self.model, self.effort = stored.model or self.model, stored.effort or self.effort
        title = sessions.title_of(session_id)
        self._screen.printer.tell(f"\nChat {short_id(session_id)}: {title}", "bold")
        await self._editor.show(session_id, stored)

    async def _check_mode(self) -> None:
        """Keeps a prompt from running in another mode than the one on screen."""
        if not self.session.is_stored or self._screen.activity.is_busy:
            return
        shown = self.session.mode.shown
        await self.session.recover()
        if (mode := self.session.mode.shown) and mode != shown:
            self.session.mode.mark_announced(mode)
            raise SessionError(f"Another window changed the mode to {mode}. Enter sends this now.")

    async def _prompt_of(self, text: str) -> PromptParams:
        attached = await attachments_of(text, self._project, self._screen.printer.tell)
        try:
            return PromptParams(
                content=[TextBlock(text=text), *attached],
                session_id=self.session.id,
                model=self.model,
                effort=self.effort,
                steer=True,
            )
        except ValidationError as error:
            raise SessionError(f"Not sent: {explain(error)}.") from None
