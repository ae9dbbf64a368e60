"""A short summary of what trust would put in force. It counts whatever it leaves out."""

import json
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from agent_ls.hooks.hook import Hook
from agent_ls.settings.hooks.scripts import scripts_of
from agent_ls.settings.hooks.switches import hooks_to_trust
from agent_ls.settings.layer import Layer
from agent_ls.settings.loaded import LoadedSettings
from agent_ls.settings.snapshot import Snapshot, changed_names
from agent_ls.settings.watch import Watch
from agent_ls.trust.reviewed import as_reviewed
from agent_ls.util.paths import show
from agent_ls.util.text import counted

_FIRST_LEAD = "Hooks and MCP servers run on your machine with your rights, outside any sandbox."
# Each kind has lines of its own, so that many hooks cannot push a server or a setting out of view.
_MAX_LINES = {"hook": 4, "MCP server": 2, "setting": 3, "variable": 1, "allow rule": 2, "file": 2}
_MAX_LINE_CHARS = 100


@dataclass(frozen=True)
class _Item:
    """One thing that trust covers, of a kind in `_MAX_LINES`. Two are equal if they do the same."""

    kind: str
    title: str
    identity: str
    detail: str = field(default="", compare=False)


def summary(loaded: LoadedSettings, earlier: Snapshot | None) -> str:
    """Returns what would run, or only what has changed since an earlier snapshot.

    It looks for the hooks' scripts on the disk, so call it on a thread.
    """
    now = [*_settings_items(loaded), *_file_items(loaded)]
    if earlier is None:
        return "\n".join([_FIRST_LEAD, *_lines([("", item) for item in now])])
    names = changed_names(earlier, loaded.snapshot)
    reviewed = as_reviewed(loaded, earlier)
    before = [*_settings_items(reviewed), *_file_items(reviewed)]
    changes = [
        (verb, item)
        for verb, item in _changes(before, now)
        if item.kind != "file" or item.title in names
    ]
    lead = f"Changed since your last review: {listed(names, _MAX_LINE_CHARS)}"
    return "\n".join([lead, *_lines(changes)])


def listed(names: Sequence[str], max_chars: int) -> str:
    """Returns as many of the names as fit, and the number of the others."""
    shown = [_shortened(name, max_chars) for name in names[:1]]
    for name in names[1:]:
        if len(", ".join([*shown, name])) > max_chars:
            return f"{', '.join(shown)} and {len(names) - len(shown)} more"
        shown.append(_shortened(name, max_chars))
    return ", ".join(shown)


def _changes(before: list[_Item], now: list[_Item]) -> Iterator[tuple[str, _Item]]:
    """Yields each item that differs, with the word for what happened to it."""
    removed = list((Counter(before) - Counter(now)).elements())
    for item in (Counter(now) - Counter(before)).elements():
        old = next((r for r in removed if (r.kind, r.title) == (item.kind, item.title)), None)
        if old:
            removed.remove(old)
        yield "Changed" if old else "New", item
    yield from (("Removed", item) for item in removed)


def _lines(items: list[tuple[str, _Item]]) -> Iterator[str]:
    left_out = []
    for kind, limit in _MAX_LINES.items():
        of_kind = [(verb, item) for verb, item in items if item.kind == kind]
        for verb, item in of_kind[:limit]:
            name = f"{verb} {kind}" if verb else kind[0].upper() + kind[1:]
            yield _shortened(f"{name} {item.title}{item.detail}", _MAX_LINE_CHARS)
        if len(of_kind) > limit:
            left_out.append(counted(len(of_kind) - limit, f"more {kind}"))
    if left_out:
        yield f"The details also have {', '.join(left_out)}."


def _shortened(text: str, max_chars: int) -> str:
    """Returns the text on one line, with the number of characters that did not fit."""
    line = " ".join(text.split())
    if len(line) <= max_chars:
        return line
    kept = max_chars - 20
    return f"{line[:kept]}… [{len(line) - kept:,} more characters]"


def _settings_items(loaded: LoadedSettings) -> Iterator[_Item]:
    for hook in hooks_to_trust(loaded.project_layers, loaded.layers):
        when = f"{hook.event} ({hook.matcher})" if hook.matcher else hook.event
        # Moving a hook within its file changes its place and its problem's wording.
        same = replace(hook, id="", position=(0, 0), key_path=(), shared_env={}, problem=None)
        detail = f": {hook.problem or hook.action}"
        yield _Item("hook", f"{hook.display_name}, on {when}", repr(same), detail)
    for layer in loaded.project_layers:
        yield from _layer_items(layer)


def _layer_items(layer: Layer) -> Iterator[_Item]:
    for server in (server for server in layer.servers if not server.is_off):
        entry = json.dumps(layer.values.mcp_servers.get(server.own_name))
        yield _Item("MCP server", server.name, entry, f": {server.url or shlex.join(server.argv)}")
    for key, value in layer.powers.items():
        if key not in ("hooks", "mcpServers", "permissions", "env", "prompt"):
            text = json.dumps(value, ensure_ascii=False)
            yield _Item("setting", key, text, f": {text}")
    yield from (_Item("variable", name, text, f": {text}") for name, text in layer.env.items())
    use = f", while /{layer.file.plugin} is in use" if layer.is_front_matter else ""
    yield from (_Item("allow rule", rule.text, f"{use}{layer.prompt}", use) for rule in layer.allow)


def _file_items(loaded: LoadedSettings) -> Iterator[_Item]:
    """Yields the scripts and the sub-agents' files."""
    root = loaded.root
    paths = {layer.file.path for layer in loaded.project_layers} - {*loaded.agent_files}
    settings_files = {show(root, path) for path in paths}
    runners: dict[str, Hook] = {
        show(root, path): hook
        for hook in reversed(hooks_to_trust(loaded.project_layers, loaded.layers))
        for path in scripts_of([hook], root, Watch()).named
    }
    for name, text in loaded.snapshot.items():
        if text is not None and name not in settings_files:
            use = f", run on {runners[name].event}" if name in runners else ""
            is_agent = root / name in loaded.agent_files
            yield _Item("file", name, text, ", a sub-agent" if is_agent else use)
