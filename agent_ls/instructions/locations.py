"""Knows where each agent keeps its instruction files."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from agent_ls.instructions.imports import is_local
from agent_ls.instructions.instruction import Kind, Source
from agent_ls.settings.paths import Paths
from agent_ls.settings.sections.instructions import InstructionOptions
from agent_ls.util.system import administered_folder, folder_named_by, is_within

_MAIN_FILES: dict[str, Kind] = {"AGENTS.md": "plain", "CLAUDE.md": "claude", "GEMINI.md": "plain"}
OVERRIDE = "AGENTS.override.md"
_MAX_NAMES = 20


@dataclass(frozen=True)
class Locations:
    """Lists the sources that exist, in the order in which they are sent. It reads the disk.

    A source of a rule's kind is a folder of such rules.
    """

    paths: Paths
    # The workspace's folders.
    folders: Sequence[Path]
    options: InstructionOptions
    # The context files of Gemini CLI's extensions.
    extension_files: Sequence[Path] = ()

    @cached_property
    def tops(self) -> list[Path]:
        """For each folder of the workspace, the top of its repository, or else the folder."""
        return [_top_of(folder) for folder in self.folders]

    @cached_property
    def start_folders(self) -> list[Path]:
        """The workspace's folders, each after its parents in the repository."""
        chains = ((*reversed(folder.parents), folder) for folder in self.folders)
        return list(dict.fromkeys(f for chain in chains for f in chain if self._is_inside(f)))

    def folders_toward(self, path: Path) -> list[Path]:
        """Returns the further folders on the way to a path, outermost first."""
        on_the_way = (*reversed(path.parents), path)
        return [f for f in on_the_way if self._is_inside(f) and f not in self.start_folders]

    def at_start(self) -> list[Source]:
        """Returns the sources of the administrator, the user, extensions and the start folders."""
        managed = administered_folder("claude-code")
        system = Source(managed / "CLAUDE.md", "system", self.paths.root, "claude", is_main=True)
        rules = Source(managed / ".claude/rules", "system", self.paths.root, "claude-rule")
        return [
            *_existing([system, rules]),
            *_with_main(_existing(list(self._of_user()))),
            *_existing([self._of_extension(path) for path in self.extension_files]),
            *(source for folder in self.start_folders for source in self.in_folder(folder)),
        ]

    def in_folder(self, folder: Path) -> list[Source]:
        """Returns the sources of one of the project's folders."""
        choice = self.options.project
        agents = _agents_file(folder, _usable(choice.codex_fallbacks))
        names: list[tuple[str, Kind]] = [
            *((agents if name == "AGENTS.md" else name, k) for name, k in _MAIN_FILES.items()),
            *((name, "plain") for name in _usable(choice.gemini_names)),
            (".claude/CLAUDE.md", "claude"),
            (".claude/rules", "claude-rule"),
            (".github/copilot-instructions.md", "plain"),
            (".github/instructions", "copilot-rule"),
            (".cursorrules", "plain"),
            (".cursor/rules", "cursor-rule"),
        ]
        shared = [Source(folder / name, "project", folder, kind) for name, kind in names]
        local = Source(folder / "CLAUDE.local.md", "local", folder, "claude")
        return _with_main(_existing([*shared, local]))

    def _of_user(self) -> Iterator[Source]:
        paths = self.paths
        codex = paths.codex_home
        copilot = folder_named_by("COPILOT_HOME", paths.environ, "~/.copilot")
        gemini_names = ("GEMINI.md", *_usable(self.options.user.gemini_names))
        places: list[tuple[Path, Kind]] = [
            *((paths.home / name, kind) for name, kind in _MAIN_FILES.items()),
            (paths.claude_home / "CLAUDE.md", "claude"),
            *((paths.gemini_home / name, "plain") for name in gemini_names),
            (codex / _agents_file(codex, ()), "plain"),
            (copilot / "copilot-instructions.md", "plain"),
            (paths.claude_home / "rules", "claude-rule"),
            (copilot / "instructions", "copilot-rule"),
        ]
        return (Source(path, "user", paths.root, kind) for path, kind in places)

    def _of_extension(self, path: Path) -> Source:
        scope = "project" if self._is_inside(path) else "user"
        folder = Path(os.path.realpath(path.parent))
        return Source(path, scope, self.paths.root, extension_folder=folder)

    def _is_inside(self, path: Path) -> bool:
        return any(is_within(path, top) for top in self.tops)


def _top_of(folder: Path) -> Path:
    """Returns the top of the folder's repository, or else the folder.

    A repository of dotfiles does not count, or any download could import from the whole home.
    """
    home = Path(os.path.realpath(Path.home()))
    above = (f for f in (folder, *folder.parents) if not is_within(home, f))
    return next((f for f in above if os.path.lexists(f / ".git")), folder)


def _agents_file(folder: Path, fallbacks: Sequence[str]) -> str:
    """Returns the name of the one file that Codex reads in a folder. It skips an empty one."""

    def has_text(name: str) -> bool:
        try:
            return os.path.isfile(folder / name) and os.path.getsize(folder / name) > 0
        except OSError:
            return False

    return next(filter(has_text, (OVERRIDE, "AGENTS.md", *fallbacks)), "AGENTS.md")


def _usable(names: Sequence[str]) -> list[str]:
    return [name for name in names[:_MAX_NAMES] if is_local(name)]


def _existing(sources: Sequence[Source]) -> list[Source]:
    """Returns those that exist. A broken link counts, so that it is reported."""
    return [s for s in sources if os.path.lexists(s.path) and is_rules(s) == os.path.isdir(s.path)]


def _with_main(sources: list[Source]) -> list[Source]:
    has_main = sources and sources[0].path.name in (*_MAIN_FILES, OVERRIDE)
    return [replace(sources[0], is_main=True), *sources[1:]] if has_main else sources


def is_rules(source: Source) -> bool:
    return source.kind.endswith("-rule")
