"""Finds a name by its text, to make up for what a language server has not seen."""

import itertools
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass
from pathlib import Path

from agent_ls.rules.policy import Policy
from agent_ls.tools.base import Output, ToolError
from agent_ls.tools.builtin.searching.search import Found, Search
from agent_ls.util import rust_regex
from agent_ls.util.text import shared_start
from agent_ls.workspace.search.query import Query
from agent_ls.workspace.workspace import Workspace

_MAX_OPENED = 40
_MAX_FILES = 200
_NAMED_FILES = 15
_NAMED_LINES = 5
_LINES_OF_A_FILE = 200
# The kinds of file that one language server handles together.
_FAMILIES = (
    {".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", ".vue", ".svelte"},
    {".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".m", ".mm"},
    {".py", ".pyi"},
)
_NOT_CODE = {
    *("", ".md", ".mdx", ".rst", ".txt", ".html", ".log", ".csv", ".lock", ".map", ".snap"),
    *(".json", ".jsonl", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".xml", ".svg", ".ipynb"),
}


def is_code(path: Path) -> bool:
    return path.suffix not in _NOT_CODE


@dataclass(frozen=True)
class Mentions:
    """Searches the workspace for a name, for one agent. It skips what `grep_search` skips."""

    workspace: Workspace
    # Set for a call that changes no file, which then searches for each name only once.
    cache: dict[tuple[str, bool], dict[Path, list[int]]] | None = None

    async def of(
        self, name: str, policy: Policy, *, is_whole: bool = True
    ) -> dict[Path, list[int]]:
        """Returns the numbers of the first lines with the name, by file. Raises ToolError."""
        if self.cache and (name, is_whole) in self.cache:
            return self.cache[name, is_whole]
        pattern = rust_regex.escape(name)
        pattern = rf"(?:^|\W){pattern}(?:\W|$)" if is_whole else pattern
        query = Query(
            pattern, ignore_case=not is_whole, wants="lines", lines_per_file=_LINES_OF_A_FILE
        )
        found: dict[Path, list[int]] = {}

        def collect(files: Iterable[Found], hides: Callable[[Path], bool]) -> Output:
            for file in itertools.islice((f for f in files if not hides(f.path)), _MAX_FILES):
                found[file.path] = [number for number, _, _ in file.record.detail]
            return Output("")

        search = Search(self.workspace, policy, "Grep")
        await search.run([(folder, query) for folder in self.workspace.folders], collect)
        if self.cache is not None:
            self.cache[name, is_whole] = found
        return found

    async def remaining(self, name: str, policy: Policy) -> str:
        """Returns a sentence on where a name is after its rename, such as in comments."""
        try:
            found = await self.of(name, policy)
        except ToolError as error:
            return f"Search for what remains of {name}. {error}"
        where = f"remains at {self._listed(found)}" if found else "is in no searched file now"
        return f"The word {name} {where}."

    async def other_than(
        self, known: Container[tuple[Path | None, int]], name: str, policy: Policy
    ) -> str:
        """Returns a sentence on where a name is besides these lines, or nothing."""
        try:
            found = await self.of(name, policy)
        except ToolError:
            return ""
        left = {
            p: rest for p, ns in found.items() if (rest := [n for n in ns if (p, n) not in known])
        }
        return f"Other text with that word: {self._listed(left)}." if left else ""

    def _listed(self, found: dict[Path, list[int]]) -> str:
        places = [
            f"{self.workspace.show(path)}:{','.join(map(str, lines[:_NAMED_LINES]))}"
            + (",…" if len(lines) > _NAMED_LINES else "")
            for path, lines in found.items()
        ]
        if len(places) > _NAMED_FILES:
            places[_NAMED_FILES:] = ["and in more files"]
        return "; ".join(places)

    async def to_open(
        self, name: str, near: Path | None, policy: Policy, *, is_whole: bool = True
    ) -> list[Path]:
        """Returns files in `near`'s language that have the name, the nearest first.

        A language server misses those that belong to no project that it has loaded, unless they
        are open. With no `near`, the file that has the name most often stands for it.
        """
        try:
            found = await self.of(name, policy, is_whole=is_whole)
        except ToolError:
            return []
        code = (path for path in found if is_code(path))
        if not (near := near or max(code, key=lambda path: len(found[path]), default=None)):
            return []
        suffixes = next((family for family in _FAMILIES if near.suffix in family), {near.suffix})
        alike = [path for path in found if path.suffix in suffixes]
        alike.sort(key=lambda path: -shared_start(path.parts, near.parts))
        return alike[:_MAX_OPENED]
