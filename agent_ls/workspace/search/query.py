"""What the search program is asked, and what it answers."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

# Why a file or folder was not searched.
Omission = Literal["ignored", "link", "binary", "unreadable", "long"]
# The query's limit was reached, its pattern is not a regex, or no file passed its glob.
Remark = Literal["limit", "literal", "no_files"]
# A line's number, whether it matches, and its text.
Line = tuple[int, bool, str]


@dataclass(frozen=True)
class Query:
    """One search of the program's working folder."""

    # None lists the files.
    pattern: str | None = None
    ignore_case: bool = False
    wants: Literal["lines", "names", "counts"] = "names"
    before: int = 0
    after: int = 0
    # Only this file is searched, even if it is ignored or binary.
    file: str | None = None
    glob: str | None = None
    # The folder's path in the project, from where the glob may also start.
    prefix: str = ""
    no_ignore: bool = False
    # The workspace's folder that holds the one that is searched, if there is one.
    root: str = ""
    # The search ends once it has this many results.
    limit: int | None = None
    lines_per_file: int | None = None
    # The user's own Git ignore file.
    global_ignore_file: str = ""


class Record(NamedTuple):
    """One line of the program's output, as JSON. Records come in the order of their names."""

    kind: Literal["file", "folder"] | Omission | Remark
    # Relative to the folder. A folder's ends in a slash.
    name: str = ""
    # A file's lines or its count, or why the pattern is not a regex.
    detail: Any = None
