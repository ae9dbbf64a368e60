"""Adds hooks and rules to our own settings files, at the user's command."""

import contextlib
import itertools
import shlex
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from agent_ls.editor import Buffers, OwnEdit
from agent_ls.protocol.new_hooks import OwnScope
from agent_ls.settings.paths import Paths
from agent_ls.settings.save import save_item
from agent_ls.util import files, jsonc
from agent_ls.util.encoding import decode_text
from agent_ls.util.json_values import items, section
from agent_ls.util.jsonc import Json
from agent_ls.util.paths import show
from agent_ls.util.system import PYTHON_COMMAND
from agent_ls.workbench.checking.outline import Outline
from agent_ls.workbench.recipes import Recipe
from agent_ls.workbench.writing.call_guard import CallGuard


class CannotAdd(Exception):
    """Nothing was written. The message says why, and what to do."""


@dataclass(frozen=True)
class Added:
    """Where a rule or a hook's script is, and the edits that put it there."""

    path: Path
    line: int
    # Empty if it was there already.
    edits: list[OwnEdit] = field(default_factory=list)


def settings_file(paths: Paths, scope: OwnScope) -> Path:
    return next(file.path for file in paths.settings_files if file.scope == scope)


@dataclass(frozen=True)
class Additions:
    """Adds to the settings of one scope. Its methods block, and raise CannotAdd or OSError."""

    paths: Paths
    scope: OwnScope
    buffers: Buffers

    def add_rules(self, kind: str, rules: Sequence[str]) -> Added:
        """Adds to `permissions.KIND` those of the rules that it lacks."""
        keys = ("permissions", kind)
        present = self._items(keys)
        missing = [rule for rule in reversed(rules) if rule not in present]
        edits = [save_item(self.paths, self._file, keys, rule) for rule in missing]
        text = _text_of(self._file)
        key_path = (*keys, self._items(keys).index(rules[0]))
        return Added(self._file, Outline.of(text, is_toml=False).line_of(key_path), edits)

    def add_recipe(self, recipe: Recipe) -> Added:
        """Writes the recipe's script under a free name, and adds its entry."""
        script = next(path for path in self._script_paths(recipe.id) if not path.exists())
        edits = self._add_hook(script, recipe.script, recipe.event, recipe.matcher, recipe.options)
        return Added(script, 1, edits)

    def add_guard(self, guard: CallGuard) -> Added:
        """Writes the guard's script and adds its entry, as far as they are not there already."""
        script, line = next(
            (path, line)
            for path in self._script_paths(guard.name)
            if (line := guard.line_in(_text_of(path) if path.exists() else guard.script))
        )
        edits = self._add_hook(script, guard.script, "PreToolUse", guard.matcher, {})
        return Added(script, line, edits)

    @property
    def _file(self) -> Path:
        return settings_file(self.paths, self.scope)

    def _script_paths(self, name: str) -> Iterator[Path]:
        folder = self._file.parent / ("hooks/local" if self.scope == "local" else "hooks")
        for suffix in itertools.chain([""], itertools.count(2)):
            yield folder / f"{name}{suffix}.py"

    def _add_hook(
        self, script: Path, text: str, event: str, matcher: str | None, options: Json
    ) -> list[OwnEdit]:
        """Writes the script if it is missing, and an entry if none runs it. Returns the edits."""
        keys = ("hooks", event)
        path = (script if self.scope == "user" else script.relative_to(self.paths.root)).as_posix()
        has_entry = any(shlex.quote(path) in each for each in _commands(self._items(keys), matcher))
        command = "" if has_entry else f"{self._python()} {shlex.quote(path)}"
        entry = {"type": "command", "name": script.stem, "command": command, **options}
        group = ({"matcher": matcher} if matcher else {}) | {"hooks": [entry]}
        texts = {script: text}
        if self.scope == "local":
            texts[script.with_name(".gitignore")] = "*\n"
        created = [OwnEdit(p, b"", each.encode()) for p, each in texts.items() if not p.exists()]
        try:
            for edit in created:
                files.write_bytes(edit.path, edit.after)
            added = [] if has_entry else [save_item(self.paths, self._file, keys, group)]
        except OSError:
            for edit in created:
                with contextlib.suppress(OSError):
                    edit.path.unlink()
            raise
        return [*created, *added]

    def _python(self) -> str:
        """Returns the command that starts Python on this machine."""
        for name in (PYTHON_COMMAND, "python3", "python", "py"):
            if shutil.which(name, path=self.paths.environ.get("PATH")):
                return name
        raise CannotAdd(
            f"The hook is a Python script, and {PYTHON_COMMAND} is not on the PATH: "
            "install Python 3, restart the editor, and try again."
        )

    def _items(self, keys: tuple[str, str]) -> list[Any]:
        """Returns the list under these keys. Raises CannotAdd if the file cannot be added to."""
        name = show(self.paths.root, self._file)
        if self.buffers.unsaved_text(self._file) is not None:
            raise CannotAdd(f"{name} has unsaved changes. Save it, and try again.")
        try:
            text = _text_of(self._file) if self._file.exists() else ""
            # Adding to a copy finds a value of the wrong type.
            return jsonc.parse(jsonc.with_item(text, keys, None))[keys[0]][keys[1]][1:]
        except jsonc.JsonError as error:
            raise CannotAdd(f"{name} is not valid: {error}. Fix that, and try again.") from None


def _commands(groups: list[Any], matcher: str | None) -> Iterator[str]:
    """Yields the commands of the groups that have this matcher."""
    for group in map(section, groups):
        if group.get("matcher") == matcher:
            yield from (str(section(entry).get("command")) for entry in items(group.get("hooks")))


def _text_of(path: Path) -> str:
    return decode_text(files.read_bytes(path, jsonc.MAX_FILE_BYTES)).text
