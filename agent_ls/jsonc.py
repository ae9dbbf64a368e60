"""JSON as people save it: any Unicode encoding, comments, trailing commas."""

import json
import re
from pathlib import Path
from typing import Any

from agent_ls.files import decode, read_bytes

MAX_FILE_BYTES = 5_000_000
MAX_DEPTH = 100

_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENTS = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*.*?(?:\*/|\Z))", re.DOTALL)
_TRAILING_COMMAS = re.compile(rf"{_STRING}|(,)(?=\s*[\]}}])")
_BRACKETS = re.compile(rf"{_STRING}|([\[{{])|([\]}}])")


class JsonError(ValueError):
    """Says what is wrong, and where."""


def read(path: Path) -> Any:
    return parse(decode(read_bytes(path, MAX_FILE_BYTES))[0])


def parse(text: str) -> Any:
    """Text with nothing but space and comments is an empty object."""
    bare = _TRAILING_COMMAS.sub(_blank, _COMMENTS.sub(_blank, text))
    _check_depth(bare)
    try:
        return json.loads(bare, object_pairs_hook=_join_repeated_keys) if bare.strip() else {}
    except json.JSONDecodeError as error:
        raise JsonError(f"line {error.lineno}, column {error.colno}: {error.msg}") from None
    except ValueError:
        raise JsonError("a number is too long") from None


def _blank(match: re.Match[str]) -> str:
    """Spaces in place of a comment or comma, so that an error's position stays true."""
    skipped = match[1]
    # A comment that is never closed stays, so that it is an error and hides nothing after it.
    if not skipped or (skipped.startswith("/*") and not skipped.endswith("*/")):
        return match[0]
    return re.sub(r"[^\n]", " ", skipped)


def _check_depth(text: str) -> None:
    depth = 0
    for match in _BRACKETS.finditer(text):
        depth += bool(match[1]) - bool(match[2])
        if depth > MAX_DEPTH:
            raise JsonError(f"it is nested more than {MAX_DEPTH} levels deep")


def _join_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A second "PreToolUse", pasted from some page, must not silently replace the first."""
    joined: dict[str, Any] = {}
    for key, value in pairs:
        earlier = joined.get(key)
        if isinstance(earlier, list) and isinstance(value, list):
            earlier.extend(value)
        elif isinstance(earlier, dict) and isinstance(value, dict):
            joined[key] = _join_repeated_keys([*earlier.items(), *value.items()])
        else:
            joined[key] = value
    return joined
