"""Parses and edits JSON with comments and trailing commas."""

import json
import re
import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from agent_ls.util.encoding import decode_text
from agent_ls.util.files import read_bytes

Json = dict[str, Any]

MAX_FILE_BYTES = 5_000_000
MAX_DEPTH = 100

_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENTS = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*.*?(?:\*/|\Z))", re.DOTALL)
_TRAILING_COMMAS = re.compile(rf"{_STRING}|(,)(?=\s*[\]}}])")
_COLON = re.compile(r"\s*:\s*")
_BRACKETS = re.compile(rf"{_STRING}|([\[{{])|([\]}}])")


class JsonError(ValueError):
    """The text is not valid JSON, or not of the shape needed. The message says where."""


def read(path: Path) -> Any:
    """Returns the parsed content of a file. Raises OSError or JsonError."""
    return parse(decode_text(read_bytes(path, MAX_FILE_BYTES)).whole_text())


def parse(text: str) -> Any:
    """Returns the value, or raises JsonError. Only space and comments make an empty object."""
    strict = _to_strict(text)
    _check_depth(strict)
    try:
        return json.loads(strict, object_pairs_hook=_join_repeated_keys) if strict.strip() else {}
    except json.JSONDecodeError as error:
        # Some of the parser's messages end where it would add the position.
        cause = re.sub(r" (starting )?at$", "", error.msg)
        raise JsonError(f"line {error.lineno}, column {error.colno}: {cause}") from None
    except ValueError:
        raise JsonError("a number is too long") from None


def with_item(text: str, keys: Sequence[str], item: Any) -> str:
    """Returns the text with `item` first in the list under `keys`. Comments and spaces stay."""
    text, opening, depth, holder = _follow_keys(text, keys)
    if depth < len(keys):
        return with_value(text, keys, [item])
    if not isinstance(holder, list):
        raise JsonError(f"{'.'.join(keys)} should be a list")
    return _insert_first(text, opening, depth, textwrap.indent(json.dumps(item, indent=2), "  "))


def with_value(text: str, keys: Sequence[str], value: Any) -> str:
    """Returns the text with `value` under `keys`. Comments and spaces stay."""
    text, opening, depth, holder = _follow_keys(text, keys)
    if depth == len(keys):
        end = json.JSONDecoder().raw_decode(_to_strict(text), opening)[1]
        return text[:opening] + json.dumps(value) + text[end:]
    if not isinstance(holder, dict):
        raise JsonError(f"{'.'.join(keys[:depth]) or 'the file'} should be an object")
    for key in reversed(keys[depth:]):
        value = {key: value}
    return _insert_first(text, opening, depth, json.dumps(value, indent=2)[2:-2])


def _follow_keys(text: str, keys: Sequence[str]) -> tuple[str, int, int, Any]:
    """Follows the keys as far as they exist.

    Returns the text, with an object added if it had none, and then the offset, depth and value that
    were reached.
    """
    if not _to_strict(text).strip():
        text += "\n{\n}\n" if text.strip() else "{\n}\n"
    holder, strict = parse(text), _to_strict(text)
    opening, depth = len(strict) - len(strict.lstrip()), 0
    while depth < len(keys) and isinstance(holder, dict) and keys[depth] in holder:
        opening, holder = _offset_of_value(strict, opening, keys[depth]), holder[keys[depth]]
        depth += 1
    return text, opening, depth, holder


def _insert_first(text: str, opening: int, depth: int, entry: str) -> str:
    """Returns the text with an entry inserted just after the bracket at offset `opening`."""
    comma = "" if _to_strict(text)[opening + 1 :].lstrip()[0] in "]}" else ","
    newline = ("\r\n" if "\r\n" in text else "\n") + "  " * depth
    return text[: opening + 1] + f"\n{entry}{comma}".replace("\n", newline) + text[opening + 1 :]


def _offset_of_value(strict: str, opening: int, key: str) -> int:
    """Returns the offset of a key's value, in the object that starts at `opening`."""
    depth = 0
    for token in _BRACKETS.finditer(strict, opening):
        depth += bool(token[1]) - bool(token[2])
        colon = _COLON.match(strict, token.end())
        if depth == 1 and colon and json.loads(token[0]) == key:
            return colon.end()
        if depth == 0:
            break
    raise JsonError(f'"{key}" is under a key that appears twice')


def _to_strict(text: str) -> str:
    """Returns strict JSON, with spaces for comments and trailing commas, so offsets stay true."""
    # An editor may pass a BOM on as text.
    text = f" {text[1:]}" if text.startswith("\ufeff") else text
    return _TRAILING_COMMAS.sub(_blank, _COMMENTS.sub(_blank, text))


def _blank(match: re.Match[str]) -> str:
    """Returns spaces for a matched comment or comma, and a matched string unchanged."""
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
    """Builds an object in which the lists or objects under a repeated key are merged.

    A second "PreToolUse", pasted from some page, must not silently replace the first.
    """
    return _add_pairs({}, pairs)


def _add_pairs(joined: Json, pairs: Iterable[tuple[str, Any]]) -> Json:
    for key, value in pairs:
        earlier = joined.get(key)
        if isinstance(earlier, list) and isinstance(value, list):
            earlier.extend(value)
        elif isinstance(earlier, dict) and isinstance(value, dict):
            _add_pairs(earlier, value.items())
        else:
            joined[key] = value
    return joined
