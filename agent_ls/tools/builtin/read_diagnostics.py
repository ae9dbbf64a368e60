"""The editor's errors and warnings: on request, and those that an edit has caused."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from pydantic import Field

from agent_ls.protocol.content import Problem
from agent_ls.rules.access import Access, Reads
from agent_ls.tools.base import Arguments, BuiltinTool, CallContext, Output, Prepared, SystemText
from agent_ls.tools.builtin.listing import listing
from agent_ls.util.system import is_within, path_of_uri
from agent_ls.util.text import one_line
from agent_ls.workspace.workspace import Workspace

_MAX_NEW_ERRORS = 10


class DiagnosticArguments(Arguments):
    file_path: SystemText | None = Field(
        default=None, description="Only this file's. Else all that the editor has."
    )


@dataclass
class ReadDiagnostics(BuiltinTool[DiagnosticArguments]):
    name = "read_diagnostics"
    description = "Returns the errors and warnings that the user's editor shows."
    arguments = DiagnosticArguments

    workspace: Workspace
    output_chars: int

    def title(self, args: DiagnosticArguments) -> str:
        return f"Check the problems in {args.file_path or 'the project'}"

    def access(self, args: DiagnosticArguments) -> Access:
        return Reads(self.workspace.resolve(args.file_path or "."))

    async def prepare(self, args: DiagnosticArguments, context: CallContext) -> Prepared:
        async def run() -> Output:
            workspace, starts = self.workspace, self.workspace.to_search(args.file_path)
            problems = await workspace.view.diagnostics(starts[0] if starts[0].is_file() else None)
            results = (
                r
                for r in _results(workspace, problems or ())
                if any(is_within(r[0], start) for start in starts)
            )
            hides = partial(context.policy.hides, tool="Read")
            empty_text = (
                "The editor did not answer."
                if problems is None
                else "The editor reports no problems."
            )
            return await asyncio.to_thread(listing, results, hides, empty_text, self.output_chars)

        return Prepared(run)


async def with_new_errors(
    workspace: Workspace, path: Path, write: Callable[[], Awaitable[Output]]
) -> Output:
    """Runs a write, and adds to its output the errors that the editor reports only afterwards."""
    view = workspace.view
    before = await view.diagnostics(path) if view.has_diagnostics and path.exists() else []
    output = await write()
    if not view.has_diagnostics or before is None:
        return output
    try:
        after = await view.diagnostics(path, is_after_edit=True) or []
    except asyncio.CancelledError:  # The file is written, and the result must say so.
        if task := asyncio.current_task():
            task.cancel()
        return output
    # Compared by message, since the edit moves the lines of the old ones.
    old, new = Counter(problem.message for problem in before), []
    for problem in (problem for problem in after if problem.severity == "error"):
        old[problem.message] -= 1
        if old[problem.message] < 0:
            new.append(problem)
    lines = [line for _, _, line in _results(workspace, new[:_MAX_NEW_ERRORS])]
    if not lines:
        return output
    return replace(output, text="\n".join([output.text, "The editor reports new errors:", *lines]))


def _results(workspace: Workspace, problems: Iterable[Problem]) -> Iterator[tuple[Path, str, str]]:
    for problem in (problem for problem in problems if problem.uri.startswith("file:")):
        path = path_of_uri(problem.uri)
        name = workspace.show(path)
        yield (
            path,
            name,
            f"{name}:{problem.line}: {problem.severity}: {one_line(problem.message, 400)}",
        )
