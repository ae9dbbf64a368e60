"""Whether one session may use its project's settings, and the question that decides it."""

from collections.abc import Sequence
from pathlib import Path

from agent_ls.agent.ending import TurnStopped
from agent_ls.channel import Channel, save_choice
from agent_ls.protocol.questions import Option
from agent_ls.settings.load import LoadedSettings
from agent_ls.settings.snapshot import changed_names
from agent_ls.trust import questions
from agent_ls.trust.project_trust import ProjectTrust
from agent_ls.trust.record import Review
from agent_ls.util.paths import show


class SessionTrust:
    """The trust that holds in one session: the project's, and what was answered in this chat."""

    def __init__(self, project: ProjectTrust, root: Path) -> None:
        self._project, self._root = project, root
        self._for_session: Review | None = None
        self._stored: Review | None = None
        # The ids of the guards whose failure, by a stored answer, only warns.
        self.excused_hooks: Sequence[str] = ()

    async def read_record(self, loaded: LoadedSettings) -> None:
        """Takes over the stored decisions.

        Never call it during a turn: a record that appears then may be the work of its commands.
        """
        stored = await self._project.read_record(loaded)
        self._stored, self.excused_hooks = stored.review, stored.excused_hooks

    def settle(self, loaded: LoadedSettings) -> bool | None:
        """Settles trust where no question is needed. Returns it, or None if the user must be asked.

        It ties --trust to the first settings that it sees, so a later change is still reviewed.
        """
        if self._project.flag is False:
            return False
        if self._project.flag and not self._for_session:
            self._for_session = Review(is_trusted=True, snapshot=loaded.snapshot)
        if not loaded.snapshot:
            # An empty project counts as trusted, so that the first rule an answer saves is too.
            self._for_session = self._stored = Review(is_trusted=True, snapshot={})
            return True
        reviews = [review for review in (self._for_session, self._stored) if review]
        return max((r.is_trusted for r in reviews if r.covers(loaded.snapshot)), default=None)

    def was_given_in_chat(self, loaded: LoadedSettings) -> bool:
        answered = self._for_session
        return bool(answered and answered.is_trusted and answered.covers(loaded.snapshot))

    def forget_answer(self) -> None:
        """Drops what was answered in this chat, so that the project's decision holds."""
        self._for_session = None

    async def ask(self, loaded: LoadedSettings, channel: Channel, *, would_end_turn: bool) -> bool:
        """Asks for trust and returns the answer. Ends the turn if one is needed and none comes."""
        earlier = next((r for r in (self._for_session, self._stored) if r and r.snapshot), None)
        options = [
            Option(id="deny", label="No, stop" if would_end_turn else "No, go on without them"),
            Option(id="allow", label="Trust in this chat"),
            Option(id="allowAlways", label="Trust until they change"),
        ]
        answer = None
        if channel.is_attended:
            answer = await channel.ask(questions.trust_question(loaded, earlier, options))
        # An editor may only now have turned out to be unable to ask.
        if not channel.is_attended:
            raise TurnStopped(
                "blocked",
                "This project's hooks and settings need your trust.\n"
                f"{questions.summary(loaded, earlier)}\n"
                "Run `agent-ls trust`, or pass --trust or --no-trust for one run.",
            )
        choice = answer.option_id if answer else None
        decided = Review(is_trusted=choice in ("allow", "allowAlways"), snapshot=loaded.snapshot)
        if would_end_turn and not decided.is_trusted:
            return False  # That was a no to this turn. The next prompt asks about the project.
        if choice is None and earlier and earlier.is_trusted:
            # Closing the question is no decision to work without guards that the user relies on.
            raise TurnStopped(
                "blocked",
                "This project's hooks or settings changed, and the question was not answered. "
                "Send the prompt again to review them.",
            )
        self._for_session = decided
        if choice in ("deny", "allowAlways"):
            await save_choice(channel, lambda: self._project.save_review(decided))
        return decided.is_trusted

    def accept_edit(self, path: Path, loaded: LoadedSettings) -> None:
        """Extends trust to a change that the user approved, if nothing else has changed.

        It writes the record, so call it on a thread. Raises OSError.
        """
        name = show(self._root, path)

        def extended(earlier: Review | None) -> Review | None:
            if earlier and earlier.is_trusted:
                is_only_change = changed_names(earlier.snapshot, loaded.snapshot) == [name]
                return Review(is_trusted=True, snapshot=loaded.snapshot) if is_only_change else None
            return None

        self._for_session = extended(self._for_session) or self._for_session
        if stored := extended(self._stored):
            self._stored = stored
            self._project.save_review(stored)
