"""The globs of `secrets.files`."""

import os
import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

_MAGIC = re.compile(r"[*?\[{]")


@dataclass(frozen=True)
class Glob:
    """Which files match, below which folder."""

    # None if the glob is for a file's name, in every folder of the workspace.
    base: Path | None
    # For the name, or else for the path from the base, with forward slashes.
    pattern: re.Pattern[str]
    # How many folders below the base a match can be. None is any number.
    depth: int | None

    def matches(self, path: Path) -> bool:
        if self.base is None:
            return bool(self.pattern.match(path.name))
        return path.is_relative_to(self.base) and bool(
            self.pattern.match(path.relative_to(self.base).as_posix())
        )


def check_glob(text: str) -> None:
    """Raises ValueError, with the reason, if the glob cannot be used."""
    if not text.strip() or "\0" in text:
        raise ValueError("it names no file. Write a glob such as .env* or config/secrets.yml")
    if text.startswith("!"):
        raise ValueError("a glob cannot exclude files with !. List only the files to include")
    parse_glob(text, Path())


@lru_cache(maxsize=256)
def parse_glob(text: str, root: Path) -> Glob:
    """Returns the glob. Raises ValueError if it is not valid."""
    text = text.replace(os.sep, "/")
    if "/" not in text:
        return Glob(None, _compile(text), None)
    *folders, name = (text + "**" if text.endswith("/") else text).split("/")
    fixed = next((i for i, part in enumerate(folders) if _MAGIC.search(part)), len(folders))
    start = "".join(f"{part}/" for part in folders[:fixed])
    base = Path.home() / start[2:] if start.startswith("~/") else root / start
    rest = "/".join([*folders[fixed:], name])
    depth = None if "**" in rest else rest.count("/")
    return Glob(Path(os.path.normpath(base)), _compile(rest), depth)


def _compile(text: str) -> re.Pattern[str]:
    from wcmatch import glob

    # Case is ignored everywhere, since on macOS and Windows `.ENV` opens `.env`.
    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE | glob.FORCEUNIX | glob.IGNORECASE
    try:
        patterns, _ = glob.translate(text, flags=flags)
        return re.compile("|".join(patterns))
    # wcmatch's error for too many alternatives is in a private module.
    except Exception as error:
        raise ValueError(f"it is not a valid glob: {error}") from None
