"""Tells from a file's or a folder's status whether it may have changed, without reading it."""

import operator

from agent_ls.util.files import is_too_fresh

# The times of modification and of change, the size and the inode.
Stamp = tuple[int, int, int, int]
# Takes what `os.stat` or `os.lstat` returns.
stamp_of = operator.attrgetter("st_mtime_ns", "st_ctime_ns", "st_size", "st_ino")


def is_settled(stamp: Stamp) -> bool:
    """Returns whether the stamp is so old that any further change would give another."""
    return not is_too_fresh(max(stamp[:2]))
