"""Where our own settings live."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from agent_ls.dialects.files import File
from agent_ls.hooks.hook import Scope
from agent_ls.system import administered_folder

PROJECT_FOLDER = ".agent-ls"


@dataclass(frozen=True)
class Places:
    root: Path
    home: Path
    # Other agents' variables say where their files are.
    environ: Mapping[str, str]

    @classmethod
    def of(cls, project: Path, environ: Mapping[str, str]) -> "Places":
        home = os.path.expanduser(environ.get("AGENT_LS_HOME") or "~/.agent-ls")
        return cls(Path(os.path.realpath(project)), Path(os.path.realpath(home)), environ)

    @property
    def own_folder(self) -> Path:
        return self.root / PROJECT_FOLDER

    @property
    def local_settings(self) -> Path:
        return self.own_folder / "settings.local.json"

    @property
    def settings_files(self) -> list[File]:
        """Later files win."""
        return [
            File("user", self.home / "settings.json"),
            File("project", self.own_folder / "settings.json"),
            File("local", self.local_settings),
            File("system", administered_folder("agent-ls") / "settings.json"),
        ]


def needs_trust(scope: Scope) -> bool:
    return scope in ("project", "local")


def without_the_users_own(files: list[File]) -> list[File]:
    """In the home folder, the project's files are the user's."""
    users = {os.path.realpath(file.path) for file in files if file.scope == "user"}
    return [f for f in files if not (needs_trust(f.scope) and os.path.realpath(f.path) in users)]
