"""The trust in a project that holds for all of its sessions."""

import asyncio
import contextlib
import threading
from collections.abc import Iterator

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

    An answer that holds for one chat only is in that session's `SessionTrust`. The methods that
    save write to the disk and raise OSError, so call them on a thread.
    """

    def __init__(self, paths: Paths, flag: bool | None) -> None:
        """`flag` is --trust or --no-trust: a decision for this run, which is not stored."""
        self._paths, self.flag = paths, flag
        self._writing = threading.Lock()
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
            await asyncio.to_thread(self.save_review, decided)

    def save_review(self, review: Review) -> None:
        with self._editing() as stored:
            stored.review = review

    def save_excuse(self, hook_id: str) -> None:
        """Stores that this guard's failure only warns."""
        with self._editing() as stored:
            stored.excused_hooks.append(hook_id)

    def save_announced(self, files: list[str]) -> None:
        """Stores that the user has been told that these files of other agents are in use."""
        with self._editing() as stored:
            stored.announced_imports += files

    def revoke(self) -> None:
        """Forgets every stored decision on this project."""
        with self._writing:
            record.delete(self._paths)

    @contextlib.contextmanager
    def _editing(self) -> Iterator[TrustRecord]:
        # Under a lock, or of two sessions that save at once, one's decision would be lost.
        with self._writing:
            stored = record.read(self._paths, Watch())
            yield stored
            record.write(self._paths, stored)

    def _read(self, loaded: LoadedSettings, watch: Watch) -> TrustRecord:
        stored = record.read(self._paths, watch)
        if review := stored.review:
            review.snapshot = with_current_decoding(
                review.snapshot, loaded.snapshot, self._paths.root, loaded.watch
            )
        return stored
