"""Hooks to start from. Each script here is copied as it is, and docs/hooks.md explains it."""

import shlex
from dataclasses import dataclass, field
from pathlib import Path

from agent_ls.editor import OwnEdit
from agent_ls.settings.paths import PROJECT_FOLDER, Paths
from agent_ls.settings.save import save_hook
from agent_ls.util import files
from agent_ls.util.jsonc import Json
from agent_ls.util.system import PYTHON_COMMAND


@dataclass(frozen=True)
class Recipe:
    """A hook to start from: the script `ID.py` in this folder, and its entry's settings."""

    id: str
    title: str
    event: str
    matcher: str | None = None
    options: Json = field(default_factory=dict)

    @property
    def script(self) -> str:
        return Path(__file__).with_name(f"{self.id}.py").read_text("utf-8")


RECIPES = (
    Recipe("guard", "Block a dangerous command", "PreToolUse", "Bash"),
    Recipe(
        "redact",
        "Redact personal data",
        "BeforeModel",
        options={"toolText": True, "onFailure": "block"},
    ),
    Recipe("format", "Format after an edit", "PostToolUse", "Edit|Write"),
    Recipe("tests", "Keep going until the tests pass", "Stop", options={"timeout": 300}),
)


def add_hook(recipe: Recipe, paths: Paths, *, is_for_user: bool) -> list[OwnEdit]:
    """Writes the recipe's script under a free name, and adds its entry to the settings.

    Returns the two edits, the script's first. Raises OSError.
    """
    folder = paths.home if is_for_user else paths.own_folder
    names = (f"{recipe.id}{suffix}" for suffix in ("", *range(2, 1000)))
    name = next(name for name in names if not (folder / f"hooks/{name}.py").exists())
    script = folder / f"hooks/{name}.py"
    path = script.as_posix() if is_for_user else f"{PROJECT_FOLDER}/hooks/{name}.py"
    entry = {
        "type": "command",
        "name": name,
        "command": f"{PYTHON_COMMAND} {shlex.quote(path)}",
        **recipe.options,
    }
    group = {"matcher": recipe.matcher} if recipe.matcher else {}
    created = OwnEdit(script, b"", recipe.script.encode())
    files.write_bytes(script, created.after)
    try:
        added = save_hook(folder / "settings.json", recipe.event, group | {"hooks": [entry]})
    except OSError:
        script.unlink()
        raise
    return [created, added]
