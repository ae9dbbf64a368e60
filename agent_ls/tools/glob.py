import asyncio
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from agent_ls.rules.access import Access, Reads
from agent_ls.text import one_line
from agent_ls.tools import search
from agent_ls.tools.base import Arguments, BuiltinTool, CallSite, Output, Prepared, SystemText
from agent_ls.tools.found import listing, name_filter


class GlobArguments(Arguments):
    pattern: SystemText
    """Such as src/**/*.py. One without a slash matches at any depth."""
    dir_path: SystemText | None = None
    """The folder to search. The project unless set."""


class Glob(BuiltinTool[GlobArguments]):
    name = "glob"
    description = "Finds files by name. Skips ignored files."
    arguments = GlobArguments

    def title(self, args: GlobArguments) -> str:
        return f"Find {one_line(args.pattern)} in {args.dir_path or 'the project'}"

    def access(self, args: GlobArguments) -> Access:
        return Reads(self._split(args)[0], "Glob")

    async def prepare(self, args: GlobArguments, site: CallSite) -> Prepared:
        async def run() -> Output:
            folder, pattern = self._split(args)
            results = self._results(
                folder, await search.list_files(self.workspace, folder), pattern
            )
            return await asyncio.to_thread(
                listing, results, partial(site.policy.hides, tool="Glob"), "No file matches."
            )

        return Prepared(run)

    def _split(self, args: GlobArguments) -> tuple[Path, str]:
        """A pattern's leading folders, which may be absolute, say where the search starts."""
        folder = self.workspace.resolve(args.dir_path or ".")
        if lead := re.fullmatch(r"([^*?[{]*/)(.+)", args.pattern):
            return self.workspace.resolve(str(folder / lead[1])), f"/{lead[2]}"
        return folder, args.pattern

    def _results(
        self, folder: Path, names: list[str], pattern: str
    ) -> Iterator[tuple[Path, str, str]]:
        for name in filter(name_filter(pattern), sorted(names)):
            shown = self.workspace.show(folder / name)
            yield folder / name, shown, shown
