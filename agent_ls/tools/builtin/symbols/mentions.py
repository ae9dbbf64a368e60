"""Finds a name by its text, to make up for what a language server has not seen."""

import asyncio
import contextlib
import re
from dataclasses import dataclass
from pathlib import Path

from agent_ls.rules.policy import Policy
from agent_ls.tools.base import ToolError
from agent_ls.tools.builtin import search
from agent_ls.util.text import shared_start
from agent_ls.workspace.commands import CommandRunner
from agent_ls.workspace.workspace import Workspace

_MAX_OPENED = 40
_MAX_FILES = 500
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


@dataclass(frozen=True)
class Mentions:
    """Searches the workspace for a name, for one agent. It skips what `grep_search` skips."""

    workspace: Workspace
    commands: CommandRunner

    async def of(
        self, name: str, policy: Policy, *, is_whole: bool = True
    ) -> dict[Path, list[int]]:
        """Returns the numbers of the lines with the name, by file. A failed search finds none."""
        pattern = re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", name)
        pattern = rf"(^|\W){pattern}(\W|$)" if is_whole else pattern
        found: dict[Path, list[int]] = {}
        for start in self.workspace.folders:
            with contextlib.suppress(ToolError):
                folder, output = await search.find_lines(
                    self.workspace, self.commands, start, pattern, not is_whole, needs_all=False
                )
                for file, line in re.findall(r"(?m)^(?:\./)?([^\0\n]+)\0(\d+):", output):
                    found.setdefault(folder / file, []).append(int(line))

        def visible() -> dict[Path, list[int]]:
            paths = sorted(found)[:_MAX_FILES]
            return {path: found[path] for path in paths if not policy.hides(path, "Grep")}

        return await asyncio.to_thread(visible)

    async def to_open(
        self, name: str, near: Path | None, policy: Policy, *, is_whole: bool = True
    ) -> list[Path]:
        """Returns files in `near`'s language that have the name, the nearest first.

        A language server misses those that belong to no project that it has loaded, unless they
        are open. With no `near`, the file that has the name most often stands for it.
        """
        found = await self.of(name, policy, is_whole=is_whole)
        code = (path for path in found if path.suffix not in _NOT_CODE)
        if not (near := near or max(code, key=lambda path: len(found[path]), default=None)):
            return []
        suffixes = next((family for family in _FAMILIES if near.suffix in family), {near.suffix})
        alike = [path for path in found if path.suffix in suffixes]
        alike.sort(key=lambda path: -shared_start(list(path.parts), list(near.parts)))
        return alike[:_MAX_OPENED]
