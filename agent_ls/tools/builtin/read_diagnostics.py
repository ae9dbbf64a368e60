"""The editor's errors and warnings: on request, and those that an edit has caused."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from pydantic import Field

from agent_ls.protocol.content import Problem, ProblemsBlock
from agent_ls.rules.access import Access, Reads
from agent_ls.tools.base import (
    Arguments,
    BuiltinTool,
    CallContext,
    Output,
    Prepared,
    SystemText,
    unless_cancelled,
)
from agent_ls.tools.builtin.searching.listing import listing
from agent_ls.util.system import is_within, path_of_uri
from agent_ls.util.text import one_line
from agent_ls.workspace.workspace import Workspace

_MAX_NEW_ERRORS = 10
_CANNOT_TELL = "The editor did not answer, or does not check this. Run the compiler or a linter."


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
        place = self.workspace.name_of(args.file_path) if args.file_path else "the project"
        return f"Check the problems in {place}"

    def access(self, args: DiagnosticArguments) -> Access:
        return Reads(self.workspace.resolve(args.file_path or "."))

    async def prepare(self, args: DiagnosticArguments, context: CallContext) -> Prepared:
        return Prepared(partial(self._read, args, context))

    async def _read(self, args: DiagnosticArguments, context: CallContext) -> Output:
        workspace, starts = self.workspace, self.workspace.to_search(args.file_path)
        block, policy = context.attachment, context.policy
        if isinstance(block, ProblemsBlock) and block.chosen is not None:
            problems, empty_text = block.chosen, "None of the chosen problems can be shown."
        else:
            problems = await workspace.view.diagnostics(starts[0] if starts[0].is_file() else None)
            empty_text = "The editor reports no problems."
        if problems is None:
            problems, empty_text = [], _CANNOT_TELL
        results = (
            r
            for r in _results(workspace, problems)
            if any(is_within(r[0], start) for start in starts)
        )

        def hides(path: Path) -> bool:
            # The user may have answered an ask rule's question about this very file.
            return not (context.user_said_yes and path == starts[0]) and policy.hides(path, "Read")

        return await asyncio.to_thread(listing, results, hides, empty_text, self.output_chars)


async def with_new_errors(
    workspace: Workspace, path: Path, write: Callable[[], Awaitable[Output]]
) -> Output:
    """Runs a write, and adds to its output the errors that the editor reports only afterwards."""
    view = workspace.view
    before = await view.diagnostics(path) if view.has_diagnostics and path.exists() else []
    output = await write()
    if not view.has_diagnostics or before is None:
        return output
    after = await unless_cancelled(view.diagnostics(path, is_after_edit=True)) or []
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
