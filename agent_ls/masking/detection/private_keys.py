"""Finds the bodies of private keys in PEM form, however their lines are quoted or prefixed."""

import re
from collections.abc import Iterable

from agent_ls.masking.detection.randomness import looks_random

_MARKER = re.compile(r"--- ?(BEGIN|END) [A-Z0-9 ]{0,40}PRIVATE KEY(?: BLOCK)? ?----?-?")
_LINE_BREAK = re.compile(r"\r\n?|\n|(?:\\{1,4}r)?\\{1,4}n")
_BASE64 = re.compile(r"(?:[A-Za-z0-9+/=]|\\/)+")
_HEADER = re.compile(r"\b(?:Proc-Type|DEK-Info|Version|Comment): ")
# What ends a line of a string in code.
_CLOSERS = " \t\"'`,;+\\)"
_FULL_LINE = 40
_MAX_BODY = 32_000


def find_private_keys(text: str) -> list[str]:
    """Returns each key's bare lines, joined by line feeds. One of its markers is enough."""
    if "PRIVATE KEY" not in text:
        return []
    markers = list(_MARKER.finditer(text))
    bodies = []
    for index, marker in enumerate(markers):
        before = markers[index - 1] if index else None
        if marker[1] == "BEGIN":
            end = markers[index + 1].start() if index + 1 < len(markers) else len(text)
            bodies.append(_read_forward(text[marker.end() : min(end, marker.end() + _MAX_BODY)]))
        if marker[1] == "END":
            start = max(before.end() if before else 0, marker.start() - _MAX_BODY)
            lines = _read_backward(text[start : marker.start()])
            # After a whole key, this only reads the same lines again.
            if not (bodies and set(lines) <= set(bodies[-1])):
                bodies.append(lines)
    return ["\n".join(lines) for lines in bodies if lines]


def _lines(body: str) -> list[str]:
    """Returns each line's last run of base64, or "" if it ends otherwise. Skips empty lines."""
    lines = _LINE_BREAK.split(body)
    if len(lines) == 1:
        # An unquoted `echo $KEY` puts spaces for the line breaks.
        lines = body.split()
    is_diff = all(line.startswith("+") for line in lines[1:-1]) and len(lines) > 2
    found = []
    for line in lines:
        line = line.removeprefix("+") if is_diff else line
        runs = _BASE64.findall(line.strip(_CLOSERS))
        if runs and not _HEADER.search(line):
            found.append(_payload(line))
    return [line for line in found if line is not None]


def _payload(line: str) -> str | None:
    """Returns a line's part of the key, "" for other text, or None if it has only a prefix."""
    runs = _BASE64.findall(line)
    if full := [run for run in runs if len(run) >= _FULL_LINE and looks_random(run)]:
        return full[-1]
    line = line.rstrip(_CLOSERS)
    if re.search(r"\d[:-]$|^\s*\d+$", line[-20:]):
        return None
    last = _BASE64.findall(line)[-1]
    is_last_line = (len(last) % 4 == 0 and last.endswith("=")) or looks_random(last)
    is_alone = not re.search(r"[A-Za-z] +$", line[: -len(last)][-20:])
    return (
        last if line.endswith(last) and (is_last_line or (is_alone and len(last) % 4 == 0)) else ""
    )


def _read_forward(body: str) -> list[str]:
    lines = _lines(body)
    full = _full_lines(lines)
    rest = lines[len(full) : len(full) + 1]
    return [*full, *filter(None, rest)] if full else []


def _read_backward(body: str) -> list[str]:
    lines = _lines(body)[::-1]
    # The last line is short, and a PGP key has a checksum after it.
    short = next((i for i, line in enumerate(lines[:3]) if len(line) >= _FULL_LINE), 0)
    full = _full_lines(lines[short:])
    tail = lines[:short]
    return [*tail, *full][::-1] if full and all(tail) else []


def _full_lines(lines: Iterable[str]) -> list[str]:
    from itertools import takewhile

    return list(takewhile(lambda line: len(line) >= _FULL_LINE, lines))
