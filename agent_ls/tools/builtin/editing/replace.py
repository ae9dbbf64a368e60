"""Replaces a piece of text in a file."""

import asyncio
from dataclasses import dataclass
from pathlib import Path

from pydantic import Field

from agent_ls.masking.masks import Masks
from agent_ls.rules.access import Access, Edits
from agent_ls.tools.base import Arguments, BuiltinTool, CallContext, Prepared, SystemText, ToolError
from agent_ls.tools.builtin.editing import pasted_numbers
from agent_ls.tools.builtin.editing.file_writer import FileWriter
from agent_ls.tools.builtin.editing.text_edit import replace_text
from agent_ls.tools.builtin.reading import text_file
from agent_ls.tools.builtin.reading.embedded_data import EditableText
from agent_ls.tools.builtin.reading.similar_files import NoSuchFile, no_such_file
from agent_ls.workspace.read_tracker import ReadTracker
from agent_ls.workspace.workspace import Workspace

# Shorter text can occur in base64 by chance.
_MIN_DATA_CHARS = 20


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
    writer: FileWriter
    read_tracker: ReadTracker
    masks: Masks

    def title(self, args: ReplaceArguments) -> str:
        return f"Edit {self.workspace.name_of(args.file_path)}"

    def access(self, args: ReplaceArguments) -> Access:
        return Edits(self.workspace.resolve(args.file_path))

    async def prepare(self, args: ReplaceArguments, context: CallContext) -> Prepared:
        path = self.workspace.resolve(args.file_path)
        try:
            return await asyncio.to_thread(self._prepare, args, path)
        except NoSuchFile:
            raise await no_such_file(
                path, "Create it with write_file.", self.workspace, context.policy
            ) from None

    def _prepare(self, args: ReplaceArguments, path: Path) -> Prepared:
        old = text_file.load(self.workspace, path)
        if old is None:
            raise NoSuchFile
        text, count = self._replaced(args, path, old.text)
        tracker = self.read_tracker
        pasted_numbers.refuse_in_new_text("new_string", args.new_string, path, old.text, tracker)
        name = self.workspace.show(path)
        # A value that old_string has whole is removed on purpose.
        if self.masks.has_any and (
            line := self.masks.first_lost_value(old.text, text + f"\n{args.old_string}" * count)
        ):
            raise ToolError(
                f"old_string also matches inside a masked value, on line {line} of {name}. "
                "Nothing was changed. Add the text around it."
            )
        report = f"Edited {name}" + (f" in {count} places." if count > 1 else ".")
        return self.writer.prepare(path, old, text, report)

    def _replaced(self, args: ReplaceArguments, path: Path, text: str) -> tuple[str, int]:
        """Returns the new text and a count of places. Base64 is matched only by its mark."""
        masks, editable = self.masks.lines, EditableText(path, text)
        # Of a file that it has not read, we cannot tell what the hooks would have masked.
        may_all_be_masked = masks.are_in_use and (
            not self.read_tracker.knows(path, text) or masks.masked_excerpt(path) is not None
        )

        def is_masked(line: str) -> bool:
            return may_all_be_masked or masks.hides(line)

        old, new = map(editable.with_stand_ins, (args.old_string, args.new_string))
        # The model can know the data itself, from a search or because it wrote it.
        spells_out_data = len(old) >= _MIN_DATA_CHARS and old not in editable.text and old in text
        try:
            changed, count = replace_text(
                text if spells_out_data else editable.text, old, new, args.allow_multiple, is_masked
            )
        except ToolError as error:
            pasted_numbers.refuse_in_old_string(args.old_string, text)
            raise ToolError(editable.with_marks(str(error))) from None
        changed = editable.with_data(changed)
        if "\0" in changed and "\0" not in args.new_string:
            raise ToolError("That would change the file's base64 data too. Match more text.")
        return changed, count
