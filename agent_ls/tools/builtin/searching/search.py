"""Runs the search program, in workspace/search/, and makes a tool's result of its records."""

import asyncio
import json
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from agent_ls.rules.policy import Policy
from agent_ls.tools.base import Output, ToolError
from agent_ls.tools.builtin.searching.left_out import LeftOut
from agent_ls.tools.builtin.searching.listing import MAX_RESULTS
from agent_ls.util import process
from agent_ls.util.rust_regex import printable
from agent_ls.util.threads import in_thread
from agent_ls.workspace.git.repositories import Repositories
from agent_ls.workspace.search.globs import name_filter
from agent_ls.workspace.search.query import Query, Record
from agent_ls.workspace.workspace import Workspace

TIMEOUT_SECONDS = 60
_MAX_OUTPUT_BYTES = 64_000_000
_MAX_PATTERN_CHARS, _MAX_GLOB_CHARS = 10_000, 2000


@dataclass(frozen=True)
class Found:
    """A file that the search program found. A rule may still hide it."""

    path: Path
    record: Record
    workspace: Workspace

    @cached_property
    def name(self) -> str:
        """The name that the model is shown. A count adds up many files that it never names."""
        return printable(self.workspace.show(self.path))


class _TooFewResults(Exception):
    """Raised if the program stopped at its limit, and rules hid too many of its results."""


@dataclass
class Search:
    """One call of `grep_search` or `glob`."""

    workspace: Workspace
    policy: Policy
    # The tool's name in rules.
    tool: str

    async def run(
        self,
        queries: Sequence[tuple[Path, Query]],
        present: Callable[[Iterable[Found], Callable[[Path], bool]], Output],
    ) -> Output:
        """Runs each query in its folder, and returns the output with a note on what was left out.

        `present` runs in a thread. It gets the files, and the test of whether a rule hides one.
        """
        for _, query in queries:
            _check(query)
        deadline, limit = time.monotonic() + TIMEOUT_SECONDS, 2 * MAX_RESULTS
        while True:
            runs = []
            for folder, query in queries:
                root = next(
                    (str(f) for f in self.workspace.folders if folder.is_relative_to(f)), ""
                )
                limited = replace(
                    query, root=root, limit=None if query.wants == "counts" else limit
                )
                finished = await _run(
                    self.workspace.root, folder, limited, deadline - time.monotonic()
                )
                runs.append((folder, query, finished))
            try:
                return await in_thread(partial(self._output, runs, present))
            except _TooFewResults:
                limit *= 20

    def _output(
        self,
        runs: Sequence[tuple[Path, Query, process.Finished]],
        present: Callable[[Iterable[Found], Callable[[Path], bool]], Output],
        is_over: threading.Event,
    ) -> Output:
        left_out = LeftOut(self.workspace, self.policy, self.tool)

        def files() -> Iterator[Found]:
            for folder, query, finished in runs:
                left_out.begin(folder, query)
                for record in _records(finished):
                    if is_over.is_set():
                        return
                    if record.kind == "limit":
                        raise _TooFewResults
                    if record.kind == "file":
                        yield Found(folder / record.name, record, self.workspace)
                    else:
                        left_out.add(folder, record)
                if isinstance(finished.exit, str):
                    left_out.stopped = _why_stopped(finished)

        return left_out.added_to(present(files(), left_out.hides))


async def files_in(folder: Path, root: Path) -> list[str]:
    """Returns the files that no ignore file excludes, relative to the folder.

    `root` is the project's. Raises ToolError if there are too many.
    """
    finished = await _run(root, folder, Query(root=str(folder)), TIMEOUT_SECONDS)
    if finished.exit:
        raise ToolError(f"The listing was stopped {_why_stopped(finished)}.")
    return await asyncio.to_thread(
        lambda: [printable(record.name) for record in _records(finished) if record.kind == "file"]
    )


def _check(query: Query) -> None:
    glob = query.glob
    if len(query.pattern or "") > _MAX_PATTERN_CHARS:
        raise ToolError(f"The pattern is over the limit of {_MAX_PATTERN_CHARS:,} characters.")
    if glob and len(glob) > _MAX_GLOB_CHARS:
        raise ToolError(f"The glob is over the limit of {_MAX_GLOB_CHARS:,} characters.")
    try:
        name_filter(glob or "*")
    except ValueError:
        raise ToolError(f"{glob} is not a valid glob.") from None


async def _run(root: Path, folder: Path, query: Query, seconds: float) -> process.Finished:
    git = Repositories(root, os.environ)
    ignore_file = await asyncio.to_thread(git.global_file, str(folder), "excludesFile")
    argument = json.dumps(asdict(replace(query, global_ignore_file=ignore_file)))
    try:
        finished = await process.run(
            [sys.executable, "-I", "-m", "agent_ls.workspace.search.program", argument],
            cwd=folder,
            # Without the settings' `env`, by which a project could load its own code here, unasked.
            env=os.environ,
            timeout=max(seconds, 0),
            keep_bytes=2 * _MAX_OUTPUT_BYTES,
            flood_bytes=_MAX_OUTPUT_BYTES,
        )
    except OSError as error:
        raise ToolError(f"The search could not start: {error.strerror or error}.") from None
    if finished.exit and not isinstance(finished.exit, str):
        reason = finished.stderr.text.strip().rpartition("\n")[2] or f"exit code {finished.exit}"
        raise ToolError(f"The search failed: {reason}")
    return finished


def _records(finished: process.Finished) -> Iterator[Record]:
    # A program that was stopped may have written half a line.
    return (Record(*json.loads(line)) for line in finished.stdout.text.split("\n")[:-1])


def _why_stopped(finished: process.Finished) -> str:
    return f"after {TIMEOUT_SECONDS} s" if finished.exit == "timeout" else "as too large"
