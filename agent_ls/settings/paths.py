"""Says where a project's and a user's settings are."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from agent_ls.dialects import homes
from agent_ls.dialects.files import SourceFile
from agent_ls.hooks.hook import Scope
from agent_ls.rules.bounds import CREDENTIAL_STORES
from agent_ls.util.system import administered_folder, comparable, folder_named_by

PROJECT_FOLDER = ".agent-ls"


@dataclass(frozen=True)
class Paths:
    """The folders and files of one project. `root` is the project's, and `home` is ours."""

    root: Path
    home: Path
    # Other agents' variables say where their files are.
    environ: Mapping[str, str]

    @classmethod
    def of(cls, project: Path, environ: Mapping[str, str]) -> "Paths":
        home = folder_named_by("AGENT_LS_HOME", environ, "~/.agent-ls")
        return cls(Path(os.path.realpath(project)), Path(os.path.realpath(home)), environ)

    @property
    def own_folder(self) -> Path:
        return self.root / PROJECT_FOLDER

    @property
    def local_settings(self) -> Path:
        return self.own_folder / "settings.local.json"

    @property
    def project_key(self) -> str:
        """The name under which we store this project's data."""
        name = comparable(self.root).encode(errors="backslashreplace")
        return hashlib.sha256(name).hexdigest()[:32]

    @property
    def snapshot(self) -> Path:
        """The database with a copy of this project's tracked files."""
        return self.home / "snapshots" / f"{self.project_key}.sqlite"

    @property
    def sandbox_cache(self) -> Path:
        """The package caches of this project's confined commands."""
        return self.home / "sandbox-caches" / self.project_key

    @property
    def switches(self) -> Path:
        """The hooks that the user has turned off or on in this project."""
        return self.home / "switches" / f"{self.project_key}.json"

    @property
    def last_guards(self) -> Path:
        """The guards of this project's last turn."""
        return self.home / "last-guards" / f"{self.project_key}.json"

    @property
    def trust_record(self) -> Path:
        return self.home / "trust" / f"{self.project_key}.json"

    @property
    def data_folders(self) -> tuple[Path, ...]:
        """Where we store things as we work, which no command is to be blamed for."""
        names = ("sessions", "snapshots", "hook-runs", "last-guards", "sandbox-caches")
        return tuple(self.home / name for name in names)

    @cached_property
    def secret(self) -> list[Path]:
        """What the sandbox hides without being told: our own data, and the usual credentials."""
        return [
            self.home,
            *(Path.home() / name for name in CREDENTIAL_STORES),
            self.claude_home / ".credentials.json",
            self.codex_home / "auth.json",
            homes.code_rs(self.environ) / "auth.json",
            *(self.gemini_home / name for name in ("oauth_creds.json", ".env")),
        ]

    @property
    def user_settings(self) -> Path:
        return self.home / "settings.json"

    @property
    def claude_home(self) -> Path:
        return homes.claude_code(self.environ)

    @property
    def gemini_home(self) -> Path:
        return homes.gemini_cli(self.environ)

    @property
    def codex_home(self) -> Path:
        return homes.codex(self.environ)

    @property
    def repository_top(self) -> Path:
        """The top of the Git repository around the root, or else the root. It reads the disk."""
        folders = (self.root, *self.root.parents)
        return next((folder for folder in folders if os.path.exists(folder / ".git")), self.root)

    @property
    def repository_choice(self) -> Path:
        """The user's answer on using the set-up at the top of the project's repository."""
        return self.home / "trust" / f"{self.project_key}.repository"

    @property
    def settings_files(self) -> list[SourceFile]:
        """Our own settings files, whether or not they exist. Later ones win."""
        return [
            SourceFile("user", self.user_settings),
            SourceFile("project", self.own_folder / "settings.json"),
            SourceFile("local", self.local_settings),
            SourceFile("system", system_settings()),
        ]


def system_settings() -> Path:
    """Returns the administrator's settings file."""
    return administered_folder("agent-ls") / "settings.json"


def needs_trust(scope: Scope) -> bool:
    """Returns whether files of this scope are the project's, whose powers need trust."""
    return scope in ("project", "local")


def without_the_users_own(files: list[SourceFile]) -> list[SourceFile]:
    """Returns the files without a project's that are also the user's, as in the home folder."""
    users = {os.path.realpath(file.path) for file in files if file.scope == "user"}
    return [f for f in files if not (needs_trust(f.scope) and os.path.realpath(f.path) in users)]
