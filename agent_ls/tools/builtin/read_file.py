"""Reads a page of a text file, or an image."""

import asyncio
import base64
import contextlib
import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pydantic import Field

from agent_ls.models.messages import Image
from agent_ls.protocol.content import MAX_IMAGE_BYTES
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
from agent_ls.tools.builtin import text_file
from agent_ls.tools.builtin.selection import Selection, selection_of
from agent_ls.tools.facts import FileRead
from agent_ls.util.text import clip, split_lines
from agent_ls.workspace.commands import CommandRunner
from agent_ls.workspace.masks import Masks
from agent_ls.workspace.read_tracker import ReadTracker
from agent_ls.workspace.workspace import Workspace

PAGE_LINES = 2000
_IMAGE_STARTS = {
    "image/png": rb"\x89PNG\r\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/webp": rb"(?s)RIFF....WEBP",
}


class ReadArguments(Arguments):
    file_path: SystemText = Field(description="Absolute, or relative to the project.")
    start_line: int | None = Field(
        default=None, ge=1, description="The first line to read, counted from 1."
    )
    end_line: int | None = Field(default=None, ge=1, description="The last line to read.")


@dataclass
class ReadFile(BuiltinTool[ReadArguments]):
    name = "read_file"
    description = (
        f"Reads a text file, up to {PAGE_LINES} lines at a time, or a PNG, JPEG or WebP image. "
        "The text is returned as it is, without line numbers."
    )
    arguments = ReadArguments

    workspace: Workspace
    commands: CommandRunner
    read_tracker: ReadTracker
    masks: Masks
    output_chars: int

    def title(self, args: ReadArguments) -> str:
        return f"Read {self.workspace.name_of(args.file_path)}"

    def access(self, args: ReadArguments) -> Access:
        return Reads(self.workspace.resolve(args.file_path))

    async def prepare(self, args: ReadArguments, context: CallContext) -> Prepared:
        if selection := selection_of(context.attachment):
            return Prepared(lambda: asyncio.to_thread(self._read_selection, args, selection))
        return Prepared(lambda: asyncio.to_thread(self._read, args))

    def _read_selection(self, args: ReadArguments, selection: Selection) -> Output:
        """Returns the lines as they were selected. If they differ now, nothing counts as read."""
        path, first = self.workspace.resolve(args.file_path), args.start_line or 1
        selected = selection.lines_for(path, first, args.end_line)
        if selected is None:
            return self._read(args)
        file = None
        with contextlib.suppress(ToolError):
            file = text_file.load(self.workspace, path)
        lines = split_lines(text_file.with_newline(file.text, "\n")) if file else []
        then, now = "".join(selected), "".join(lines[first - 1 : args.end_line])
        # A client may leave out the last line's ending.
        if file and now and (now in (then, f"{then}\n") or then == f"{now}\n"):
            return self._read_text(args, path, file)
        page = _page(selected, 1, None, self.output_chars)
        text, last = "".join(page), first + max(len(page), 1) - 1
        part = "the start of what" if len(page) < len(selected) else "as"
        since = "The file differs there now" if file else "The file can no longer be read"
        note = f"[Lines {first} to {last}, {part} the user selected. {since}.]"
        facts = FileRead(path, text, first, len(page), max(len(lines), last))
        return Output(f"{text}\n{note}", facts)

    def _read(self, args: ReadArguments) -> Output:
        path = self.workspace.resolve(args.file_path)
        data = text_file.read_data(path)
        for mime_type, start in _IMAGE_STARTS.items():
            if data and re.match(start, data):
                return _image(path, mime_type, data)
        file = text_file.as_text(self.workspace, path, data)
        if file is None:
            raise ToolError(f"There is no file {args.file_path}. Find it with glob.")
        return self._read_text(args, path, file)

    def _read_text(self, args: ReadArguments, path: Path, file: text_file.TextFile) -> Output:
        lines, first = split_lines(text_file.with_newline(file.text, "\n")), args.start_line or 1
        page = _page(lines, first, args.end_line, self.output_chars)
        is_whole = page == lines[first - 1 : first - 1 + len(page)]
        # A line that was clipped does not count as read.
        shown = range(first - 1, first - 1 + len(page)) if is_whole else range(0)
        mark_read = partial(self.read_tracker.mark_read, path, file.text, shown, len(lines))
        text, last = "".join(page), first + len(page) - 1
        notes = []
        if not lines:
            notes.append("[The file is empty.]")
        if len(page) < len(lines):
            notes.append(
                f"[Lines {first} to {last} of {len(lines)}. Set start_line to read others.]"
            )
        if file.is_garbled:
            notes.append("[The file is not valid UTF-8, so it is shown as Latin-1.]")
        facts = FileRead(path, text, first, len(page), len(lines))
        return Output(
            "\n".join(part for part in (text, *notes) if part), facts, on_delivery=mark_read
        )


def _image(path: Path, mime_type: str, data: bytes) -> Output:
    if len(data) > MAX_IMAGE_BYTES:
        raise ToolError(f"{path} is over {MAX_IMAGE_BYTES // 1_000_000} MB. Scale it down first.")
    image = Image(mime_type=mime_type, data=base64.b64encode(data).decode())
    return Output(f"The image {path.name}, of {len(data):,} bytes.", images=(image,))


def _page(lines: list[str], first: int, last: int | None, limit: int) -> list[str]:
    """Returns the wanted lines that fit in `limit` characters. A longer first line is clipped."""
    wanted = lines[first - 1 : last][:PAGE_LINES]
    if lines and not wanted:
        raise ToolError(f"That range holds no line. The file has {len(lines)} lines.")
    page: list[str] = []
    room = limit
    for line in wanted:
        room -= len(line)
        if room < 0 and page:
            break
        page.append(clip(line, limit))
    return page
