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
    _seen: dict[str, bytes] = field(default_factory=dict)

    def resolve(self, path: str) -> Path:
        return resolve(self.root, path)

    def show(self, path: Path) -> str:
        return show(self.root, path)

    def mark_seen(self, path: Path, data: bytes) -> None:
        self._seen[os.path.realpath(path)] = hashlib.sha256(data).digest()

    def has_seen(self, path: Path, data: bytes) -> bool:
        """Whether the model knows the file with this content."""
        return self._seen.get(os.path.realpath(path)) == hashlib.sha256(data).digest()


def resolve(root: Path, path: str) -> Path:
    """The one reading of a path argument, so that hooks, rules and tools mean the same file."""
    return Path(os.path.normpath(root / os.path.expanduser(path)))


def show(root: Path, path: Path) -> str:
    return path.relative_to(root).as_posix() if path.is_relative_to(root) else str(path)
