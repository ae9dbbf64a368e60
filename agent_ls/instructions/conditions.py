"""Reads when a rule applies from its front matter.

Cursor writes `globs: *.ts, *.tsx`, which is not YAML, and Claude Code accepts the like. So the few
keys that matter are read line by line, and no front matter is an error.
"""

import re

from agent_ls.instructions.globs import parse_globs
from agent_ls.instructions.instruction import Condition, Kind
from agent_ls.settings.definitions import front_matter

_GLOB_KEYS: dict[Kind, str] = {
    "claude-rule": "paths",
    "cursor-rule": "globs",
    "copilot-rule": "applyTo",
}
_KEY = re.compile(r"""["']?([A-Za-z_][\w-]*)["']?[ \t]*:(.*)""")
_COMMENT = re.compile(r"(?:^|\s)#.*")
_BLOCK_SCALAR = re.compile(r"\A[|>][+-]?\n")
# Up to a comma that is not in braces.
_ITEM = re.compile(r"(?:\{(?:[^{}\n]|\{[^{}\n]*\})*\}|[^,\n])+")


def split_fields(text: str) -> tuple[dict[str, str], str]:
    """Returns the front matter's values as they are written, and the rest of the text."""
    head, body = front_matter.split(text)
    fields: dict[str, list[str]] = {}
    value: list[str] | None = None
    lines = [line for line in (head or "").split("\n") if line.strip()[:1] not in ("", "#")]
    indent = len(lines[0]) - len(lines[0].lstrip()) if lines else 0
    for line in lines:
        if key := _KEY.match(line[indent:]):
            value = fields[key[1]] = [key[2].strip()]
        elif value is None:  # It is prose between two horizontal rules.
            return {}, text.strip()
        else:
            value.append(line.strip())
    if not fields and (head or "").strip():  # Those were headings, and not comments.
        return {}, text.strip()
    return {key: "\n".join(parts).strip() for key, parts in fields.items()}, body


def condition_of(fields: dict[str, str], kind: Kind) -> Condition | None:
    """Returns when the file applies, or None for always. Raises ValueError for bad globs."""
    if kind not in _GLOB_KEYS:
        return None
    is_cursors = kind == "cursor-rule"
    if is_cursors and [word.lower() for word in _items(fields.get("alwaysApply", ""))] == ["true"]:
        return None
    written = _items(fields.get(_GLOB_KEYS[kind], ""))
    if "**" in written and not any(glob.startswith("!") for glob in written):
        return None
    if written:
        return Condition(globs=parse_globs(written, is_anchored=is_cursors))
    if kind == "claude-rule":
        return None
    description = _BLOCK_SCALAR.sub("", fields.get("description", "")).strip("\"'")
    return Condition(description=" ".join(description.split()))


def _items(value: str) -> tuple[str, ...]:
    """Returns the items of a list in either of YAML's styles, or of a text with commas."""
    lines = _BLOCK_SCALAR.sub("", value).split("\n")
    text = "\n".join(_COMMENT.sub("", line).removeprefix("- ") for line in lines).strip()
    if text.startswith("[") and text.endswith("]"):
        text = text[1:-1]
    items = (item.strip().strip("\"'").strip() for item in _ITEM.findall(text))
    return tuple(item for item in items if item not in ("", "-", "null", "~"))
