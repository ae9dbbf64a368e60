"""Reads every settings file: ours, the other agents', and their plugins'."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from agent_ls.dialects.files import Importer, Plugin, SearchScope, SourceFile, Unapplied
from agent_ls.dialects.registry import IMPORTERS
from agent_ls.hooks.hook import Scope
from agent_ls.settings.findings import Finding
from agent_ls.settings.hooks.project_switches import read_switches
from agent_ls.settings.layer import Layer
from agent_ls.settings.mcp.files import read_mcp_file
from agent_ls.settings.mcp.stored_state import read_claude_json, read_gemini_switches
from agent_ls.settings.other_agents.restrictions import read_restrictions
from agent_ls.settings.parsing import later_part, read_imported, read_object, read_own
from agent_ls.settings.paths import Paths, needs_trust, without_the_users_own
from agent_ls.settings.watch import Watch
from agent_ls.util.jsonc import Json


@dataclass
class Sources:
    """Collects the layers in one reading of the settings. Importers reach the disk through it."""

    paths: Paths
    watch: Watch
    # For the files whose change a running turn need not notice.
    turn_watch: Watch = field(default_factory=Watch)
    layers: list[Layer] = field(default_factory=list)
    plugins: list[Plugin] = field(default_factory=list)
    # The files that say where plugins are, and what was wrong with them.
    indexes: list[Path] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    unapplied: list[Unapplied] = field(default_factory=list)

    def read(self) -> None:
        """Fills the lists from the disk, and applies the project's switches."""
        self.read_files()
        self.layers = read_switches(self.paths, self.layers, self.watch).applied_to(self.layers)

    def read_files(self) -> None:
        """Fills the lists from the settings files alone."""
        own = [
            read_own(file, self.watch) for file in without_the_users_own(self.paths.settings_files)
        ]
        self.layers = [*own, *(layer for file in own for layer in self._named_plugins(file))]
        chosen = chosen_sources(layer for layer in own if not needs_trust(layer.file.scope))
        for importer in IMPORTERS:
            files = without_the_users_own(importer.files(self._search))
            # An organisation's guard does not vanish because of a user's setting.
            layers = self._read(
                importer, (f for f in files if importer.id in chosen or f.scope == "system")
            )
            enabled = _enabled_plugins(layers)
            if enabled or importer.id in chosen:
                for plugin in importer.plugins(self._search, enabled):
                    layers += self._add_plugin(plugin, importer)
            self.layers += layers
        self.layers += read_restrictions(self.layers, self.paths.root, self.watch)
        self.layers += [
            read_mcp_file(SourceFile("project", self.paths.root / name), key, self.watch)
            for name, key in ((".vscode/mcp.json", "servers"), (".mcp.json", "mcpServers"))
        ]
        if "claude-code" in chosen:
            self.layers.append(read_claude_json(self.paths, self.turn_watch))
        if "gemini-cli" in chosen:
            self.layers.append(read_gemini_switches(self.paths, self.layers, self.turn_watch))

    def list_folder(self, folder: Path) -> list[Path]:
        return self.watch.list_folder(folder)

    def warn(self, message: str) -> None:
        self.warnings.append(message)

    def report(self, unapplied: Unapplied) -> None:
        self.unapplied.append(unapplied)

    def read_index(self, path: Path, *, may_hide_guards: bool = True) -> Json:
        """Returns the content of a file that says where plugins are."""
        self.indexes.append(path)
        findings: list[Finding] = []
        index = read_object(path, self.watch, findings, may_hide_guards=may_hide_guards)
        for finding in findings:
            (self.errors if finding.stops else self.warnings).append(f"{path}: {finding.message}")
        return index

    def plugin_in(self, folder: Path, scope: Scope) -> list[Layer]:
        """Adds the plugin in a folder, whichever agent it is for, and returns its layers."""
        # A folder that suits two agents has one hooks.json, so the first to claim it decides.
        for importer in IMPORTERS:
            if plugin := importer.plugin_in(folder, scope, self._search):
                return self._add_plugin(plugin, importer)
        return []

    @property
    def _search(self) -> SearchScope:
        return SearchScope(self.paths.root, self.paths.environ, self)

    def _read(self, importer: Importer, files: Iterable[SourceFile]) -> list[Layer]:
        root = self.paths.root
        layers = (read_imported(file, importer, root, self.watch) for file in files)
        return [part for layer in layers for part in (layer, later_part(layer, root)) if part]

    def _add_plugin(self, plugin: Plugin, importer: Importer) -> list[Layer]:
        """Notes the plugin, and returns the layers of its files."""
        self.plugins.append(plugin)
        later = [
            *self._read(importer, filter(None, [plugin.manifest])),
            *(read_mcp_file(file, "mcpServers", self.watch) for file in plugin.server_files),
        ]
        hooks = self._read(importer, plugin.hook_files)
        if not (any(part.hooks or part.servers for part in (*hooks, *later)) or _has_more(plugin)):
            advice = "It has no hooks, commands, skills, sub-agents or MCP servers."
            self.report(Unapplied(plugin.folder, f"the plugin {plugin.name}", advice))
        return [*hooks, *(replace(layer, importer=importer, is_later=True) for layer in later)]

    def _named_plugins(self, layer: Layer) -> Iterator[Layer]:
        """Yields the layers of the plugins that one of our own files lists."""
        scope = layer.file.scope
        base = self.paths.root if needs_trust(scope) else layer.file.path.parent
        for index, name in enumerate(layer.values.plugins):
            folder = Path(os.path.normpath(base / os.path.expanduser(name)))
            self.watch.note(folder)
            if not os.path.isdir(folder):
                message = f"there is no plugin folder {folder}."
                layer.findings.append(
                    Finding("error", message, ("plugins", index), stops="if in force")
                )
                continue
            yield from (
                replace(part, is_named_by_us=True) for part in self.plugin_in(folder, scope)
            )


def _has_more(plugin: Plugin) -> bool:
    """Returns whether the plugin may have something besides hooks and servers."""
    parts = (*plugin.commands, *plugin.skills, *plugin.agents, *plugin.instructions)
    return bool(plugin.manifest) or any(map(os.path.exists, parts))


def chosen_sources(layers: Iterable[Layer]) -> list[str]:
    """Returns the ids of the agents whose files to load: the last `hookSources`, or all."""
    choices = [
        layer.values.hook_sources for layer in layers if layer.values.hook_sources is not None
    ]
    return choices[-1] if choices else [importer.id for importer in IMPORTERS]


def _enabled_plugins(layers: Iterable[Layer]) -> dict[str, Scope]:
    """Returns each enabled plugin, with the scope that enables it.

    Later files win, but a project does not turn off, or take over, a plugin of the user's.
    """
    enabled: dict[str, Scope] = {}
    for layer in layers:
        scope = layer.file.scope
        for name, is_on in layer.imported.plugins.items():
            if needs_trust(scope) and enabled.get(name) in ("user", "system"):
                continue
            if is_on:
                enabled[name] = scope
            else:
                enabled.pop(name, None)
    return enabled
