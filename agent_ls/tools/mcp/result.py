"""Turns an MCP tool's result into our output. What does not fit goes into files."""

import contextlib
import json
import mimetypes
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from agent_ls.models.messages import Image
from agent_ls.tools.base import Output
from agent_ls.tools.builtin.reading.text_file import MAX_FILE_BYTES
from agent_ls.tools.mcp.content import part_of
from agent_ls.util import files
from agent_ls.util.jsonc import Json
from agent_ls.util.text import clip, counted

# Under `read_file`'s smallest page, so that no line has to be read in parts.
_MAX_LINE_CHARS = 1500


def output_of(result: Json, stem: Path, limit: int, redact: Callable[[str], str]) -> Output:
    """Returns the output, with at most about `limit` characters. It is slow, so use a thread.

    The files' names start with `stem`. They are written only on delivery, so that the model
    cannot read there what a hook has withheld.
    """
    kept: dict[Path, bytes] = {}

    def keep(data: bytes, media_type: str) -> Path:
        subtype = re.fullmatch(r"\w+/([a-z0-9]{2,4})", media_type)
        suffix = f".{subtype[1]}" if subtype else mimetypes.guess_extension(media_type) or ".bin"
        path = stem.with_name(f"{stem.name}-{len(kept) + 1}{suffix}")
        kept[path] = data
        return path

    parts = [part_of(block, keep) for block in result.get("content", ())]
    texts = [part for part in parts if isinstance(part, str)]
    images = tuple(part for part in parts if isinstance(part, Image))
    structured = result.get("structuredContent")
    if structured is not None and not _repeats(structured, texts):
        label = "[As structured content:] " if texts else ""
        texts.append(label + json.dumps(structured, ensure_ascii=False))
    text = redact("\n".join(texts))
    if len(text) > limit:
        data = _in_short_lines(text).encode(errors="replace")
        how_much = (
            "All" if len(data) <= MAX_FILE_BYTES else f"The first {MAX_FILE_BYTES // 10**6} MB"
        )
        path = keep(data[:MAX_FILE_BYTES], "text/plain")
        text = f"{clip(text, limit)}\n[{how_much} of the result is in {path}]"
    return Output(
        text or (f"[{counted(len(images), 'image')}.]" if images else "[No output.]"),
        is_error=result.get("isError") is True,
        images=images,
        on_delivery=partial(_write, kept) if kept else None,
    )


def _repeats(structured: Any, texts: list[str]) -> bool:
    """Returns whether the text blocks already hold all of the structured content, as most do."""
    values = list(map(_parsed, texts))
    readings = [*values, *texts, values, texts]
    # A result that is no object comes wrapped, as in {"result": 3}.
    is_wrapped = isinstance(structured, dict) and len(structured) == 1
    return bool(texts) and (
        structured in readings or (is_wrapped and next(iter(structured.values())) in readings)
    )


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _in_short_lines(text: str) -> str:
    """Returns the text with its long lines broken, at a space or comma where there is one."""
    piece = re.compile(
        rf".{{1,{_MAX_LINE_CHARS}}}$|.{{1,{_MAX_LINE_CHARS}}}[ ,]|.{{{_MAX_LINE_CHARS}}}"
    )
    return "\n".join(
        line if len(line) <= _MAX_LINE_CHARS else "\n".join(piece.findall(line))
        for line in text.split("\n")
    )


def _write(kept: dict[Path, bytes]) -> None:
    for path, data in kept.items():
        with contextlib.suppress(OSError):  # On a full disk, the head and tail must do.
            files.make_private_folder(path.parent)
            files.append_private(path, data)
