"""Keeps the runs of a project's hooks, in the user's private folder."""

import asyncio
import contextlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from agent_ls.hooks.engine import CANCELLED
from agent_ls.hooks.hook import Hook
from agent_ls.hooks.verdict import HookResult
from agent_ls.protocol.events import HookOutcome, HookRun
from agent_ls.settings.hooks.identity import HookTraits
from agent_ls.workbench.cases import Case
from agent_ls.workbench.runs.kept_run import EndedRun, KeptRun
from agent_ls.workbench.runs.store import RunCounts, RunStore

T = TypeVar("T")
# Runs are written once in this time, so that recording does not slow a turn.
_FLUSH_SECONDS = 1


class HookRecords:
    """Collects runs in memory and stores them in batches, for as long as the project is open.

    The records are only a debugging aid, so a store that cannot be used counts as empty.
    """

    def __init__(self, folder: Path, root: Path, redact: Callable[[str], str]) -> None:
        """`redact` takes the providers' keys out of what is stored."""
        self.folder, self._root, self._redact = folder, root, redact
        # The last page, for an editor that shows it as a file.
        self.page_path = folder / "hook-result.md"
        self.on_change: Callable[[], None] = lambda: None
        self._store = RunStore(folder, root)
        self._unwritten: list[EndedRun] = []
        self._flushing: asyncio.Task[None] | None = None
        self._lock = asyncio.Lock()

    def record(self, result: HookResult, run: HookRun, session_id: str) -> None:
        """Takes a run, and schedules a flush. A run that the user stopped says nothing."""
        if result.outcome.failure != CANCELLED:
            self._unwritten.append(EndedRun(result, run, session_id))
            self._flushing = self._flushing or asyncio.create_task(self._flush_soon())

    async def flush(self) -> None:
        """Writes the runs that are not yet stored, then calls `on_change`."""
        async with self._lock:
            unwritten, self._unwritten = self._unwritten, []
            if unwritten:
                await self._use_store(lambda: self._write(unwritten))
                self.on_change()

    async def as_kept(self, result: HookResult, run: HookRun, session_id: str = "") -> KeptRun:
        """Returns a trial's run in the form in which real ones are shown. It is not stored."""
        _build_models()
        ended = EndedRun(result, run, session_id)
        return await asyncio.to_thread(ended.as_kept, self._root, self._redact)

    async def counts(self, hooks: Sequence[Hook]) -> dict[str, RunCounts]:
        """Returns how each hook has fared, by its id. `hooks` are all that the settings have."""
        await self._after_flush(lambda: self._store.follow_edits(hooks))
        return await self._use_store(self._store.counts) or {}

    async def heads(self, hook_id: str, hooks: Sequence[Hook]) -> list[KeptRun]:
        """Returns one hook's runs without their texts: failures first, and then the latest."""
        await self._after_flush(lambda: self._store.follow_edits(hooks))
        return await self._use_store(lambda: self._store.heads(hook_id)) or []

    async def mark_mended(self, hook_id: str, outcome: HookOutcome) -> None:
        """Resets a hook's failures. `outcome` is what the replay of its last one gave."""
        await self._after_flush(lambda: self._store.mark_mended(hook_id, outcome))
        self.on_change()

    async def get(self, run_id: str) -> KeptRun | None:
        return await self._after_flush(lambda: self._store.get(run_id))

    async def clear(self, hook_id: str) -> None:
        """Deletes a hook's runs and its counts."""
        await self._after_flush(lambda: self._store.clear(hook_id))
        self.on_change()

    async def delete_of_chats(self, is_gone: Callable[[str], bool]) -> None:
        """Deletes the runs of the chats that are gone, in every project, as they quote them."""

        def delete() -> None:
            for folder in self.folder.parent.glob("*"):
                with contextlib.suppress(OSError):
                    if RunStore(folder, self._root).delete_of_chats(is_gone):
                        (folder / self.page_path.name).unlink(missing_ok=True)

        await self._after_flush(delete)

    async def _after_flush(self, work: Callable[[], T]) -> T | None:
        await self.flush()
        return await self._use_store(work)

    async def _use_store(self, work: Callable[[], T]) -> T | None:
        _build_models()
        with contextlib.suppress(OSError):
            return await asyncio.to_thread(work)
        return None

    async def _flush_soon(self) -> None:
        await asyncio.sleep(_FLUSH_SECONDS)
        self._flushing = None
        await self.flush()

    def _write(self, unwritten: list[EndedRun]) -> None:
        by_hook: dict[str, list[HookRun]] = defaultdict(list)
        for each in unwritten:
            by_hook[each.event.hook_id].append(each.event)
        counts = {
            hook_id: RunCounts(
                run_count=len(runs),
                failure_count=sum(run.outcome == "failed" for run in runs),
                last_outcome=runs[-1].outcome,
                last_duration_ms=runs[-1].duration_ms,
            )
            for hook_id, runs in by_hook.items()
        }
        self._store.add([each.as_kept(self._root, self._redact) for each in unwritten], counts)


def _build_models() -> None:
    """Builds them on the event loop, because pydantic cannot do that on two threads at once."""
    for model in (Case, HookTraits, KeptRun, RunCounts):
        model.model_rebuild()
