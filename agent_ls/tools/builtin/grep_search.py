"""Searches the text of files with a regular expression."""

import asyncio
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pydantic import Field

from agent_ls.rules.access import Access, Reads
from agent_ls.tools.base import Arguments, BuiltinTool, CallContext, Output, Prepared, SystemText
from agent_ls.tools.builtin import search
from agent_ls.tools.builtin.listing import listing, name_filter
from agent_ls.util.text import one_line
from agent_ls.workspace.commands import CommandRunner
from agent_ls.workspace.workspace import Workspace


class GrepArguments(Arguments):
    pattern: SystemText = Field(description="A regular expression that matches within one line.")
    dir_path: SystemText | None = Field(
        default=None, description="The folder or file to search. The whole workspace unless set."
    )
    include_pattern: SystemText | None = Field(
        default=None, description="A glob that the files must match, such as *.{ts,tsx}."
    )
    ignore_case: bool = False


@dataclass
class GrepSearch(BuiltinTool[GrepArguments]):
    name = "grep_search"
    description = "Searches the text of files, and returns FILE:LINE:TEXT. Skips ignored files."
    arguments = GrepArguments

    workspace: Workspace
    commands: CommandRunner
    output_chars: int

    def title(self, args: GrepArguments) -> str:
        return f"Search for {one_line(args.pattern)} in {args.dir_path or 'the project'}"

    def access(self, args: GrepArguments) -> Access:
        return Reads(self.workspace.resolve(args.dir_path or "."), "Grep")

    async def prepare(self, args: GrepArguments, context: CallContext) -> Prepared:
        async def run() -> Output:
            searches = [
                await search.find_lines(
                    self.workspace,
                    self.commands,
                    target,
                    args.pattern,
                    args.ignore_case,
                    needs_all=bool(args.include_pattern),
                )
                for target in self.workspace.to_search(args.dir_path)
            ]
            results = (
                result
                for folder, output in searches
                for result in self._results(folder, output, args.include_pattern)
            )
            return await asyncio.to_thread(
                listing,
                results,
                partial(context.policy.hides, tool="Grep"),
                "No line matches.",
                self.output_chars,
            )

        return Prepared(run)

    def _results(
        self, folder: Path, output: str, include: str | None
    ) -> Iterator[tuple[Path, str, str]]:
        is_included = name_filter(include or "*")
        lines = re.findall(r"(?m)^(?:\./)?([^\0\n]+)\0(\d+:[^\n]*)", output)
        for name, line in sorted(lines, key=lambda match: match[0]):
            shown = self.workspace.show(folder / name)
            if is_included(name) or is_included(shown):
                yield folder / name, shown, f"{shown}:{line.rstrip()}"
