"""The project, as the tools share it."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from agent_ls.editor import Buffers, View
from agent_ls.util.paths import resolve, show
from agent_ls.workspace.jobs import Job
from agent_ls.workspace.masks import Masks
from agent_ls.workspace.read_tracker import ReadTracker

MAX_OUTPUT_CHARS = 60_000


class Journal(Protocol):
    """Keeps what undo needs."""

    async def before_write(self, path: Path, old: bytes | None, new: bytes) -> None: ...

    async def after_hooks(self, path: Path, written: bytes) -> None: ...


@dataclass(frozen=True)
class Workspace:
    root: Path
    buffers: Buffers
    view: View
    # Scripts that start hooks left here run before each command.
    env_folder: Path
    # Output that is too long for a result goes here.
    output_folder: Path
    journal: Journal
    other_folders: Sequence[Path] = ()
    # The environment for commands.
    env: Mapping[str, str] = field(default_factory=dict)
    # How long a result may be.
    output_chars: int = MAX_OUTPUT_CHARS
    seen: ReadTracker = field(default_factory=ReadTracker)
    masks: Masks = field(default_factory=Masks)
    jobs: dict[str, Job] = field(default_factory=dict)

    def resolve(self, path: str) -> Path:
        return resolve(self.root, path)

    def show(self, path: Path) -> str:
        return show(self.root, path)

    def name_of(self, path: str) -> str:
        return self.show(self.resolve(path))

    async def stop_jobs(self) -> None:
        tasks = [job.task for job in self.jobs.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def to_search(self, path: str | None) -> list[Path]:
        return [self.resolve(path)] if path else [self.root, *self.other_folders]


def output_chars_for(context_tokens: int) -> int:
    """About an eighth of the window."""
    return max(2000, min(MAX_OUTPUT_CHARS, context_tokens // 2))
