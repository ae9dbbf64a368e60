"""Whether a session may use its project's settings, and the question that decides it."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from agent_ls.agent.ending import TurnStopped
from agent_ls.editor import Channel, Editor
from agent_ls.protocol.private import Trust
from agent_ls.protocol.questions import Option, Question
from agent_ls.settings.load import LoadedSettings
from agent_ls.settings.paths import Paths
from agent_ls.settings.snapshot import changed_names
from agent_ls.trust import record, summary
from agent_ls.trust.record import Review
from agent_ls.util.paths import show

HOW_TO_TRUST = 'Run `agent-ls trust`, or in VS Code "agent-ls: Review Project Trust".'
TRUST_NAMES: dict[bool | None, Trust] = {True: "trusted", False: "declined", None: "undecided"}


class ProjectTrust:
    def __init__(self, paths: Paths, given: bool | None) -> None:
        """`given` is a decision for this run, on the project as it is when first seen."""
        self._paths = paths
        self._given = given
        self._for_session: Review | None = None
        self._stored: Review | None = None

    def forget(self) -> None:
        self._for_session = None

    def was_given_in_chat(self, loaded: LoadedSettings) -> bool:
        answered = self._for_session
        return bool(answered and answered.is_trusted and answered.covers(loaded.snapshot))

    def known(self, loaded: LoadedSettings, *, is_mid_turn: bool = False) -> bool | None:
        """None if the user has not decided on the project as it now is."""
        if self._given is False:
            return False
        if self._given and not self._for_session:
            self._for_session = Review(is_trusted=True, snapshot=loaded.snapshot)
        # A record that appears during a turn may be the work of that turn's own commands.
        if not is_mid_turn:
            self._stored = loaded.record.review
        if not loaded.snapshot:
            # Nothing is trivially trusted, so that a first rule saved by an answer is too.
            self._for_session = self._stored = Review(is_trusted=True, snapshot={})
            return True
        reviews = [review for review in (self._for_session, self._stored) if review]
        return max((r.is_trusted for r in reviews if r.covers(loaded.snapshot)), default=None)

    async def ask(self, loaded: LoadedSettings, channel: Channel, *, would_end_turn: bool) -> bool:
        earlier = next((r for r in (self._for_session, self._stored) if r and r.snapshot), None)
        answer = (
            await channel.ask(_question(loaded, earlier, would_end_turn))
            if channel.editor.is_attended
            else None
        )
        # An editor may only now have turned out to be unable to ask.
        if not channel.editor.is_attended:
            raise TurnStopped(
                "blocked",
                "This project's hooks and settings need your trust.\n"
                f"{summary.summary(loaded, earlier)}\n"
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
            await remember(channel, lambda: record.record_review(self._paths, decided))
        return decided.is_trusted

    async def review(self, loaded: LoadedSettings, editor: Editor) -> None:
        """Outside a chat, and whatever was decided before. Raises OSError."""
        earlier = loaded.record.review
        is_changed = earlier and earlier.snapshot and not earlier.covers(loaded.snapshot)
        options = [
            Option(id="deny", label="Do not trust"),
            Option(id="allow", label="Trust until they change"),
        ]
        question = _question(loaded, earlier if is_changed else None, would_end_turn=False)
        answer = await editor.approve("", question.model_copy(update={"options": options}))
        if answer and answer.option_id in ("deny", "allow"):
            decided = Review(is_trusted=answer.option_id == "allow", snapshot=loaded.snapshot)
            await asyncio.to_thread(record.record_review, self._paths, decided)

    def accept_edit(self, path: Path, loaded: LoadedSettings) -> None:
        """The user approved this very change, so it needs no second review."""
        name = show(self._paths.root, path)

        def extended(earlier: Review | None) -> Review | None:
            if earlier and earlier.is_trusted:
                is_only_change = changed_names(earlier.snapshot, loaded.snapshot) == [name]
                return Review(is_trusted=True, snapshot=loaded.snapshot) if is_only_change else None
            return None

        self._for_session = extended(self._for_session) or self._for_session
        if stored := extended(self._stored):
            self._stored = stored
            record.record_review(self._paths, stored)


async def remember(channel: Channel, write: Callable[[], None]) -> None:
    try:
        await asyncio.to_thread(write)
    except OSError as error:
        channel.notice(
            "warning", f"Your choice could not be stored, so it will be asked again: {error}"
        )


def _question(loaded: LoadedSettings, earlier: Review | None, would_end_turn: bool) -> Question:
    changed = "This project's hooks or settings changed. Trust them?"
    return Question(
        kind="trust",
        title=changed if earlier else "Trust this project's hooks and settings?",
        message=summary.summary(loaded, earlier),
        diff=summary.changes(loaded, earlier),
        options=[
            Option(id="deny", label="No, stop" if would_end_turn else "No, go on without them"),
            Option(id="allow", label="Trust in this chat"),
            Option(id="allowAlways", label="Trust until they change"),
        ],
    )
