"""Parses Markdown files that start with YAML, as sub-agents, commands and skills do."""

import functools
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from agent_ls.settings.watch import Watch
from agent_ls.util.jsonc import MAX_DEPTH, Json
from agent_ls.util.text import invisible_character, one_line

_FILE = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$(.*)", re.DOTALL | re.MULTILINE)
_PLAIN_LINE = re.compile(r"([\w-]+):[ \t]++([^\n\"'|>][^\n]*)")
# Up to the next key, which unlike the labels in an example is none of these.
_DESCRIPTION = re.compile(r"(?ms)^description:[ \t]*(.*?)(?=^(?!user:|assistant:)[a-z][\w-]*:|\Z)")
_MAX_FOLDER_DEPTH = 4
_MAX_CHARS = 100_000


def split(text: str) -> tuple[str | None, str]:
    """Returns the front matter, or None if there is none, and the rest of the text."""
    text = re.sub(r"\r\n?", "\n", text)
    parts = _FILE.fullmatch(text)
    return (parts[1], parts[2].strip()) if parts else (None, text.strip())


def parse(front_matter: str) -> Any:
    """Returns the value of strict YAML. Raises ValueError."""
    import yaml

    try:
        _check_cost(front_matter)
        # Through JSON, so that a date or a number as a key becomes the text that was meant.
        return json.loads(json.dumps(yaml.safe_load(front_matter), default=str))
    except (yaml.YAMLError, RecursionError, TypeError) as error:
        problem = f"its front matter is not YAML ({one_line(str(error), 200)})"
        if character := invisible_character(front_matter):
            problem += f". It has an invisible {character}, which may be the cause"
        raise ValueError(problem) from None


def _check_cost(front_matter: str) -> None:
    """Raises ValueError for YAML that is too costly to load. It is read before trust is given."""
    import yaml

    if len(front_matter) > _MAX_CHARS:
        raise ValueError(f"its front matter is over {_MAX_CHARS:,} characters long")
    depth = 0
    for event in yaml.parse(front_matter):
        # A few nested aliases can stand for gigabytes.
        if isinstance(event, yaml.AliasEvent):
            raise ValueError("its front matter may not use YAML aliases")
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise ValueError(f"its front matter is nested more than {MAX_DEPTH} levels deep")


@functools.lru_cache(maxsize=2048)
def parse_leniently(front_matter: str) -> Json:
    """Returns the fields as other agents would read them. Raises ValueError.

    Unlike YAML, they take `description: Use when: x` and `argument-hint: [a] [b]`. The result is
    cached, since the settings are read again whenever one file changes, so do not modify it.
    """

    def quoted(line: str) -> str:
        plain = _PLAIN_LINE.fullmatch(line)
        is_text = plain and plain[1] in ("description", "argument-hint", "allowed-tools")
        return f"{plain[1]}: {json.dumps(plain[2].strip())}" if plain and is_text else line

    try:
        fields = parse("\n".join(map(quoted, front_matter.split("\n"))))
    except ValueError:  # Such as a description that goes on over several lines.
        fields = parse(
            "\n".join(map(quoted, _DESCRIPTION.sub(_in_quotes, front_matter).split("\n")))
        )
    if not isinstance(fields, dict | None):
        raise ValueError("its front matter should have lines of the form key: value")
    return fields or {}


def _in_quotes(description: re.Match[str]) -> str:
    return f"description: {json.dumps(description[1].strip())}\n"


def files_under(folder: Path, watch: Watch, depth: int = _MAX_FOLDER_DEPTH) -> Iterator[Path]:
    """Yields the files in a folder and its subfolders, except hidden folders and packages.

    Given a file, it yields that.
    """
    if folder.suffix and os.path.isfile(folder):
        yield folder
    for path in watch.list_folder(folder):
        if not os.path.isdir(path):
            yield path
        elif depth and not path.name.startswith(".") and path.name != "node_modules":
            yield from files_under(path, watch, depth - 1)
