"""Where settings live."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from agent_ls import system
from agent_ls.hooks.hook import Scope

PROJECT_FOLDER = ".agent-ls"


@dataclass(frozen=True)
class Places:
    root: Path
    home: Path

    @classmethod
    def of(cls, project: Path, environ: Mapping[str, str]) -> "Places":
        home = os.path.expanduser(environ.get("AGENT_LS_HOME") or "~/.agent-ls")
        return cls(Path(os.path.realpath(project)), Path(os.path.realpath(home)))

    @property
    def own_folder(self) -> Path:
        return self.root / PROJECT_FOLDER

    @property
    def settings_files(self) -> list[tuple[Scope, Path]]:
        """Later files win."""
        files: list[tuple[Scope, Path]] = [
            ("user", self.home / "settings.json"),
            ("project", self.own_folder / "settings.json"),
            ("local", self.own_folder / "settings.local.json"),
            ("system", system.SYSTEM_SETTINGS_ROOT / "agent-ls/settings.json"),
        ]
        # In the home folder, the project's file is the user's own.
        return [f for f in files if f[0] != "project" or f[1] != files[0][1]]


def needs_trust(scope: Scope) -> bool:
    return scope in ("project", "local")
