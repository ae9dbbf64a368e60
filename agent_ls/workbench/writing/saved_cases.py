"""Adds a case to a file of cases."""

import json
from pathlib import Path

from agent_ls.util import files, jsonc
from agent_ls.util.encoding import edit_text
from agent_ls.util.json_values import items, section
from agent_ls.util.jsonc import Json
from agent_ls.workbench.checking.outline import Outline


def save_case(path: Path, case: Json, root: Path) -> int:
    """Adds the case, or gives the same one that is there its verdict. Returns its line, from 1.

    It blocks, and raises OSError or JsonError.
    """
    case, line = case | _with_relative_paths(case.get("input"), root), 1

    def change(text: str) -> str:
        nonlocal line
        text, index = _with_case(text, case)
        line = Outline.of(text, is_toml=False).line_of(("cases", index))
        return text

    saved = files.read_bytes(path, jsonc.MAX_FILE_BYTES) if path.exists() else b""
    changed = edit_text(saved, change)
    if len(changed) > jsonc.MAX_FILE_BYTES:
        raise jsonc.JsonError("the file would be too large")
    files.write_bytes(path, changed)
    return line


def _with_case(text: str, case: Json) -> tuple[str, int]:
    """Returns the text with the case in it, and the case's index."""
    known = items(section(jsonc.parse(text)).get("cases"))
    for index, other in enumerate(known):
        if isinstance(other, dict) and _event_of(other) == _event_of(case):
            key_path = ("cases", index, "expect", "verdict")
            node = Outline.of(text, is_toml=False).nearest(key_path)
            if node.key_path == key_path and node.value:
                verdict = json.dumps(case["expect"]["verdict"])
                return text[: node.value[0]] + verdict + text[node.value[1] :], index
    return jsonc.with_item(text, ("cases",), case), 0


def _event_of(case: Json) -> Json:
    return {key: value for key, value in case.items() if key not in ("name", "expect")}


def _with_relative_paths(given: Json | None, root: Path) -> Json:
    """Returns an `input` that means the same in another checkout."""
    paths = {key: Path(str(given[key])) for key in ("file_path", "path") if given and key in given}
    inside = {k: p.relative_to(root).as_posix() for k, p in paths.items() if p.is_relative_to(root)}
    return {"input": given | inside} if given else {}
