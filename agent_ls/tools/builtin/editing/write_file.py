"""Creates a file, or replaces all of one that the model has read."""

import asyncio
from dataclasses import dataclass
from pathlib import Path

from pydantic import Field

from agent_ls.masking.masks import Masks
from agent_ls.rules.access import Access, Edits
from agent_ls.tools.base import Arguments, BuiltinTool, CallContext, Prepared, SystemText, ToolError
from agent_ls.tools.builtin.editing import pasted_numbers
from agent_ls.tools.builtin.editing.file_writer import FileWriter
from agent_ls.tools.builtin.editing.text_edit import rewritten
from agent_ls.tools.builtin.reading import text_file
from agent_ls.tools.builtin.reading.embedded_data import EditableText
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
            unseen = self.read_tracker.first_unseen(path, old.text)
            cure = f"Read the rest, from line {unseen}." if unseen else "Read all of it."
            raise ToolError(f"{name} has text that you have not seen. Nothing was written. {cure}")
        content = self._with_data(path, old.text if old else "", args.content)
        if old and (line := self.masks.first_lost(old.text, content, path)):
            raise ToolError(
                f"The content lacks the real value in the masked line {line} of {name}, or its "
                "placeholder. Nothing was written. Use replace to remove it, or to edit around it."
            )
        text = content
        if old:
            text = rewritten(old.text, text_file.with_newline(old.text, "\n"), text, None)
        report = f"{'Wrote' if old else 'Created'} {name}."
        if old and old.text == text != content:
            report = (
                f"{name} is unchanged: it keeps its own line endings. A command can convert them."
            )
        return self.writer.prepare(path, old, text, report)

    def _with_data(self, path: Path, old: str, content: str) -> str:
        """Returns the content with the base64 that its marks stand for. Raises ToolError."""
        pasted_numbers.refuse_in_new_text("content", content, path, old, self.read_tracker)
        editable = EditableText(path, old)
        content = editable.with_stand_ins(content)
        if mark := editable.first_lost(content):
            raise ToolError(
                f"This would destroy the data that a read shows as {mark}. Nothing was written. "
                "Keep that mark where the data belongs, or remove it with replace first."
            )
        return editable.with_data(content)
