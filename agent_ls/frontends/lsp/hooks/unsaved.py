"""A hook runs from the disk, so what is unsaved in the editor must be saved, or named."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from agent_ls.frontends.lsp.buffers.buffers import LspBuffers
from agent_ls.project.project import Project
from agent_ls.store.replay import SessionError
from agent_ls.util.system import file_key, is_within


@dataclass
class UnsavedFiles:
    """Deals with the unsaved files for one command."""

    project: Project
    buffers: LspBuffers
    _saved: dict[str, Path] = field(default_factory=dict)

    async def save(self, paths: Iterable[Path]) -> None:
        """Saves those that are unsaved. Raises SessionError if the editor does not."""
        wanted = set(map(file_key, paths))
        for path in (path for path in await self._unsaved() if file_key(path) in wanted):
            if not await self.buffers.save(path):
                raise SessionError(f"{path.name} has unsaved changes. Save it, and try again.")
            self._saved[file_key(path)] = path
            await self.project.trust.follow_own_edits(path)

    async def notes(self) -> list[str]:
        """Returns a sentence for each file that was saved, and each hook file that is not."""
        loaded = await self.project.settings.load()
        places = [*loaded.hook_code, *(layer.file.path for layer in loaded.layers if layer.hooks)]
        left = [p for p in await self._unsaved() if any(is_within(p, place) for place in places)]
        return [
            *(f"{path.name} was saved first." for path in self._saved.values()),
            *(f"{path.name} has unsaved changes, which hooks do not see." for path in left),
        ]

    async def _unsaved(self) -> list[Path]:
        # The editor reports a save some time after it has answered.
        paths = await asyncio.to_thread(self.buffers.unsaved_paths)
        return [path for path in paths if file_key(path) not in self._saved]
