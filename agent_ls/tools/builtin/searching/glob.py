"""Finds files whose names match a glob."""

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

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
from agent_ls.tools.builtin.searching.listing import listing
from agent_ls.tools.builtin.searching.search import Found, Search
from agent_ls.util.paths import native
from agent_ls.util.text import one_line
from agent_ls.workspace.search.query import Query
from agent_ls.workspace.workspace import Workspace


class GlobArguments(Arguments):
    pattern: SystemText = Field(
        description="Such as src/**/*.py. One without a slash matches at any depth."
    )
    dir_path: SystemText | None = Field(
        default=None, description="The folder to search. The whole workspace unless set."
    )
    no_ignore: bool = False


@dataclass
class Glob(BuiltinTool[GlobArguments]):
    name = "glob"
    description = "Finds files by name. Skips ignored files unless no_ignore."
    arguments = GlobArguments

    workspace: Workspace
    output_chars: int

    def title(self, args: GlobArguments) -> str:
        return f"Find {one_line(args.pattern)} in {args.dir_path or 'the project'}"

    def access(self, args: GlobArguments) -> Access:
        return Reads(
            self._split(self.workspace.resolve(args.dir_path or "."), args.pattern)[0], "Glob"
        )

    async def prepare(self, args: GlobArguments, context: CallContext) -> Prepared:
        async def run() -> Output:
            starts = [
                self._split(folder, args.pattern)
                for folder in self.workspace.to_search(args.dir_path)
            ]
            # Only the first was judged, so the others must not lead out of the workspace.
            starts[1:] = [
                s
                for s in starts[1:]
                if any(map(s[0].resolve().is_relative_to, self.workspace.other_folders))
            ]
            # Not every folder of the workspace need have the pattern's leading folders.
            starts = [start for start in dict.fromkeys(starts) if os.path.isdir(start[0])] or starts
            if not os.path.isdir(starts[0][0]):
                raise ToolError(f"There is no folder {self.workspace.show(starts[0][0])}.")
            queries = [
                (start, Query(glob=glob, no_ignore=args.no_ignore)) for start, glob in starts
            ]
            search = Search(self.workspace, context.policy, "Glob")
            return await search.run(queries, self._present)

        return Prepared(run)

    def _split(self, folder: Path, pattern: str) -> tuple[Path, str]:
        """Returns the folder where the search starts, and the rest of the pattern.

        A pattern's leading folders, which may be absolute, move the start.
        """
        if lead := re.fullmatch(r"([^*?[{]*/)(.+)", pattern):
            return self.workspace.resolve(str(folder / native(lead[1]))), f"/{lead[2]}"
        return folder, pattern

    def _present(self, files: Iterable[Found], hides: Callable[[Path], bool]) -> Output:
        results = ((file.path, file.name, file.name) for file in files)
        return listing(results, hides, "No file matches.", self.output_chars)
