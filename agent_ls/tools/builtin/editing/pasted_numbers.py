"""Notices when the model has copied the line numbers of a read into an edit.

They are refused and never stripped, since the guards have judged the text as it was given.
"""

import re
from pathlib import Path

from agent_ls.tools.base import ToolError
from agent_ls.workspace.read_tracker import ReadTracker

_NUMBERED = re.compile(r"^ *+(\d{1,12})\t(.*)", re.M)
_TABLES = (".tsv", ".tab", ".csv", ".dat")
_PLAIN = ("", ".txt", ".log", ".out")
_CURE = "Leave out the number and the tab before each line"


def refuse_in_old_string(old: str, text: str) -> None:
    """Raises ToolError if numbers are why `old`, which the text lacks, was not found."""
    if any(match[0].strip() not in text for match in list(_NUMBERED.finditer(old))[:5]):
        bare = (match[2].strip() for match in _NUMBERED.finditer(old))
        if (longest := max(bare, key=len)) and longest in text:
            raise ToolError(f"old_string has read_file's line numbers. {_CURE}.")


def refuse_in_new_text(argument: str, new: str, path: Path, old: str, seen: ReadTracker) -> None:
    """Raises ToolError if text that is to be written into `old` has numbers that are not meant."""
    if not _NUMBERED.search(new):
        return
    own = {match[0].strip() for match in _NUMBERED.finditer(old if "\t" in old else "")}
    numbered = [(int(m[1]), m[2]) for m in _NUMBERED.finditer(new) if m[0].strip() not in own]
    if not numbered:
        return
    numbers = [number for number, _ in numbered]
    # The file itself tells after a restart too, when the model still has its earlier reads.
    lines = old.split("\n", min(max(numbers), len(old)))
    copied = sum(
        seen.was_numbered(number, line)
        or (0 < number <= len(lines) and line.strip() == lines[number - 1].strip() != "")
        for number, line in numbered
    )
    may_be_table = own or path.suffix.lower() in (_TABLES if old else _TABLES + _PLAIN)
    is_all_numbered = len(numbered) == sum(bool(line.strip()) for line in new.split("\n"))
    if copied * 3 >= len(numbered) or (
        is_all_numbered and numbers == sorted(numbers) and not may_be_table
    ):
        raise ToolError(
            f"{argument} has read_file's line numbers, which are not part of a file. Nothing was "
            f"written. {_CURE}. If the file really is to have them, write it with a command."
        )
