"""The folders that the agent works in, and the editor's view of them."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from agent_ls.editor import Buffers, NoBuffers, NoView, View
from agent_ls.util.paths import resolve, show


@dataclass
class Workspace:
    """A project's folders and open files. It lives as long as the project, and all share it."""

    root: Path
    buffers: Buffers = field(default_factory=NoBuffers)
    view: View = field(default_factory=NoView)
    # The further folders of a multi-root workspace.
    other_folders: Sequence[Path] = ()
    # Held from reading a file until it is replaced, so that no chat overwrites another's edit.
    write_lock: asyncio.Lock = field(default_factory=asyncio.Lock)

    @property
    def folders(self) -> list[Path]:
        return [self.root, *self.other_folders]

    def in_every_folder(self, paths: Sequence[Path]) -> list[Path]:
        """Returns the paths, and for those in the root, the same ones in the other folders."""
        return [
            *paths,
            *(
                folder / path.relative_to(self.root)
                for folder in self.other_folders
                for path in paths
                if path.is_relative_to(self.root)
            ),
        ]

    def root_problem(self) -> str | None:
        """Returns why nothing may be written, if the root is gone. A write would make it again."""
        if self.root.is_dir():
            return None
        return (
            f"The project's folder {self.root} is gone. If it was renamed, open the new folder, "
            "and resume this chat there by its id."
        )

    def resolve(self, path: str) -> Path:
        """Returns the absolute form of a path argument."""
        return resolve(self.root, path)

    def show(self, path: Path) -> str:
        """Returns the path as the user and the model read it: relative, if it is in the root."""
        return show(self.root, path)

    def name_of(self, path: str) -> str:
        """Returns a path argument as `show` writes it."""
        return self.show(self.resolve(path))

    def to_search(self, path: str | None) -> list[Path]:
        """Returns where a search starts: at the given path, or else in every folder."""
        return [self.resolve(path)] if path else self.folders
