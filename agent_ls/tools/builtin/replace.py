"""Replaces a piece of text in a file."""

import asyncio
from dataclasses import dataclass

from pydantic import Field

from agent_ls.rules.access import Access, Edits
from agent_ls.tools.base import Arguments, BuiltinTool, CallContext, Prepared, SystemText, ToolError
from agent_ls.tools.builtin import text_file
from agent_ls.tools.builtin.file_writer import FileWriter
from agent_ls.tools.builtin.text_edit import replace_text
from agent_ls.workspace.commands import CommandRunner
from agent_ls.workspace.masks import Masks
from agent_ls.workspace.read_tracker import ReadTracker
from agent_ls.workspace.workspace import Workspace


class ReplaceArguments(Arguments):
    file_path: SystemText = Field(description="Absolute, or relative to the project.")
    old_string: str = Field(
        min_length=1,
        description="The exact text to change, with enough around it to occur only once.",
    )
    new_string: str = Field(description="The text to put in its place.")
    allow_multiple: bool = Field(default=False, description="Change every occurrence.")
    instruction: str | None = Field(
        default=None, description="What the edit is for, in a few words."
    )


@dataclass
class Replace(BuiltinTool[ReplaceArguments]):
    name = "replace"
    description = "Changes a piece of text in a file, and leaves every other byte as it is."
    arguments = ReplaceArguments

    workspace: Workspace
    commands: CommandRunner
    writer: FileWriter
    read_tracker: ReadTracker
    masks: Masks

    def title(self, args: ReplaceArguments) -> str:
        return f"Edit {self.workspace.name_of(args.file_path)}"

    def access(self, args: ReplaceArguments) -> Access:
        return Edits(self.workspace.resolve(args.file_path))

    async def prepare(self, args: ReplaceArguments, context: CallContext) -> Prepared:
        return await asyncio.to_thread(self._prepare, args)

    def _prepare(self, args: ReplaceArguments) -> Prepared:
        path = self.workspace.resolve(args.file_path)
        name = self.workspace.show(path)
        old = text_file.load(self.workspace, path)
        if old is None:
            raise ToolError(f"There is no file {name}. Create it with write_file.")
        masks, is_known = self.masks, self.read_tracker.knows(path, old.text)

        def is_masked(line: str) -> bool:
            # Of a file that it has not read, we cannot tell what the hooks would have masked.
            return masks.hides(line) or (masks.are_in_use and not is_known)

        text, count = replace_text(
            old.text,
            args.old_string,
            args.new_string,
            args.allow_multiple,
            is_masked,
        )
        report = f"Edited {name}" + (f" in {count} places." if count > 1 else ".")
        return self.writer.prepare(path, old, text, report)
