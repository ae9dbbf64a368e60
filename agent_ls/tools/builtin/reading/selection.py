"""Keeps the lines that the user selected, since the file can change while the prompt waits."""

import contextlib
import os
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pydantic import Field

from agent_ls.protocol.content import Attachment, Block, FileBlock
from agent_ls.tools.base import ToolError
from agent_ls.tools.builtin.reading import text_file
from agent_ls.tools.builtin.reading.text_stream import open_file, text_stream
from agent_ls.util.system import path_of_uri
from agent_ls.util.text import split_lines
from agent_ls.util.threads import in_thread
from agent_ls.workspace.workspace import Workspace


class _KeptBlock(FileBlock):
    """A selection as it was when its prompt was accepted. What it adds is never sent or stored."""

    kept_lines: str = Field(exclude=True)
    real_path: str = Field(exclude=True)


@dataclass(frozen=True)
class Selection:
    """Whole lines of a file, as the user selected them."""

    path: Path
    # Where the path led then, if that is known.
    real_path: str | None
    # Counted from 1.
    first: int
    last: int
    text: str

    def lines_for(self, path: Path, first: int, last: int | None) -> list[str] | None:
        """Returns the selected lines that a read asks for, or None if a hook turned it elsewhere.

        Raises ToolError if a link on the path has changed, since the guards judged another file.
        """
        if path != self.path or last is None or not self.first <= first <= last <= self.last:
            return None
        if self.real_path not in (None, os.path.realpath(path)):
            raise ToolError(f"{path} no longer leads to the file in which the lines were selected.")
        lines = split_lines(text_file.with_newline(self.text, "\n"))
        return lines[first - self.first : last - self.first + 1]


def selection_of(block: Attachment | None) -> Selection | None:
    """Returns the lines that were kept with an attachment, by its client or `keep_selections`."""
    if not (isinstance(block, FileBlock) and block.range):
        return None
    text, real_path = block.selected_lines, None
    if isinstance(block, _KeptBlock):
        text, real_path = block.kept_lines, block.real_path
    if text is None:
        return None
    path, lines = Path(os.path.normpath(path_of_uri(block.uri))), block.range.lines
    return Selection(path, real_path, lines["start_line"], lines["end_line"], text)


async def keep_selections(content: Sequence[Block], workspace: Workspace) -> list[Block]:
    """Returns a prompt whose selections hold their lines. Only `read_file` gives those out."""
    return [
        await in_thread(partial(_kept, block, workspace))
        if isinstance(block, FileBlock) and block.range
        else block
        for block in content
    ]


def lines_now(
    workspace: Workspace, path: Path, first: int, last: int, stop: threading.Event
) -> tuple[str | None, int]:
    """Returns these lines of a file, or None if they cannot be read, and how many it has."""
    with contextlib.suppress(ToolError), open_file(path) as file:
        if stream := text_stream(workspace, path, file, first, stop):
            pieces, missing, room = [], last - first + 1, text_file.MAX_FILE_BYTES
            for chunk in stream.from_line(first):
                *lines, rest = chunk.split("\n", missing)
                missing, room = missing - len(lines), room - len(chunk)
                pieces.append(chunk if missing else chunk[: len(chunk) - len(rest)])
                if not missing or room < 0:
                    break
            return text_file.with_newline("".join(pieces), "\n"), stream.line_count
    return None, 0


def _kept(block: FileBlock, workspace: Workspace, stop: threading.Event) -> FileBlock:
    """Returns the block as it is if there are no such lines. The read then says why."""
    path, text = path_of_uri(block.uri), block.selected_lines
    with contextlib.suppress(ValueError):
        if text is None and block.range:
            lines = block.range.lines
            text, _ = lines_now(workspace, path, lines["start_line"], lines["end_line"], stop)
        if text:
            return _KeptBlock(**dict(block), kept_lines=text, real_path=os.path.realpath(path))
    return block
