"""Which of the workspace's files are tracked, apart from what the ignore files say."""

import functools
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from agent_ls.rules.rule import Rule
from agent_ls.util.system import comparable, is_within

_CACHE_FOLDERS = {
    *("node_modules", "bower_components", ".pnpm-store", ".next", ".nuxt", ".svelte-kit", ".turbo"),
    *("__pycache__", ".venv", ".tox", ".nox", ".mypy_cache", ".pytest_cache", ".ruff_cache"),
    *(".hypothesis", ".parcel-cache", ".cache", ".gradle", ".dart_tool", ".terraform"),
    *(".hg", ".svn", ".jj"),
}
# A folder that holds one of these is a cache or a virtual environment, whatever its name.
CACHE_MARKERS = {"CACHEDIR.TAG", "pyvenv.cfg"}
# These include Vim's swap files, and our own files on their way to being renamed.
_CACHE_FILE = re.compile(r".*\.pyc|\.DS_Store|\.coverage|\..*\.sw[a-p]|\.agent-ls-\w+\.tmp")
_IN_GIT = re.compile(r"/\.git(/.*)")


def is_cache(name: str, *, is_folder: bool) -> bool:
    return name in _CACHE_FOLDERS if is_folder else bool(_CACHE_FILE.fullmatch(name))


@dataclass(frozen=True)
class Scope:
    """The folders to track, and the exceptions to what is left out of them.

    Its methods take a path as text, which is quick enough for a whole tree.
    """

    # The first is the project's root.
    folders: tuple[Path, ...]
    # The `Edit` rules that deny or ask.
    rules: tuple[Rule, ...]
    # Settings and hook scripts, as files and folders.
    protected: tuple[Path, ...]
    # Our own data, in case it is inside the workspace.
    own_data: tuple[Path, ...]

    def keeps(self, path: str) -> bool:
        """Returns whether a file is tracked although it is ignored, or is in a cache."""
        if in_git := _IN_GIT.search(comparable(path)):
            return bool(re.fullmatch(r"/config|/commondir|/hooks(/.*(?<!\.sample))?", in_git[1]))
        return (
            os.path.basename(path).startswith(".env")
            or self._is_protected(path)
            or any(matches(path) for matches in self._rule_tests)
        )

    def leads_on(self, folder: str) -> bool:
        """Returns whether an ignored folder or a cache may hold a file that `keeps` accepts."""
        name, path = os.path.basename(folder), Path(folder)
        if in_git := _IN_GIT.search(f"{comparable(folder)}/"):
            return in_git[1] == "/" or in_git[1].startswith("/hooks/")
        if any(is_within(named, path) for named in (*self.protected, *self._rule_folders)):
            return True
        # `Edit(src/**)` is not about src/__pycache__.
        if name in _CACHE_FOLDERS and not any(name in (rule.pattern or "") for rule in self.rules):
            return False
        return (
            self._is_protected(folder)
            or any(is_within(path, named) for named in self._rule_folders)
            or any(matches(os.path.join(folder, "_")) for matches in self._rule_tests)
            or (
                self._has_rule_for_any_depth and not any((path / m).exists() for m in CACHE_MARKERS)
            )
        )

    def _is_protected(self, path: str) -> bool:
        return f"{comparable(path)}/".startswith(self._protected_starts)

    @functools.cached_property
    def _protected_starts(self) -> tuple[str, ...]:
        return tuple(f"{comparable(path)}/" for path in self.protected)

    @functools.cached_property
    def _rule_tests(self) -> list[Callable[[str], bool]]:
        """A test for each rule that names files. One for the whole project names none."""
        root = self.folders[0]
        tests = (rule.path_test(root, anywhere=True) for rule in self.rules)
        return [matches for matches in tests if not matches(str(root / "_"))]

    @functools.cached_property
    def _has_rule_for_any_depth(self) -> bool:
        """Whether a rule names files in whatever folder they are, as `Edit(*.pem)` does."""
        patterns = (rule.pattern or "" for rule in self.rules)
        return any(re.fullmatch(r"(\.?/+)?\*\*/.+|[^/]+/?", p) and p.strip("*/") for p in patterns)

    @functools.cached_property
    def _rule_folders(self) -> set[Path]:
        """The folders inside the workspace at which a rule's pattern starts."""
        starts = {start for rule in self.rules for start in rule.start_folders(self.folders[0])}
        return {start for start in starts if not any(is_within(f, start) for f in self.folders)}
