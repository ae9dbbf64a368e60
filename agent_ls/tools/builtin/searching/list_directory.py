"""Lists the entries of one folder."""

import asyncio
import os
from dataclasses import dataclass, replace
from functools import partial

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
from agent_ls.tools.builtin.searching.left_out import BY_RULES, may_hide_in
from agent_ls.tools.builtin.searching.listing import listing
from agent_ls.util.rust_regex import printable
from agent_ls.workspace.workspace import Workspace


class ListArguments(Arguments):
    dir_path: SystemText = Field(description="Absolute, or relative to the project.")


@dataclass
class ListDirectory(BuiltinTool[ListArguments]):
    name = "list_directory"
    description = "Lists what is directly in a folder. Folders end in a slash."
    arguments = ListArguments

    workspace: Workspace
    output_chars: int

    def title(self, args: ListArguments) -> str:
        return f"List {self.workspace.name_of(args.dir_path)}"

    def access(self, args: ListArguments) -> Access:
        return Reads(self.workspace.resolve(args.dir_path), "LS")

    async def prepare(self, args: ListArguments, context: CallContext) -> Prepared:
        def run() -> Output:
            folder = self.workspace.resolve(args.dir_path)
            try:
                names = sorted(
                    f"{entry.name}/" if os.path.isdir(entry) else entry.name
                    for entry in os.scandir(folder)
                )
            except OSError as error:
                raise ToolError(f"Cannot list {args.dir_path}: {error.strerror}.") from None
            results = ((folder / name, printable(name), printable(name)) for name in names)
            output = listing(
                results,
                partial(context.policy.hides, tool="LS"),
                "The folder is empty.",
                self.output_chars,
                "Find the others with glob.",
            )
            if may_hide_in(folder, context.policy, "LS"):
                return replace(output, text=f"{output.text}\n[Left out: {BY_RULES}.]")
            return output

        return Prepared(lambda: asyncio.to_thread(run))
