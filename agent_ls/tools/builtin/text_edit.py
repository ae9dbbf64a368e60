"""Finds the text that `replace` was given, and puts the new text in its place."""

import re
from collections.abc import Callable
from difflib import SequenceMatcher

from agent_ls.tools.base import ToolError
from agent_ls.tools.builtin.text_file import newline_of, with_newline
from agent_ls.util.text import clip, split_lines

# The CR of a CRLF belongs to the match, so that an edit never leaves half a line ending.
_NEWLINE = r"(?:\r\n|(?<!\r)\n)"
_MAX_FUZZY_CHARS = 2000
_MIN_LIKENESS = 60


def replace_text(
    text: str, old: str, new: str, everywhere: bool, is_masked: Callable[[str], bool]
) -> tuple[str, int]:
    """Returns the new text, and how many occurrences changed. Raises ToolError.

    Line endings need not match. Nor need trailing spaces, if there is no exact match.
    """
    old = with_newline(old, "\n")
    if old == with_newline(new, "\n"):
        raise ToolError("old_string and new_string are the same, so there is nothing to change.")
    lines = old.split("\n")
    exact = _NEWLINE.join(map(re.escape, lines))
    trimmed = [line.rstrip(" \t") for line in lines[:-1]] + lines[-1:]
    loose = rf"[ \t]*+{_NEWLINE}".join(map(re.escape, trimmed))
    pattern = re.compile(exact if re.search(exact, text) else loose)
    first = pattern.search(text)
    if not first:
        raise ToolError(f"old_string is not in the file. {_nearest(text, old, is_masked)}")
    if not everywhere and (second := pattern.search(text, first.start() + 1)):
        if pattern.match(text, first.start() + 1) and second.end() == first.end():
            second = pattern.search(text, first.end())  # The same place, less some space.
        if second:
            numbers = " and ".join(str(_line_at(text, m.start())) for m in (first, second))
            raise ToolError(
                f"old_string occurs more than once, first at lines {numbers}. Nothing was changed. "
                "Add the lines around it, or set allow_multiple."
            )
    usual = newline_of(text)
    return pattern.subn(lambda match: rewritten(match[0], old, new, usual), text)


def rewritten(matched: str, old: str, new: str, usual_newline: str | None) -> str:
    """Returns the text that replaces `matched`, which is `old` as the file has it.

    Lines that the edit does not change keep their bytes.
    """
    newline = newline_of(matched) or usual_newline
    if matched == with_newline(old, newline):
        return with_newline(new, newline)
    own, before, after = (split_lines(t) for t in (matched, old, with_newline(new, "\n")))
    pieces = []
    for kind, start, end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        written = with_newline(
            "".join(after[new_start:new_end]), newline_of("".join(own[start:end])) or newline
        )
        pieces.append("".join(own[start:end]) if kind == "equal" else written)
    return "".join(pieces)


def _nearest(text: str, wanted: str, is_masked: Callable[[str], bool]) -> str:
    """Returns a hint that quotes the passage most like `wanted`, unless it may be masked."""
    from rapidfuzz import fuzz

    alignment = fuzz.partial_ratio_alignment(
        wanted[:_MAX_FUZZY_CHARS], text, score_cutoff=_MIN_LIKENESS
    )
    if not alignment:
        return "Read the file again."
    start = text.rfind("\n", 0, alignment.dest_start + 1) + 1
    end = text.find("\n", max(alignment.dest_end - 1, start))
    passage = with_newline(text[start:end] if end >= 0 else text[start:], "\n").rstrip("\r")
    if any(map(is_masked, passage.split("\n"))):
        return (
            f"The nearest text is at line {_line_at(text, start)}, where a hook may be masking "
            "values from you. Read it, and match only text that is not masked."
        )
    return f"The nearest text, from line {_line_at(text, start)}:\n{clip(passage, 4000)}"


def _line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1
