"""Reads a page of a text file, or an image."""

import base64
import re
import threading
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO, Self

from pydantic import Field, field_validator, model_validator

from agent_ls.masking.masks import Masks
from agent_ls.models.line_numbers import line_numbers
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
from agent_ls.tools.builtin.reading.binary_files import HEAD_BYTES, binary_file_error
from agent_ls.tools.builtin.reading.pages import PAGE_LINES, Page, page_of
from agent_ls.tools.builtin.reading.selection import Selection, lines_now, selection_of
from agent_ls.tools.builtin.reading.similar_files import NoSuchFile, no_such_file
from agent_ls.tools.builtin.reading.text_stream import TextStream, open_file, text_stream
from agent_ls.tools.facts import FileRead
from agent_ls.util.text import counted
from agent_ls.util.threads import in_thread
from agent_ls.workspace.read_tracker import ReadTracker
from agent_ls.workspace.workspace import Workspace

_IMAGE_STARTS = {
    "image/png": rb"\x89PNG\r\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/webp": rb"(?s)RIFF....WEBP",
}
_MARKS_NOTE = "[In an edit, each base64 mark stands for its data. Copy it as it is.]"


class ReadArguments(Arguments):
    file_path: SystemText = Field(description="Absolute, or relative to the project.")
    start_line: int | None = Field(
        default=None,
        description="The first line to read, counted from 1. -50 reads the last 50 lines.",
    )
    end_line: int | None = Field(default=None, description="The last line to read.")
    part: int = Field(default=1, ge=1, description="For a line that came back in parts.")

    @field_validator("start_line")
    @classmethod
    def _zero_is_the_start(cls, line: int | None) -> int | None:
        return line or None

    @field_validator("end_line")
    @classmethod
    def _minus_one_is_the_end(cls, line: int | None) -> int | None:
        return None if line == -1 else line

    @model_validator(mode="after")
    def _count_from_one_end(self) -> Self:
        if self.end_line is not None and self.end_line * (self.start_line or 1) <= 0:
            raise ValueError("start_line and end_line must both be positive or both negative")
        return self


@dataclass
class ReadFile(BuiltinTool[ReadArguments]):
    name = "read_file"
    description = (
        f"Reads a text file of any size, up to {PAGE_LINES} lines at a time, or a PNG, JPEG or "
        "WebP image. The number and tab before each line are not in the file: omit them in edits."
    )
    arguments = ReadArguments

    workspace: Workspace
    read_tracker: ReadTracker
    masks: Masks
    output_chars: int

    def title(self, args: ReadArguments) -> str:
        return f"Read {self.workspace.name_of(args.file_path)}"

    def access(self, args: ReadArguments) -> Access:
        return Reads(self.workspace.resolve(args.file_path))

    async def prepare(self, args: ReadArguments, context: CallContext) -> Prepared:
        path, selection = self.workspace.resolve(args.file_path), selection_of(context.attachment)

        async def run() -> Output:
            try:
                if selection:
                    return await in_thread(partial(self._read_selection, args, path, selection))
                return await in_thread(partial(self._read, args, path))
            except NoSuchFile:
                raise await no_such_file(
                    path, "Find it with glob.", self.workspace, context.policy
                ) from None

        return Prepared(run)

    def _read_selection(
        self, args: ReadArguments, path: Path, selection: Selection, stop: threading.Event
    ) -> Output:
        """Returns the lines as they were selected.

        If they differ now, nothing counts as read, and they get no numbers.
        """
        first = args.start_line or 1
        selected = selection.lines_for(path, first, args.end_line)
        if selected is None:
            return self._read(args, path, stop)
        then = "".join(selected)
        now, line_count = lines_now(self.workspace, path, first, args.end_line or first, stop)
        # A client may leave out the last line's ending.
        if now and (now in (then, f"{then}\n") or then == f"{now}\n"):
            return self._read(args, path, stop)
        page = page_of(path, [then], first, None, 1, self.output_chars)
        self._note_excerpts(path, page)
        last = page.last_line if page.rows else first
        kept_part = _kept_part(page, first + len(selected) - 1)
        part = "the start of what" if kept_part else "as"
        since = "The file can no longer be read" if now is None else "The file differs there now"
        note = f"[Lines {first} to {last}, {part} the user selected. {since}.]"
        facts = FileRead(path, page.text, first, len(page.rows), max(line_count, last))
        return Output(f"{page.text}\n{note}", facts, kept_part=kept_part)

    def _read(self, args: ReadArguments, path: Path, stop: threading.Event) -> Output:
        start = args.start_line or 1
        with open_file(path) as file:
            if file and (image := _image(path, file)):
                return image
            stream = text_stream(self.workspace, path, file, start if start > 0 else None, stop)
            if stream is None:
                raise NoSuchFile
            first, last = _range(start, args.end_line, stream.line_count)
            page = page_of(path, stream.from_line(first), first, last, args.part, self.output_chars)
        if "\x00" in page.text:
            raise binary_file_error(path)
        self._note_excerpts(path, page)
        total = max(stream.line_count, page.last_line if page.rows else 0)
        return Output(
            "\n".join(filter(None, (page.text, *_notes(stream, page, total)))),
            FileRead(path, page.text, first, len(page.rows), total),
            kept_part=_kept_part(page, min(last or total, total)),
            line_numbers=line_numbers(row.number for row in page.rows),
            on_delivery=partial(self._mark_read, stream, page) if page.rows else None,
        )

    def _note_excerpts(self, path: Path, page: Page) -> None:
        for row in page.rows:
            if row.is_excerpt:
                self.masks.lines.note_excerpt(path, row.number, row.text)

    def _mark_read(self, stream: TextStream, page: Page) -> None:
        for row in page.rows:
            self.read_tracker.mark_numbered(row.number, row.text)
        if stream.fingerprint:
            shown = page.rows[0].start, page.rows[-1].end
            self.read_tracker.mark_read(stream.path, stream.fingerprint, shown, stream.line_count)


def _range(start: int, end: int | None, line_count: int) -> tuple[int, int | None]:
    """Returns the first and last line, counted from the start. Raises ToolError if none is."""
    first = start if start > 0 else max(1, line_count + 1 + start)
    last = line_count + 1 + end if end and end < 0 else end
    if line_count and (first > line_count or (last is not None and last < first)):
        raise ToolError(f"That range holds no line. The file has {counted(line_count, 'line')}.")
    return first, last


def _kept_part(page: Page, last_wanted: int) -> str | None:
    """Returns in words what a page has, if that is less than was asked for."""
    if page.parts > 1:
        return f"one of the {page.parts:,} parts of line {page.rows[0].number:,}"
    if page.rows and page.last_line < last_wanted:
        return f"lines {page.rows[0].number:,} to {page.last_line:,} of {last_wanted:,}"
    return None


def _notes(stream: TextStream, page: Page, total: int) -> list[str]:
    """Returns what the model must know about a page, above all how to get the rest."""
    if not page.rows:
        return ["[The file is empty.]"]
    notes, row, last = [], page.rows[0], page.last_line
    if page.parts > 1:
        more = "" if row.ends_line else f" Go on with start_line={row.number}, part={row.part + 1}."
        notes.append(
            f"[Line {row.number} is long, so this is part {row.part} of {page.parts}.{more}]"
        )
    if row.number > 1 or last < total:
        of = total if stream.is_count_exact else f"more than {total}"
        notes.append(f"[Lines {row.number} to {last} of {of}. Set start_line to read others.]")
    if any(row.has_left_out for row in page.rows):
        notes.append(_MARKS_NOTE)
    if stream.is_garbled:
        notes.append("[The file is not valid UTF-8, so it is shown as Latin-1.]")
    return notes


def _image(path: Path, file: BinaryIO) -> Output | None:
    """Returns the file as an image, or None if it is none that a model takes."""
    head = file.read(HEAD_BYTES)
    mime_type = next((kind for kind, start in _IMAGE_STARTS.items() if re.match(start, head)), None)
    if not mime_type:
        return None
    data = head + file.read(MAX_IMAGE_BYTES)
    if len(data) > MAX_IMAGE_BYTES:
        raise ToolError(f"{path} is over {MAX_IMAGE_BYTES // 1_000_000} MB. Scale it down first.")
    image = Image(mime_type=mime_type, data=base64.b64encode(data).decode())
    return Output(f"The image {path.name}, of {len(data):,} bytes.", images=(image,))
