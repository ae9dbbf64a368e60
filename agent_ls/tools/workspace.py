"""The project, as one agent's tools share it."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Workspace:
    root: Path
    # The environment for commands.
    env: Mapping[str, str]
    # Scripts that start hooks left here run before each command.
    env_folder: Path
    # For each file that the model has read: its hash then, and the lines that it was not shown.
    _unseen: dict[str, tuple[bytes, set[int]]] = field(default_factory=dict)

    def resolve(self, path: str) -> Path:
        return resolve(self.root, path)

    def show(self, path: Path) -> str:
        return show(self.root, path)

    def mark_seen(self, path: Path, data: bytes) -> None:
        self._unseen[os.path.realpath(path)] = _digest(data), set()

    def mark_read(self, path: Path, data: bytes, lines: range, total: int) -> None:
        digest, key = _digest(data), os.path.realpath(path)
        known, unseen = self._unseen.get(key, (None, set()))
        self._unseen[key] = digest, (unseen if known == digest else set(range(total))) - set(lines)

    def has_seen(self, path: Path, data: bytes) -> bool:
        """Whether the model knows all of the file, with this content."""
        return self._unseen.get(os.path.realpath(path)) == (_digest(data), set())


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()


def resolve(root: Path, path: str) -> Path:
    """The one reading of a path argument, so that hooks, rules and tools mean the same file."""
    return Path(os.path.normpath(root / os.path.expanduser(path)))


def show(root: Path, path: Path) -> str:
    return path.relative_to(root).as_posix() if path.is_relative_to(root) else str(path)
