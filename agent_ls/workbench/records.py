"""Stores each hook's run counts and its last real event, in the user's private folder."""

import asyncio
import contextlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from agent_ls.hooks.verdict import HookResult
from agent_ls.protocol.base import WireModel
from agent_ls.protocol.events import HookOutcome, HookRun
from agent_ls.util import files
from agent_ls.util.jsonc import Json
from agent_ls.workbench.samples import case_of

MAX_EVENT_BYTES = 256_000
MAX_HOOKS = 200
# A busy hook's record is written once in this time, so that recording does not slow a turn.
_FLUSH_SECONDS = 1


class RunCounts(WireModel):
    run_count: int = 0
    failure_count: int = 0
    last_outcome: HookOutcome | None = None
    last_duration_ms: int | None = None


class HookRecord(WireModel):
    """What is stored for one hook. Its last event is kept so that it can be tried again."""

    version: Literal[1] = 1
    run_count: int = 0
    failure_count: int = 0
    last_outcome: HookOutcome | None = None
    last_duration_ms: int | None = None
    # Both are absent if the event was too large.
    case: Json | None = None
    payload: Json | None = None


@dataclass
class _Unwritten:
    """One hook's runs since the last flush: the latest one, and their counts."""

    result: HookResult
    run: HookRun
    run_count: int = 0
    failure_count: int = 0


class HookRecords:
    """Keeps the records of one project's hooks, for as long as the project is open.

    Runs are collected in memory and written in batches, on a thread.
    """

    def __init__(self, folder: Path, root: Path, redact: Callable[[str], str]) -> None:
        """`redact` takes the providers' keys out of what is stored."""
        self.folder, self._root = folder, root
        self.on_change: Callable[[], None] = lambda: None
        self._redact = redact
        self._unwritten: dict[str, _Unwritten] = {}
        self._flushing: asyncio.Task[None] | None = None
        self._lock = asyncio.Lock()

    def record(self, result: HookResult, run: HookRun) -> None:
        """Counts a run and schedules a flush."""
        entry = self._unwritten.setdefault(run.hook_id, _Unwritten(result, run))
        entry.result, entry.run = result, run
        entry.run_count += 1
        if run.outcome == "failed":
            entry.failure_count += 1
        if not self._flushing:
            self._flushing = asyncio.create_task(self._flush_soon())

    async def flush(self) -> None:
        """Writes the runs that are not yet stored, then calls `on_change`."""
        async with self._lock:
            unwritten, self._unwritten = self._unwritten, {}
            if unwritten:
                with contextlib.suppress(OSError):  # The records are only a debugging aid.
                    await asyncio.to_thread(self._write, unwritten)
                self.on_change()

    async def counts(self) -> dict[str, RunCounts]:
        """Returns how each hook has fared, by its id."""
        await self.flush()
        ids = [path.name.partition(".")[0] for path in self.folder.glob("*.last.json")]
        return {each: RunCounts.model_validate(self.read(each).model_dump()) for each in ids}

    def read(self, hook_id: str) -> HookRecord:
        """Returns the hook's stored record, or an empty one if it is missing or invalid."""
        try:
            return HookRecord.model_validate_json(self._path(hook_id).read_bytes())
        except (OSError, ValidationError):
            return HookRecord()

    async def _flush_soon(self) -> None:
        await asyncio.sleep(_FLUSH_SECONDS)
        self._flushing = None
        await self.flush()

    def _write(self, unwritten: dict[str, _Unwritten]) -> None:
        """Adds the runs to their records, and deletes the oldest records beyond `MAX_HOOKS`."""
        files.make_private_folder(self.folder)
        for hook_id, entry in unwritten.items():
            earlier, result = self.read(hook_id), entry.result
            stdin = result.outcome.trace.stdin
            is_kept = 0 < len(stdin) <= MAX_EVENT_BYTES
            record = HookRecord(
                run_count=earlier.run_count + entry.run_count,
                failure_count=earlier.failure_count + entry.failure_count,
                last_outcome=entry.run.outcome,
                last_duration_ms=entry.run.duration_ms,
                case=case_of(result.hook, result.event, self._root).model_dump(
                    exclude_defaults=True
                )
                if is_kept
                else None,
                payload=json.loads(stdin) if is_kept else None,
            )
            text = json.dumps(record.to_wire(), ensure_ascii=False)
            if len(text) > 4 * MAX_EVENT_BYTES:  # Its case can hold more than its payload does.
                text = json.dumps(
                    record.model_copy(update={"case": None, "payload": None}).to_wire()
                )
            files.write_bytes(
                self._path(hook_id), self._redact(text).encode(errors="replace"), 0o600
            )
        by_age = sorted(self.folder.glob("*.last.json"), key=lambda path: path.stat().st_mtime)
        for path in by_age[:-MAX_HOOKS]:
            path.unlink()

    def _path(self, hook_id: str) -> Path:
        return self.folder / f"{hook_id}.last.json"
