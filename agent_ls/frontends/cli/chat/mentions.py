"""Files that a message names with `@`."""

import asyncio
import os
import re
from collections.abc import Callable
from pathlib import Path

from agent_ls.project import listings
from agent_ls.project.project import Project
from agent_ls.protocol.content import FileBlock
from agent_ls.util.system import is_within
from agent_ls.workspace.changes.contents import name_of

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


def mentioned_paths(text: str, root: Path) -> list[Path]:
    """Returns the existing files and folders that the text mentions. It reads the disk."""
    names = dict.fromkeys(found[1] or found[2] or "" for found in _MENTION.finditer(text))
    return [path for path in dict.fromkeys(_existing(name, root) for name in names) if path]


async def attachments_of(
    text: str, project: Project, tell: Callable[[str, str], None]
) -> list[FileBlock]:
    """Returns the mentioned files that a completion could have offered, and tells of the others.

    An attachment needs no approval, and a pasted `curl -d @.env` is no wish to send that file.
    """
    root, attached = project.paths.root, []
    for path in await asyncio.to_thread(mentioned_paths, text, root):
        real = Path(os.path.realpath(path))
        if not is_within(real, root):
            why = "it is outside the project"
        elif (await listings.check_ignored(project, real.as_uri())).is_ignored:
            why = "an ignore file or a rule covers it"
        else:
            attached.append(FileBlock(uri=path.as_uri()))
            continue
        tell(f"  {name_of(root, str(path))} is not attached, since {why}.", "yellow")
    return attached


def _existing(name: str, root: Path) -> Path | None:
    """Returns the path of that name, if need be without the punctuation that follows it."""
    names = (name, name.rstrip(".,;:!?)"), name.removesuffix("'s"))
    paths = (root / os.path.expanduser(each) for each in names if each.strip(".\0"))
    return next((path for path in paths if os.path.exists(path)), None)
