"""Words the notices about what was taken from other agents' settings."""

from collections.abc import Iterable, Iterator, Sequence

from agent_ls.hooks.hook import Hook
from agent_ls.settings.layer import Layer
from agent_ls.settings.paths import needs_trust
from agent_ls.settings.sections.sandbox import Applied, imported_layers, is_applied
from agent_ls.util.text import counted


def imported(layers: Sequence[Layer], hooks: Sequence[Hook]) -> dict[str, str]:
    """Returns a line for each settings file that we took something from, by the file's path."""
    lines = {}
    foreign = [layer for layer in layers if layer.importer and not layer.is_front_matter]
    for path, agent in {layer.file.path: agent_of(layer) for layer in foreign[::-1]}.items():
        parts = [layer for layer in foreign if layer.file.path == path]
        lists = (rules for layer in parts for rules in (layer.allow, layer.ask, layer.deny))
        has_hooks = any(layer.hooks for layer in parts)
        counts = {
            "hook": sum(hook.source == path for hook in hooks) if has_hooks else 0,
            "rule": sum(len({rule.text for rule in rules}) for rules in lists),
            "variable": sum(len(layer.env) for layer in parts),
            "MCP server": sum(len(layer.servers) for layer in parts),
            "additional folder": sum(len(layer.folders) for layer in parts),
        }
        if taken := ", ".join(counted(n, what) for what, n in counts.items() if n):
            lines[str(path)] = f"Imported from {agent}, {path}: {taken}."
    return dict(reversed(lines.items()))


def overlap(layers: Sequence[Layer]) -> str | None:
    """Returns a notice if the project has hooks for several agents, since all of them run."""
    files = (layer for layer in layers if layer.hooks and not layer.is_front_matter)
    projects = (layer for layer in files if needs_trust(layer.file.scope))
    agents = list(
        dict.fromkeys(layer.importer.dialect.name for layer in projects if layer.importer)
    )
    if len(agents) < 2:
        return None
    return (
        f"This project has hooks for {' and '.join(agents)}. All of them run, and identical "
        'commands only once. To use one set, name it in "hookSources".'
    )


def unused_sandboxes(layers: Iterable[Layer], applied: Applied) -> Iterator[str]:
    """Yields a notice for each file of another agent whose sandbox settings do not all hold."""
    for layer in imported_layers(layers):
        what = f"{agent_of(layer)}'s sandbox settings in {layer.file.path}"
        if is_applied(layer, applied):
            if unread := ", ".join(layer.imported.unread_sandbox_keys):
                yield f"Of {what}, these are not in force: {unread}."
        elif str(layer.file.path) in applied:
            yield f"{what} have changed, so only their restrictions are in force."
        else:
            yield (
                f"{what} are not in force. A chat in an editor or a terminal offers once to apply "
                "them, and again after `agent-ls trust --revoke`."
            )


def agent_of(layer: Layer) -> str:
    return layer.importer.dialect.name if layer.importer else "agent-ls"
