"""Lists and deletes stored sessions. These functions block, so call them in a thread."""

import contextlib
import shutil
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from agent_ls.protocol.methods import ListSessionsResult, SessionSummary
from agent_ls.settings.paths import Paths
from agent_ls.store.log import SessionLog
from agent_ls.store.replay import SessionError
from agent_ls.util import files
from agent_ls.util.text import timestamp

PAGE_SIZE = 100
# How much of a session's id is shown to people.
SHORT_ID_CHARS = 8
_KEEP_CACHES_DAYS = 14


def list_sessions(
    paths: Paths, cursor: str | None, *, omits_empty: bool = False
) -> ListSessionsResult:
    """Returns one page of this project's sessions, newest first.

    A cursor is the sort key of the previous page's last session, so pages do not shift.
    """
    ordered = sorted(
        ((f"{ns:020d}-{log.session_id}", ns, log) for ns, log in stored_logs(paths)), reverse=True
    )
    page: list[SessionSummary] = []
    last_key = None
    for key, changed, log in ordered:
        is_after_cursor = cursor is None or key < cursor
        if is_after_cursor and log.is_of_this_project() and not (omits_empty and log.is_empty()):
            if len(page) == PAGE_SIZE:
                return ListSessionsResult(sessions=page, next_cursor=last_key)
            page.append(summary_of(log, changed))
            last_key = key
    return ListSessionsResult(sessions=page)


def summary_of(log: SessionLog, changed_ns: int) -> SessionSummary:
    updated = timestamp(datetime.fromtimestamp(changed_ns / 1e9, UTC))
    return SessionSummary(session_id=log.session_id, title=log.title, updated_at=updated)


def starting_with(paths: Paths, prefix: str) -> list[SessionLog]:
    """Returns the sessions whose id starts like that, newest first.

    Another folder's count only for a long prefix, since opening one may move it here.
    """
    logs = [log for _, log in newest_first(paths) if log.session_id.startswith(prefix)]
    own = [log for log in logs if log.is_of_this_project()]
    return own or (logs if len(prefix) >= SHORT_ID_CHARS else [])


def newest_first(paths: Paths) -> list[tuple[int, SessionLog]]:
    """Returns what `stored_logs` yields, the last used first."""
    return sorted(stored_logs(paths), key=lambda each: each[0], reverse=True)


def own_logs(paths: Paths) -> Iterator[SessionLog]:
    """Yields this project's logs, the last used first."""
    return (log for _, log in newest_first(paths) if log.is_of_this_project())


def delete(log: SessionLog) -> None:
    """Deletes a session's folder. Raises SessionError if another process is using the session."""
    log.lock()
    try:
        log.path.unlink()
    finally:
        log.unlock()
    shutil.rmtree(log.folder)


def delete_older_than(paths: Paths, days: int, spare: set[str]) -> None:
    """Deletes any project's sessions that have been idle that long, except those in `spare`."""
    for changed, log in stored_logs(paths):
        if time.time() - changed / 1e9 > days * 86_400 and log.session_id not in spare:
            with contextlib.suppress(SessionError, OSError):  # In use, or gone already.
                delete(log)


def delete_unused_caches(paths: Paths, keep_sessions_days: int | None) -> None:
    """Deletes any project's snapshot and package caches that have not been used for long."""
    days = min(keep_sessions_days or _KEEP_CACHES_DAYS, _KEEP_CACHES_DAYS)
    for path in (*paths.snapshot.parent.glob("*"), *paths.sandbox_cache.parent.glob("*")):
        with contextlib.suppress(OSError):
            if time.time() - path.stat().st_mtime > days * 86_400:
                remove = files.remove_tree if path.is_dir() else Path.unlink
                remove(path)


def stored_logs(paths: Paths) -> Iterator[tuple[int, SessionLog]]:
    """Yields every stored session's log, with its modification time in nanoseconds."""
    for path in paths.home.glob("sessions/*/log.jsonl"):
        with contextlib.suppress(SessionError, OSError):
            yield path.stat().st_mtime_ns, SessionLog(paths.home, path.parent.name, paths.root)
