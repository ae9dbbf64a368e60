"""Files that a message names with `@`."""

import os
import re
from pathlib import Path

from agent_ls.protocol.content import FileBlock

# Code is matched only to be passed over: an @ in it is a decorator, or an argument of curl.
_MENTION = re.compile(r'(?s:```.*?```)|`[^`\n]*`|(?<![^\s(])@(?:"([^"\n]+)"|(\S+))')
_BEING_TYPED = re.compile(r'(?<![^\s(])@(?:"([^"]*)|([^\s"]*))$')
_MAX_NAME_CHARS = 500


def mention_of(name: str) -> str:
    return f'@"{name}"' if re.search(r"\s", name) else f"@{name}"


def mention_being_typed(line: str) -> tuple[str, int] | None:
    """Returns the name so far and the length of its mention, if the line ends in one."""
    found = _BEING_TYPED.search(line[-_MAX_NAME_CHARS:])
    return (found[1] or found[2] or "", len(found[0])) if found else None


def attachments_of(text: str, root: Path) -> list[FileBlock]:
    """Returns the files and folders that the text mentions. Other words with an @ stay words."""
    paths = (_existing(found[1] or found[2] or "", root) for found in _MENTION.finditer(text))
    return [FileBlock(uri=path.as_uri()) for path in dict.fromkeys(paths) if path]


def _existing(name: str, root: Path) -> Path | None:
    """Returns the path of that name, if need be without the punctuation that follows it."""
    names = (name, name.rstrip(".,;:!?)"), name.removesuffix("'s"))
    paths = (root / os.path.expanduser(each) for each in names if each.strip(".\0"))
    return next((path for path in paths if os.path.exists(path)), None)
