"""Tells whether a file that the editor has just opened has unsaved edits, which LSP does not say.

Most opened files are clean, and an editor may read one in another way than we do. So only a
difference that no way of reading explains counts as an edit.
"""

import re
from pathlib import Path

from agent_ls.util import files

_NON_ASCII = re.compile(r"[^\x00-\x7f]")


def has_edits(path: Path, text: str, opened_ns: int, max_bytes: int) -> bool:
    """Returns whether the text clearly differed from the file when it was opened. It blocks."""
    try:
        data = files.read_bytes(path, max_bytes)
        if path.stat().st_ctime_ns > opened_ns:
            return False
    except FileNotFoundError:
        return bool(text.strip())
    except (OSError, ValueError):
        return False
    saved, encoding = files.decode(data)
    # A binary file, or UTF-16 without its byte-order mark.
    if "\0" in saved:
        return False
    # Latin-1 is only how we read bytes that are not Unicode.
    is_read_alike = encoding.name != "latin-1" and _has_most_characters(text, saved)
    ours, theirs = plain_text(saved).split("\n"), plain_text(text).split("\n")
    return len(ours) != len(theirs) or any(
        one != other and (is_read_alike or one.isascii())
        for one, other in zip(ours, theirs, strict=True)
    )


def _has_most_characters(text: str, saved: str) -> bool:
    """Returns whether the text has most of the file's characters that depend on the encoding."""
    special = set(_NON_ASCII.findall(saved))
    return len(special & set(text)) * 2 >= len(special)


def plain_text(text: str) -> str:
    """Returns the text without what editors even out: line endings, a final newline and a BOM."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n")
