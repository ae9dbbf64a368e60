"""Searches the text of files with a regular expression."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated

from pydantic import Field

from agent_ls.rules.access import Access, Reads
from agent_ls.tools.base import (
    Arguments,
    BuiltinTool,
    CallContext,
    Output,
    Prepared,
    SystemText,
    ToolError,
)
from agent_ls.tools.builtin.reading.similar_files import no_such_file
from agent_ls.tools.builtin.searching.listing import MAX_RESULTS, listing
from agent_ls.tools.builtin.searching.search import Found, Search
from agent_ls.util.text import counted, one_line
from agent_ls.workspace.search.query import Query
from agent_ls.workspace.workspace import Workspace

_NO_MATCH = "No line matches."
_LineCount = Annotated[int, Field(ge=0, le=100)]


# The names are Gemini CLI's, except for `ignore_case` and `count`.
class GrepArguments(Arguments):
    pattern: SystemText = Field(description="A ripgrep regex that matches within one line.")
    dir_path: SystemText | None = Field(
        default=None, description="The folder or file to search. The whole workspace unless set."
    )
    include_pattern: SystemText | None = Field(
        default=None, description="A glob that the files must match, such as *.{ts,tsx} or !*.md."
    )
    ignore_case: bool = False
    context: _LineCount = Field(default=0, description="Lines to show around each match.")
    before: _LineCount | None = None
    after: _LineCount | None = None
    names_only: bool = Field(default=False, description="List only the files.")
    count: bool = Field(default=False, description="Count each file's matching lines.")
    no_ignore: bool = False


@dataclass
class GrepSearch(BuiltinTool[GrepArguments]):
    name = "grep_search"
    description = (
        "Searches the text of files, and returns FILE:LINE:TEXT. "
        "Skips ignored files unless no_ignore."
    )
    arguments = GrepArguments

    workspace: Workspace
    output_chars: int

    def title(self, args: GrepArguments) -> str:
        return f"Search for {one_line(args.pattern)} in {args.dir_path or 'the project'}"

    def access(self, args: GrepArguments) -> Access:
        return Reads(self.workspace.resolve(args.dir_path or "."), "Grep")

    async def prepare(self, args: GrepArguments, context: CallContext) -> Prepared:
        query = Query(
            args.pattern,
            args.ignore_case,
            wants="counts" if args.count else "names" if args.names_only else "lines",
            before=args.context if args.before is None else args.before,
            after=args.context if args.after is None else args.after,
            glob=args.include_pattern,
            no_ignore=args.no_ignore,
            lines_per_file=MAX_RESULTS + 1,
        )

        async def run() -> Output:
            if args.dir_path and not os.path.lexists(path := self.workspace.resolve(args.dir_path)):
                advice = "Nor is there such a folder."
                advice += " Put wildcards in include_pattern." if "*" in args.dir_path else ""
                raise await no_such_file(path, advice, self.workspace, context.policy)
            queries = [
                self._at(target, query) for target in self.workspace.to_search(args.dir_path)
            ]
            search = Search(self.workspace, context.policy, "Grep")
            return await search.run(queries, partial(self._present, query, context.may_be_masked))

        return Prepared(run)

    def _at(self, target: Path, query: Query) -> tuple[Path, Query]:
        """Returns the folder in which to search for that file or folder, and the query for it."""
        if os.path.isfile(target):
            target, query = target.parent, replace(query, file=target.name)
        elif not os.path.isdir(target):
            raise ToolError(f"There is no file or folder {self.workspace.show(target)}.")
        is_root = target == self.workspace.root
        return target, replace(query, prefix="" if is_root else f"{self.workspace.show(target)}/")

    def _present(
        self, query: Query, is_uniform: bool, files: Iterable[Found], hides: Callable[[Path], bool]
    ) -> Output:
        if query.wants == "counts":
            return self._counts(files, hides)
        if query.wants == "names":
            names = ((file.path, file.name, file.name) for file in files)
            return listing(names, hides, _NO_MATCH, self.output_chars)
        matches = (
            (file.path, file.name, text)
            for file in files
            for text in _matches(file, query, is_uniform)
        )
        advice = "Narrow the search, or use count."
        output = listing(matches, hides, _NO_MATCH, self.output_chars, advice)
        return replace(output, text=output.text.removeprefix("--\n"))

    def _counts(self, files: Iterable[Found], hides: Callable[[Path], bool]) -> Output:
        """Lists the files with the most matches first, and adds up those that do not fit too."""
        judged = [(file, hides(file.path)) for file in files]
        ranked = sorted((file for file, _ in judged), key=lambda file: -file.record.detail)
        results = ((file.path, file.name, f"{file.name}:{file.record.detail}") for file in ranked)
        output = listing(results, hides, _NO_MATCH, self.output_chars)
        counts = [file.record.detail for file, is_hidden in judged if not is_hidden]
        if len(counts) < 2:
            return output
        total = f"[{counted(sum(counts), 'line')} in {counted(len(counts), 'file')}.]"
        return replace(output, text=f"{output.text}\n{total}")


def _matches(file: Found, query: Query, is_uniform: bool) -> Iterator[str]:
    """Yields each matching line with its context. `--` starts a new run of lines, as in grep.

    A line of context is LINE-TEXT, since the file's name on each would double the tokens.
    With `is_uniform` it looks like a match, which is the form that a masking hook knows.
    """
    lines: list[str] = []
    previous = last_match = 0
    for number, is_match, text in file.record.detail:
        if last_match and (is_match or number > last_match + query.after):
            yield "\n".join(lines)
            lines, last_match = [], 0
        if (query.before or query.after) and (not previous or number > previous + 1):
            # Without its file's name, a first line of context would seem to be the last file's.
            lines.append("--" if previous or is_match or is_uniform else f"-- {file.name}")
        lines.append(
            f"{file.name}:{number}:{text}" if is_match or is_uniform else f"{number}-{text}"
        )
        previous, last_match = number, number if is_match else last_match
    yield "\n".join(lines)
