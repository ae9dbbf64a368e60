"""Finds the agents' set-ups in a project's subfolders, where only instruction files are read."""

import os
from collections.abc import Iterator
from pathlib import Path

from agent_ls.dialects.files import Unapplied
from agent_ls.settings.definitions.locations import of_project
from agent_ls.settings.other_agents.restrictions import IGNORE_FILES
from agent_ls.settings.paths import PROJECT_FOLDER, Paths
from agent_ls.util.system import is_same_file
from agent_ls.workspace.git.repositories import Repositories

_PROTECTIONS = (
    *(f"{PROJECT_FOLDER}/settings.json", f"{PROJECT_FOLDER}/settings.local.json"),
    *(".claude/settings.json", ".claude/settings.local.json"),
    *(".codex/config.toml", ".codex/hooks.json", ".codex/rules"),
    *(".gemini/settings.json", ".gemini/policies", ".geminiignore"),
    *(".cursor/hooks.json", ".cursor/cli.json"),
    *IGNORE_FILES,
)
_NAMES = (
    *_PROTECTIONS,
    ".mcp.json",
    *(part.as_posix() for location in of_project(Path()) for part in location.parts),
)
ADVICE = (
    "Only instruction files are read in a subfolder. Open that folder as the project, or move "
    "what you need to the project's root."
)


def setup_in(folder: Path) -> list[str]:
    """Returns the names of the files and folders that would count if this were the project."""
    if "node_modules" in folder.parts or is_same_file(folder, Path.home()):
        return []
    return [name for name in _NAMES if os.path.exists(folder / name)]


def tracked_setups(paths: Paths) -> Iterator[Unapplied]:
    """Yields the set-up of each subfolder in which Git tracks a part of one. It walks no folder."""
    globs = [f"*/{name}{below}" for name in _NAMES for below in ("", "/*")]
    tracked = Repositories(paths.root, paths.environ).tracked_matching(str(paths.root), globs)
    folders = {
        path.partition(f"/{name}")[0] for path in tracked for name in _NAMES if f"/{name}" in path
    }
    for folder in sorted(folders):
        for name in setup_in(paths.root / folder):
            yield Unapplied(paths.root / folder, name, ADVICE, name in _PROTECTIONS)
