"""Creates a file, or replaces all of one that the model has read."""

import asyncio
from dataclasses import dataclass

from pydantic import Field

from agent_ls.rules.access import Access, Edits
from agent_ls.tools.base import Arguments, BuiltinTool, CallContext, Prepared, SystemText, ToolError
from agent_ls.tools.builtin import text_file
from agent_ls.tools.builtin.file_writer import FileWriter
from agent_ls.tools.builtin.text_edit import rewritten
from agent_ls.workspace.masks import Masks
from agent_ls.workspace.read_tracker import ReadTracker
from agent_ls.workspace.workspace import Workspace


class WriteArguments(Arguments):
    file_path: SystemText = Field(description="Absolute, or relative to the project.")
    content: str = Field(description="The whole file.")


@dataclass
class WriteFile(BuiltinTool[WriteArguments]):
    name = "write_file"
    description = (
        "Creates a file and its folders, or replaces all of a file that you have read. "
        "To change part of a file, use replace."
    )
    arguments = WriteArguments

    workspace: Workspace
    writer: FileWriter
    read_tracker: ReadTracker
    masks: Masks

    def title(self, args: WriteArguments) -> str:
        return f"Write {self.workspace.name_of(args.file_path)}"

    def access(self, args: WriteArguments) -> Access:
        return Edits(self.workspace.resolve(args.file_path))

    async def prepare(self, args: WriteArguments, context: CallContext) -> Prepared:
        if args.file_path.endswith("/"):
            raise ToolError("That names a folder. Write a file in it, and the folder is created.")
        return await asyncio.to_thread(self._prepare, args)

    def _prepare(self, args: WriteArguments) -> Prepared:
        path = self.workspace.resolve(args.file_path)
        name = self.workspace.show(path)
        old = text_file.load(self.workspace, path)
        if old and old.text and not self.read_tracker.knows(path, old.text):
            raise ToolError(
                f"{name} has text that you have not seen. Nothing was written. Read all of it."
            )
        if old and (line := self.masks.first_lost(old.text, args.content)):
            raise ToolError(
                f"A hook masked line {line} of {name} from you, and this would overwrite "
                "its real value. Nothing was written. Use replace, on text that is not masked."
            )
        text = args.content
        if old:
            text = rewritten(old.text, text_file.with_newline(old.text, "\n"), text, None)
        report = f"{'Wrote' if old else 'Created'} {name}."
        if old and old.text == text != args.content:
            report = (
                f"{name} is unchanged: it keeps its own line endings. A command can convert them."
            )
        return self.writer.prepare(path, old, text, report)
