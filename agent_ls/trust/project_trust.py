"""The trust in a project that holds for all of its sessions."""

import asyncio

from agent_ls.editor import Editor
from agent_ls.protocol.private import Trust
from agent_ls.protocol.questions import Option
from agent_ls.settings.load import LoadedSettings
from agent_ls.settings.paths import Paths
from agent_ls.settings.snapshot import with_current_decoding
from agent_ls.settings.watch import Watch
from agent_ls.trust import record
from agent_ls.trust.questions import trust_question
from agent_ls.trust.record import Review, TrustRecord

TRUST_NAMES: dict[bool | None, Trust] = {True: "trusted", False: "declined", None: "undecided"}


class ProjectTrust:
    """The stored decisions and the --trust flag, for the life of the project.

    An answer that holds for one chat only is in that session's `SessionTrust`.
    """

    def __init__(self, paths: Paths, flag: bool | None) -> None:
        """`flag` is --trust or --no-trust: a decision for this run, which is not stored."""
        self.paths, self.flag = paths, flag
        self._last_read: tuple[LoadedSettings, Watch, TrustRecord] | None = None

    async def read_record(self, loaded: LoadedSettings) -> TrustRecord:
        """Returns the stored record, in a form that can be compared with these settings."""
        match self._last_read:
            case (read_for, watch, stored) if read_for is loaded and not watch.may_have_changed():
                return stored
        watch = Watch()
        stored = await asyncio.to_thread(self._read, loaded, watch)
        self._last_read = loaded, watch, stored
        return stored

    async def decision(self, loaded: LoadedSettings) -> bool | None:
        """Returns whether these settings are trusted, or None if the user has not decided."""
        if self.flag is not None:
            return self.flag
        if not loaded.snapshot:
            return True
        review = (await self.read_record(loaded)).review
        return review.is_trusted if review and review.covers(loaded.snapshot) else None

    async def review(self, loaded: LoadedSettings, editor: Editor) -> None:
        """Asks outside any chat, whatever was decided before, and stores the answer.

        Raises OSError.
        """
        earlier = (await self.read_record(loaded)).review
        is_changed = earlier and earlier.snapshot and not earlier.covers(loaded.snapshot)
        options = [
            Option(id="deny", label="Do not trust"),
            Option(id="allow", label="Trust until they change"),
        ]
        question = trust_question(loaded, earlier if is_changed else None, options)
        answer = await editor.approve("", question)
        if answer and answer.option_id in ("deny", "allow"):
            decided = Review(is_trusted=answer.option_id == "allow", snapshot=loaded.snapshot)
            await asyncio.to_thread(record.record_review, self.paths, decided)

    def _read(self, loaded: LoadedSettings, watch: Watch) -> TrustRecord:
        stored = record.read(self.paths, watch)
        if review := stored.review:
            review.snapshot = with_current_decoding(
                review.snapshot, loaded.snapshot, self.paths.root, loaded.watch
            )
        return stored
