"""Finds the bodies of private keys in PEM form, however their lines are quoted or prefixed."""

import re
from collections.abc import Iterable, Iterator

from agent_ls.masking.detection.randomness import looks_random

_MARKER = re.compile(r"-{4,5} ?(BEGIN|END) [A-Z0-9 ]{0,40}PRIVATE KEY(?: BLOCK)? ?-{4,5}")
_LINE_BREAK = re.compile(r"\r\n?|\n|(?:\\{1,4}r)?\\{1,4}n")
_RUN = re.compile(r"(?:[A-Za-z0-9+/=]|\\/)+")
_FULL_LINE = 40
# A header, or a line with only quotes or a prefix, such as grep's `file:12:` or a line number.
_FILLER = re.compile(r"\b(?:Proc-Type|DEK-Info|Version|Comment): |^[\W_]*$|[:-]\s*$|^\s*\d+\s+$")
# What can follow a line of the key, in a string in code.
_CLOSING = re.compile(r"""[\\"'`]\W*|\s*+\\?""")
# After a marker in code that looks for one, as in `startswith("-----BEGIN ...-----")`.
_MENTION = re.compile(r"""["'`](?:\)| in )""")
_MAX_BODY = 32_000


def find_private_keys(text: str) -> list[str]:
    """Returns each key's bare lines, joined by line feeds. One of its markers is enough."""
    if "PRIVATE KEY" not in text:
        return []
    bodies: list[str] = []
    # The texts between the markers, and between each two of those, BEGIN or END.
    parts = _MARKER.split(text)
    for index in range(1, len(parts), 2):
        if parts[index] == "BEGIN":
            bodies.append("\n".join(_after_begin(parts[index + 1][:_MAX_BODY])))
            continue
        body = "\n".join(_before_end(parts[index - 1][-_MAX_BODY:]))
        # Unless the key's middle is cut, these lines include those that its BEGIN gave.
        if bodies and bodies[-1] in body:
            bodies.pop()
        if not bodies or body not in bodies[-1]:
            bodies.append(body)
    spellings = (spelling for body in bodies for spelling in (body, body.replace("\\/", "/")))
    return [body for body in dict.fromkeys(spellings) if looks_random(body)]


def _after_begin(text: str) -> list[str]:
    if _MENTION.match(text):
        return []
    lines: list[str] = []
    for line in _key_lines(_split(text)):
        is_short = len(line) < _FULL_LINE
        # A PGP key has a checksum after its last line.
        if lines and len(lines[-1]) < _FULL_LINE and not line.startswith("="):
            break
        # A word after a key that was cut is no part of it.
        if is_short and (not lines or re.fullmatch("[A-Z]?[a-z]+", line)):
            break
        lines.append(line)
    return lines


def _before_end(text: str) -> list[str]:
    lines: list[str] = []
    for line in _key_lines(reversed(_split(text))):
        is_last = not lines or (len(lines) == 1 and lines[0].startswith("="))
        if len(line) < _FULL_LINE and not is_last:
            break
        lines.append(line)
    return lines[::-1] if any(len(line) >= _FULL_LINE or line[-1] == "=" for line in lines) else []


def _split(text: str) -> list[str]:
    first, *rest = _LINE_BREAK.split(text)
    # An unquoted `echo $KEY` puts spaces for the line breaks.
    return [first, *rest] if rest else first.split()


def _key_lines(lines: Iterable[str]) -> Iterator[str]:
    """Yields each line's base64, up to the first line that is something else."""
    for line in lines:
        runs = [run for run in _RUN.finditer(line) if run[0] != "+"]
        full = [run for run in runs if len(run[0]) >= _FULL_LINE and not _is_path(run)]
        if not full and (not runs or _FILLER.search(line)):
            continue
        run = (full or runs)[-1]
        length = len(run[0].replace("\\/", "/"))
        # Whole lines have an even length, so a further `+` is a diff's.
        bare = run[0].removeprefix("+") if length % 2 else run[0]
        is_alone = _CLOSING.fullmatch(line, run.end()) and not _follows_word(run)
        if not (full or looks_random(bare) or (is_alone and length >= 2)):
            return
        yield bare


def _is_path(run: re.Match[str]) -> bool:
    return bool(re.match(r"[.:_-]\w", run.string[run.end() : run.end() + 2]))


def _follows_word(run: re.Match[str]) -> bool:
    return bool(re.search(r"[A-Za-z=] ?[\"'(]?$", run.string[: run.start()][-3:]))
