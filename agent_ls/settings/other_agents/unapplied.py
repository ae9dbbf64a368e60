"""Collects and words all that was found in other agents' set-ups and is not applied."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from agent_ls.dialects.files import Unapplied
from agent_ls.hooks.events import Unsupported
from agent_ls.hooks.hook import Hook
from agent_ls.protocol.base import Mode
from agent_ls.settings.layer import Layer
from agent_ls.settings.loaded import LoadedSettings
from agent_ls.settings.merged import Settings
from agent_ls.util.paths import show
from agent_ls.util.text import one_line

# With more files than this, a line names their folder and counts them.
_MAX_NAMED_FILES = 3
# Of the events that we never fire, these can block in Claude Code.
_BLOCKING_EVENTS = ("ConfigChange", "PreModelSwitch", "Elicitation", "ElicitationResult")


@dataclass(frozen=True)
class UnappliedLine:
    text: str
    is_protection: bool


def unapplied_in(loaded: LoadedSettings, settings: Settings) -> Iterator[Unapplied]:
    """Yields what is not applied of the settings, plugins, commands, skills and sub-agents."""
    yield from loaded.unapplied
    yield from (each for layer in loaded.layers for each in layer.unapplied)
    if (wanted := default_mode(loaded.layers)) and wanted[0] != settings.mode:
        mode, layer = wanted
        advice = f'To start in that mode here, set "mode": "{mode}".'
        yield Unapplied(layer.file.path, "the default mode", advice, is_protection=mode == "plan")


def never_run(hooks: Iterable[Hook]) -> Iterator[UnappliedLine]:
    """Yields a line for each hook whose event agent-ls never fires."""
    for hook in (hook for hook in hooks if hook.kind.event_type is Unsupported):
        which = f"the hook {hook.display_name} in {hook.source}"
        text = f"agent-ls never fires {hook.event}, so {which} will not run."
        yield UnappliedLine(text, is_protection=hook.event in _BLOCKING_EVENTS)


def default_mode(layers: Sequence[Layer]) -> tuple[Mode, Layer] | None:
    """Returns the mode that another agent starts in, with the file that has the last word."""
    order = ("user", "project", "local", "system")
    modes: list[tuple[Mode, Layer]] = [
        (mode, layer) for layer in layers if (mode := layer.imported.default_mode)
    ]
    return max(modes[::-1], key=lambda each: order.index(each[1].file.scope), default=None)


def as_lines(items: Iterable[Unapplied], root: Path) -> list[UnappliedLine]:
    """Returns a line for each file, or for one thing that many files have. Protections go first."""
    by_thing: dict[tuple[bool, str, str, Path], list[Path]] = {}
    for item in dict.fromkeys(items):
        key = (item.is_protection, item.what, item.advice, _collection_of(item.path))
        by_thing.setdefault(key, []).append(item.path)
    by_place: dict[tuple[bool, str, str], list[str]] = {}
    for (is_protection, what, advice, folder), paths in by_thing.items():
        places = [show(root, path) for path in paths]
        if len(paths) > _MAX_NAMED_FILES and not is_protection:
            places = [f"{len(paths)} files in {show(root, folder)}"]
        by_place.setdefault((is_protection, ", ".join(places), advice), []).append(one_line(what))
    lines = (
        UnappliedLine(f"{place}{_after_colon(things)}. {advice}".strip(), is_protection)
        for (is_protection, place, advice), things in by_place.items()
    )
    return sorted(lines, key=lambda line: not line.is_protection)


def _collection_of(path: Path) -> Path:
    """Returns the file's folder of commands, skills or sub-agents, or else the file."""
    return next((p for p in path.parents if p.name in ("agents", "commands", "skills")), path)


def _after_colon(things: Sequence[str]) -> str:
    return f": {', '.join(things)}" if any(things) else ""
