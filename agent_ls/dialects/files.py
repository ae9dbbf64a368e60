"""The interface through which another agent's settings files are translated into our shape."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from agent_ls.hooks.hook import Dialect, Hook, Scope
from agent_ls.protocol.base import Mode
from agent_ls.util.jsonc import Json

# A key in a translated entry: where it was in its file, if that is not where ours would be.
KEY_PATH = "placeInFile"


class FileReader(Protocol):
    """An importer's access to the file system, so that the loader knows what to watch."""

    def list_folder(self, folder: Path) -> list[Path]: ...

    def warn(self, message: str) -> None: ...

    def report(self, unapplied: "Unapplied") -> None: ...

    def read_index(self, path: Path, *, may_hide_guards: bool = True) -> Json:
        """Reads a file that says where a plugin or its parts are.

        A missing file reads as empty. So does a broken one, which is also reported.
        """
        ...


@dataclass(frozen=True)
class SearchScope:
    """What an importer needs to find its agent's files, during one load of the settings."""

    root: Path
    environ: Mapping[str, str]
    disk: FileReader


@dataclass(frozen=True)
class SourceFile:
    """A settings file to read. It need not exist."""

    scope: Scope
    path: Path
    # For a plugin's or a skill's file: its name, and the variables that name its folders.
    plugin: str | None = None
    variables: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Unapplied:
    """Something in another agent's set-up that we found and do not apply. The user is told."""

    path: Path
    # A noun phrase, such as "the setting statusLine".
    what: str
    # Whole sentences that give the reason or the cure, if the user needs one.
    advice: str = ""
    # It restricts that agent, so it is listed first, and as a warning.
    is_protection: bool = False


@dataclass(frozen=True)
class Plugin:
    """Where the parts of a plugin or an extension are. None of them need exist."""

    # Its commands, skills and sub-agents are called `NAME:THEIRS`.
    name: str
    scope: Scope
    folder: Path
    variables: Mapping[str, str]
    hook_files: Sequence[SourceFile] = ()
    # Files in the shape of `.mcp.json`.
    server_files: Sequence[SourceFile] = ()
    # A manifest that `Importer.translate` reads for more than hooks.
    manifest: SourceFile | None = None
    # Each is one file, or a folder of them.
    commands: Sequence[Path] = ()
    skills: Sequence[Path] = ()
    agents: Sequence[Path] = ()
    instructions: Sequence[Path] = ()


@dataclass(frozen=True)
class ImportedSettings:
    """The settings that we take from one of another agent's files.

    A value of the wrong shape passes through, so that the loader can report it.
    """

    hooks: Any = None
    permissions: Any = None
    env: Any = None
    mcp_servers: Any = None
    # In the shape of our own `sandbox` setting.
    sandbox: Any = None
    # That agent's sandbox settings that have no counterpart here.
    unread_sandbox_keys: tuple[str, ...] = ()
    # The names of MCP servers that it turns off.
    disabled_servers: tuple[str, ...] = ()
    # If set, that agent's other MCP servers are off.
    allowed_servers: tuple[str, ...] | None = None
    # False turns all of that agent's hooks off. A later file's True turns them on again.
    hooks_enabled: bool | None = None
    # The single hooks that it turns off, spelled as `Importer.switch_names` does.
    disabled: tuple[str, ...] = ()
    plugins: Mapping[str, bool] = field(default_factory=dict)
    # Settings that version 0.1.0 did not take from this file, in the shape of ours.
    later: Json = field(default_factory=dict)
    # More folders to work in, as they are written.
    folders: tuple[str, ...] = ()
    # Our mode that is nearest to the one that the agent starts in.
    default_mode: Mode | None = None
    # The key by which it forbids running everything unasked.
    forbids_auto_by: str | None = None
    # Only the administrator's allow rules count.
    has_only_managed_rules: bool = False
    # Entries in the shape of Claude Code's `deniedMcpServers`. They hold for every server.
    denied_entries: tuple[Any, ...] = ()
    allowed_entries: tuple[Any, ...] | None = None
    # Only the administrator's `allowed_entries` count.
    has_only_managed_servers: bool = False
    # If set, the patterns of the only addresses that `http` hooks may post to.
    allowed_hook_urls: tuple[str, ...] | None = None
    # The files or folders of the skills that it turns off.
    disabled_skills: tuple[str, ...] = ()
    # The sub-agents that it defines: for each name, its `description` and `config_file`.
    agents: Json = field(default_factory=dict)
    unapplied: tuple[Unapplied, ...] = ()


class Importer(Protocol):
    """Finds and translates one other agent's settings files.

    Each importer is one stateless object for the life of the process.
    """

    # As the setting `hookSources` spells it.
    id: str
    dialect: Dialect
    # The keys that a hook's entry may have. None allows all of ours.
    entry_keys: tuple[str, ...] | None
    # The key of a hook's timeout, if that is in milliseconds.
    timeout_key_in_ms: str | None

    def files(self, search: SearchScope) -> list[SourceFile]:
        """Returns the agent's settings files, in an order in which later files win."""
        ...

    def plugins(self, search: SearchScope, enabled: Mapping[str, Scope]) -> list[Plugin]:
        """Returns the plugins that are installed and enabled in that agent."""
        ...

    def plugin_in(self, folder: Path, scope: Scope, search: SearchScope) -> Plugin | None:
        """Returns the plugin in a folder that our own settings name, if it is this agent's kind."""
        ...

    def translate(self, raw: Json, file: SourceFile, root: Path) -> ImportedSettings:
        """Translates the parsed content of one file."""
        ...

    def switch_names(self, hook: Hook) -> tuple[str, ...]:
        """Returns the names by which `ImportedSettings.disabled` can refer to this hook."""
        ...


def paths_inside(folder: Path, names: Iterable[str], disk: FileReader) -> list[Path]:
    """Returns the paths that a plugin's manifest names, and reports those that lead out of it."""
    paths = dict.fromkeys(Path(os.path.normpath(folder / name)) for name in names)
    inside = [path for path in paths if path.is_relative_to(os.path.normpath(folder))]
    for path in (path for path in paths if path not in inside):
        disk.report(Unapplied(folder, str(path), "That is outside the plugin."))
    return inside


def in_seconds(milliseconds: Any) -> Any:
    """Converts a number to seconds. Any other value passes through, to be reported."""
    return milliseconds / 1000 if isinstance(milliseconds, int | float) else milliseconds


def each_entry(events: Any, translate: Callable[[Json], Json], skip: tuple[str, ...] = ()) -> Any:
    """Translates each entry of `{EVENT: [{"hooks": [ENTRY]}]}`. Any other shape is unchanged."""

    def translate_group(raw: Any) -> Any:
        if not (isinstance(raw, dict) and isinstance(raw.get("hooks"), list)):
            return raw
        return raw | {"hooks": [translate(e) if isinstance(e, dict) else e for e in raw["hooks"]]}

    if not isinstance(events, dict):
        return events
    return {
        event: list(map(translate_group, groups)) if isinstance(groups, list) else groups
        for event, groups in events.items()
        if event not in skip
    }
