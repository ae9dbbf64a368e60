"""The seam at which another agent's settings files are translated into the shape of ours."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from agent_ls.hooks.hook import Dialect, Hook, Scope
from agent_ls.util.jsonc import Json
from agent_ls.util.system import folder_named_by

# In a translated entry: where it was in its file, if that is not where ours would be.
PLACE = "placeInFile"


class Disk(Protocol):
    def list_folder(self, folder: Path) -> list[Path]: ...

    def warn(self, message: str) -> None: ...

    def read_index(self, path: Path) -> Json:
        """A file that says where hooks are. Empty if missing, or broken, which is reported."""
        ...


@dataclass(frozen=True)
class SearchScope:
    root: Path
    environ: Mapping[str, str]
    disk: Disk

    def home(self, variable: str, default: str) -> Path:
        return folder_named_by(variable, self.environ, default)


@dataclass(frozen=True)
class File:
    scope: Scope
    path: Path
    # If it is a plugin's: the plugin's name, and its root variables.
    plugin: str | None = None
    variables: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Imported:
    """What we take from one file. A value of the wrong shape passes through, to be reported."""

    hooks: Any = None
    permissions: Any = None
    env: Any = None
    mcp_servers: Any = None
    # The names of MCP servers that it turns off.
    disabled_servers: tuple[str, ...] = ()
    # If set, all others of that agent's are off.
    allowed_servers: tuple[str, ...] | None = None
    # False turns all of that agent's hooks off. A later file's True turns them on again.
    hooks_enabled: bool | None = None
    # The file's own words for the single hooks that it turns off.
    disabled: tuple[str, ...] = ()
    plugins: Mapping[str, bool] = field(default_factory=dict)


class Importer(Protocol):
    # As the setting `hookSources` spells it.
    id: str
    dialect: Dialect
    # The keys that a hook's entry may have. None: all of ours.
    entry_keys: tuple[str, ...] | None
    # The key of a hook's timeout, if that is in milliseconds.
    timeout_key_in_ms: str | None

    def files(self, where: SearchScope) -> list[File]:
        """Later files win."""
        ...

    def plugin_files(self, where: SearchScope, enabled: Mapping[str, Scope]) -> list[File]: ...

    def files_in_plugin(self, folder: Path, scope: Scope, where: SearchScope) -> list[File]:
        """For a folder that our settings name. Empty if it is not this agent's kind of plugin."""
        ...

    def translate(self, raw: Json, file: File, root: Path) -> Imported: ...

    def switch_names(self, hook: Hook) -> tuple[str, ...]:
        """The words by which `Imported.disabled` can mean this hook."""
        ...


def section(raw: Any, *keys: str) -> Json:
    for key in keys:
        raw = raw.get(key) if isinstance(raw, dict) else None
    return raw if isinstance(raw, dict) else {}


def strings(value: Any) -> tuple[str, ...]:
    return tuple(item for item in value if isinstance(item, str)) if isinstance(value, list) else ()


def in_seconds(milliseconds: Any) -> Any:
    return milliseconds / 1000 if isinstance(milliseconds, int | float) else milliseconds


def each_entry(events: Any, translate: Callable[[Json], Json], skip: tuple[str, ...] = ()) -> Any:
    """Translates the entries of `{EVENT: [{"hooks": [ENTRY]}]}`, and leaves any other shape be."""

    def group(raw: Any) -> Any:
        if not (isinstance(raw, dict) and isinstance(raw.get("hooks"), list)):
            return raw
        return raw | {"hooks": [translate(e) if isinstance(e, dict) else e for e in raw["hooks"]]}

    if not isinstance(events, dict):
        return events
    return {
        event: list(map(group, groups)) if isinstance(groups, list) else groups
        for event, groups in events.items()
        if event not in skip
    }
