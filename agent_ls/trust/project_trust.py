"""The trust in a project that holds for all of its sessions."""

import asyncio
import contextlib
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from agent_ls.editor import Buffers, Editor, OwnEdit
from agent_ls.protocol.private import Trust
from agent_ls.settings.cache import SettingsCache
from agent_ls.settings.loaded import LoadedSettings
from agent_ls.settings.paths import Paths
from agent_ls.settings.protections import Protection
from agent_ls.settings.watch import Watch
from agent_ls.trust import questions, record
from agent_ls.trust.record import Review, TrustRecord
from agent_ls.trust.reviewed import reviewed_protections
from agent_ls.trust.tracked_review import TrackedReview, extend_all
from agent_ls.util.jsonc import Json
from agent_ls.util.process import uninterrupted

TRUST_NAMES: dict[bool | None, Trust] = {True: "trusted", False: "declined", None: "undecided"}


class ProjectTrust:
    """The stored decisions and the --trust flag, for the life of the project.

    An answer that holds for one chat only is in that session's `SessionTrust`. The methods that
    save write to the disk and raise OSError, so call them on a thread.
    """

    def __init__(
        self, paths: Paths, flag: bool | None, settings: SettingsCache, buffers: Buffers
    ) -> None:
        """`flag` is --trust or --no-trust: a decision for this run, which is not stored."""
        self._paths, self.flag, self._settings, self._buffers = paths, flag, settings, buffers
        self._writing = threading.Lock()
        self._last_read: tuple[LoadedSettings, Watch, TrustRecord] | None = None
        # The reviews that are still held, here or by a session. The user's own edits extend all.
        self._tracked: weakref.WeakSet[TrackedReview] = weakref.WeakSet()
        self._stored = self.track(None)
        self._extending = asyncio.Lock()
        # For each open trust question, the review that would make it needless.
        self._awaited: dict[asyncio.Event, Review] = {}

    def track(self, review: Review | None, *, may_start_empty: bool = True) -> TrackedReview:
        """Returns the review in a form that follows the user's own edits from now on."""
        tracked = TrackedReview(review, self._paths, may_start_empty=may_start_empty)
        self._tracked.add(tracked)
        return tracked

    async def read_record(self, loaded: LoadedSettings) -> TrustRecord:
        """Returns the stored record, in a form that can be compared with these settings."""
        match self._last_read:
            case (read_for, watch, stored) if read_for is loaded and not watch.may_have_changed():
                return stored
        watch = Watch()
        stored = await asyncio.to_thread(record.read_for, loaded, self._paths, watch)
        self._last_read = loaded, watch, stored
        return stored

    async def stored_review(self, loaded: LoadedSettings) -> TrackedReview:
        """Returns the review that the record holds now."""
        async with self._extending:
            return await self._refresh_stored(loaded)

    async def decision(self, loaded: LoadedSettings) -> bool | None:
        """Returns whether these settings are trusted, or None if the user has not decided."""
        if self.flag is not None:
            return self.flag
        if not loaded.snapshot:
            return True
        stored = await self.stored_review(loaded)
        if stored.decision(loaded) is None:
            await self.follow_own_edits()
        return stored.decision(loaded)

    async def usable_part(self, loaded: LoadedSettings) -> tuple[LoadedSettings, bool | None]:
        """Returns the settings and their trust, or the part that a decision of 0.1.0's covers."""
        if (decision := await self.decision(loaded)) is not None:
            return loaded, decision
        return record.usable_part(loaded, (await self.stored_review(loaded)).review)

    async def follow_own_edits(self, *just_saved: Path) -> None:
        """Extends trust to what the user has typed and saved, if nothing else has changed."""
        loaded = await self._settings.load()
        covered = [*map(Path, loaded.snapshot), *(each.file.path for each in loaded.project_layers)]
        await self._buffers.look_for_saves([*just_saved, *covered])
        async with self._extending:
            await self._extend(self._buffers.take_own_edits())

    async def make_own_edits(self, write: Callable[[], list[OwnEdit]]) -> list[OwnEdit]:
        """Runs a command of the user's that writes files, and extends trust to what it wrote."""
        await self.follow_own_edits()
        # Under the lock, so that a running turn does not ask about the files in the meantime.
        async with self._extending:
            written = await asyncio.to_thread(write)
            await self._extend(written)
        return written

    async def review(
        self, loaded: LoadedSettings, editor: Editor, in_force: Sequence[Protection]
    ) -> bool:
        """Asks outside any chat, whatever was decided before. Returns whether it stored an answer.

        `in_force` are the project's protections that open chats rely on. Raises OSError.
        """
        await self.follow_own_edits()
        earlier = (await self.stored_review(loaded)).review
        lost = await asyncio.to_thread(reviewed_protections, loaded, earlier)
        lost = list(dict.fromkeys([*lost, *in_force]))
        question = await asyncio.to_thread(questions.review_question, loaded, earlier, lost)
        answer = await editor.approve("", question)
        refusal = questions.GO_ON_WITHOUT if lost else "deny"
        if not answer or answer.option_id not in ("allow", refusal):
            return False
        decided = Review.of(loaded, is_trusted=answer.option_id == "allow")
        await asyncio.to_thread(self.save_review, decided)
        self.announce(decided)
        return True

    async def until_announced(self, review: Review) -> None:
        """Returns once the user gives this answer for good, to any of this process's questions."""
        given = asyncio.Event()
        self._awaited[given] = review
        try:
            await given.wait()
        finally:
            del self._awaited[given]

    def announce(self, review: Review) -> None:
        """Tells the chats that are asking the same question of an answer that was stored."""
        for given, awaited in self._awaited.items():
            if awaited == review:
                given.set()

    def save_review(self, review: Review) -> None:
        with self._editing() as stored:
            stored.review = review

    def save_excuse(self, hook_id: str) -> None:
        """Stores that this guard's failure only warns."""
        with self._editing() as stored:
            stored.excused_hooks.append(hook_id)

    def save_announced(self, keys: list[str]) -> None:
        """Stores that the user has been told, or asked, these things about other agents' files."""
        with self._editing() as stored:
            stored.announced_imports += keys

    def save_sandboxes(self, entries: dict[str, Json], is_applied: bool) -> None:
        """Stores the user's answer on these files' sandbox settings."""
        with self._editing() as stored:
            (stored.applied_sandboxes if is_applied else stored.declined_sandboxes).update(entries)

    def revoke(self) -> None:
        """Forgets every stored decision on this project."""
        with self._writing:
            record.delete(self._paths)

    async def _refresh_stored(self, loaded: LoadedSettings) -> TrackedReview:
        review = (await self.read_record(loaded)).review
        # A new object, so that a running turn keeps the one that it began with.
        if review != self._stored.review:
            self._stored = self.track(review)
        return self._stored

    async def _extend(self, edits: list[OwnEdit]) -> None:
        if not (edits or any(tracked.has_edits for tracked in self._tracked)):
            return
        loaded = await self._settings.load()
        stored, every = await self._refresh_stored(loaded), list(self._tracked)

        def extend() -> None:
            extended = extend_all(every, edits, loaded, self._paths)
            if stored in extended and stored.review:
                with contextlib.suppress(OSError):  # If it is not stored, it is asked about again.
                    self.save_review(stored.review)

        # Cancelling a turn must not free the lock while the thread still changes the reviews.
        await uninterrupted(asyncio.to_thread(extend))

    @contextlib.contextmanager
    def _editing(self) -> Iterator[TrustRecord]:
        # Under a lock, or of two sessions that save at once, one's decision would be lost.
        with self._writing:
            stored = record.read(self._paths, Watch())
            yield stored
            record.write(self._paths, stored)
