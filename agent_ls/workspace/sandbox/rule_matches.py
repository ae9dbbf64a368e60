"""Finds the files and folders that path rules cover, since a mount needs a path and no pattern."""

import math
import os
import re
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from agent_ls.rules.rule import Rule
from agent_ls.util.stamps import Stamp, is_settled, stamp_of
from agent_ls.util.system import is_within
from agent_ls.workspace.sandbox.backend import SandboxError

MAX_SECONDS = 60
# A rule that matches all of these in a folder covers the whole folder.
_ANY_CHILDREN = ("\x01", "z.z", "0/0")
# Python's public root certificates. `Read(*.pem)` is meant for keys, and would break pip.
_PUBLIC = f"{os.sep}certifi{os.sep}cacert.pem"
# `Read(./dist/**)` is not about the installed packages' own `dist`, which every build loads.
_IN_PACKAGES = re.compile(r"[/\\](node_modules|site-packages)[/\\]")


@dataclass(slots=True)
class _Listing:
    # The folder's stamp when it was listed. None if it must be listed again.
    stamp: Stamp | None
    folders: list[str] = field(default_factory=list)
    matches: list[tuple[str, Rule]] = field(default_factory=list)


class RuleMatches:
    """Finds the matches for one chat, and lists a folder again only if it changed. It blocks."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._rules: Sequence[Rule] = ()
        self._tests: list[tuple[Rule, Callable[[str], bool]]] = []
        self._tests_in_packages: list[tuple[Rule, Callable[[str], bool]]] = []
        self._root = ""
        self._listings: dict[str, _Listing] = {}

    def find(self, rules: Sequence[Rule], folders: Sequence[Path]) -> dict[Path, Rule]:
        """Returns the real path of each match. Raises SandboxError if the search takes too long."""
        with self._lock:
            if rules != self._rules:
                self._rules, self._listings = rules, {}
                self._tests = [(r, r.path_test(folders[0], anywhere=True)) for r in rules]
                self._tests_in_packages = [test for test in self._tests if not test[0].is_widened]
                self._root = str(folders[0])
            listings: dict[str, _Listing] = {}
            found = [
                match
                for start, depth in _starts(rules, folders).items()
                for match in self._search(str(start), depth, listings)
            ]
            self._listings = listings
        real = {Path(os.path.realpath(path)): rule for path, rule in found}
        return {
            path: rule for path, rule in real.items() if os.path.isfile(path) or os.path.isdir(path)
        }

    def _search(
        self, start: str, depth: float, listings: dict[str, _Listing]
    ) -> Iterator[tuple[str, Rule]]:
        """Yields the matches down to a depth. At depth 0, only the folder's own files count."""
        if depth and (rule := self._covering(start)):
            yield start, rule
            return
        waiting, deadline = [(start, depth)], time.monotonic() + MAX_SECONDS
        while waiting:
            if time.monotonic() > deadline:
                self._listings |= listings
                raise SandboxError(
                    f"Searching {start} for what the deny rules cover takes over {MAX_SECONDS} s. "
                    "Start each rule at a folder, as in Read(./config/*.pem)."
                )
            folder, left = waiting.pop()
            listing = listings[folder] = listings.get(folder) or self._listing(folder)
            if listing.matches:
                # Above the workspace, a rule such as Read(bin/) must not take the system's folders.
                yield from (m for m in listing.matches if depth or not os.path.isdir(m[0]))
            if listing.folders and left > 1:
                waiting += [(inner, left - 1) for inner in listing.folders]

    def _listing(self, folder: str) -> _Listing:
        try:
            stamp = stamp_of(os.stat(folder))
            if (known := self._listings.get(folder)) and known.stamp == stamp:
                return known
            listing = _Listing(stamp if is_settled(stamp) else None)
            with os.scandir(folder) as entries:
                for entry in entries:
                    self._add(entry, listing)
        except OSError:
            # A command could open a folder again that an earlier one has closed to this search.
            is_ours = os.path.isdir(folder) and os.stat(folder).st_uid == os.geteuid()
            return _Listing(None, matches=[(folder, self._rules[0])] if is_ours else [])
        return listing

    def _add(self, entry: os.DirEntry[str], listing: _Listing) -> None:
        path = entry.path
        if entry.is_dir():
            rule = self._covering(path)
        else:
            rule = next((rule for rule, matches in self._tests_for(path) if matches(path)), None)
        if rule and not path.endswith(_PUBLIC):
            listing.matches.append((path, rule))
        elif entry.is_dir(follow_symlinks=False) and not path.endswith(f".git{os.sep}objects"):
            listing.folders.append(path)

    def _covering(self, folder: str) -> Rule | None:
        """Returns a rule that covers all that the folder could hold."""
        for rule, matches in self._tests_for(folder):
            if all(matches(os.path.join(folder, child)) for child in _ANY_CHILDREN):
                return rule
        return None

    def _tests_for(self, path: str) -> list[tuple[Rule, Callable[[str], bool]]]:
        is_in_package = _IN_PACKAGES.search(path, len(self._root))
        return self._tests_in_packages if is_in_package else self._tests


def _starts(rules: Sequence[Rule], folders: Sequence[Path]) -> dict[Path, float]:
    """Returns where to search, and how deep.

    A rule for any depth from the workspace or above is not followed over the whole disk: only
    through the workspace, and into the files of the home folder and of the folders above.
    """
    starts: dict[Path, float] = {}

    def add(folder: Path, depth: float) -> None:
        starts[folder] = max(depth, starts.get(folder, 0))

    for rule in rules:
        start, depth = rule.start_folders(folders[0])[-1], rule.depth(folders[0])
        if depth < math.inf or not any(is_within(folder, start) for folder in folders):
            add(start, depth)
            continue
        for folder in folders:
            add(folder, depth)
        for above in (Path.home(), *(parent for folder in folders for parent in folder.parents)):
            add(above, 0)
    return starts
