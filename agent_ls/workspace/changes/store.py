"""A project's database of file contents, from which a change's earlier side is taken.

It is a cache that all of the project's chats and processes share. What undo needs is copied from
here to the chat's own folder.
"""

import contextlib
import json
import os
import threading
import time
import zlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from agent_ls.util import files
from agent_ls.workspace.changes.entry import Change, Entry, digest_of

if TYPE_CHECKING:
    import sqlite3

# Longer than any call runs, since another process may still need a content that we have replaced.
_KEEP_NS = 3 * 3600 * 10**9
_SCHEMA = """
PRAGMA auto_vacuum = FULL;
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS contents (digest TEXT PRIMARY KEY, data BLOB);
CREATE TABLE IF NOT EXISTS files (path BLOB PRIMARY KEY, stamp, kind, digest, mode);
CREATE TABLE IF NOT EXISTS released (digest TEXT PRIMARY KEY, time);
CREATE TABLE IF NOT EXISTS claims (time, since, path BLOB, states);
CREATE INDEX IF NOT EXISTS claims_by_time ON claims (time);
"""

# Each path's entry, with the `stamp_text` that its file had when it was read.
Index = dict[str, tuple[str, Entry]]


@dataclass(frozen=True)
class Claim:
    """A change that a chat has declared as its own, so that no other chat takes it for theirs."""

    change: Change
    # When the file was last seen as `before`, in nanoseconds.
    since: int


class SnapshotStore:
    """Reads and writes the database. Its methods block, and raise OSError if that fails."""

    def __init__(self, path: Path) -> None:
        self.path = path
        # It goes up whenever the database may have been replaced by an empty one.
        self.generation = 0
        self._lock = threading.Lock()
        self._connection: sqlite3.Connection | None = None

    def load_index(self) -> Index:
        with self._transaction() as database:
            rows = database.execute("SELECT * FROM files")
            return {os.fsdecode(row[0]): (row[1], Entry(*row[2:])) for row in rows}

    def update_index(self, known: Index, gone: Iterable[str] = ()) -> None:
        """Stores these entries and drops those of `gone`. What they replace is deleted later."""
        paths, now = [(os.fsencode(path),) for path in (*known, *gone)], time.time_ns()
        rows = [
            (os.fsencode(p), stamp, e.kind, e.digest, e.mode) for p, (stamp, e) in known.items()
        ]
        with self._transaction() as database:
            release = f"REPLACE INTO released SELECT digest, {now} FROM files WHERE path = ?"
            database.executemany(release, paths)
            database.executemany("DELETE FROM files WHERE path = ?", paths)
            database.executemany("INSERT INTO files VALUES (?, ?, ?, ?, ?)", rows)

    def add(self, contents: Mapping[str, bytes]) -> None:
        """Stores contents by their digests. They are deleted later, unless the index has them."""
        rows, now = [(d, zlib.compress(data, 1)) for d, data in contents.items()], time.time_ns()
        with self._transaction() as database:
            database.executemany("INSERT OR IGNORE INTO contents VALUES (?, ?)", rows)
            database.executemany(
                "REPLACE INTO released VALUES (?, ?)", ((d, now) for d in contents)
            )

    def read(self, digest: str) -> bytes | None:
        """Returns a content, or None if it is missing or damaged."""
        with contextlib.suppress(OSError, zlib.error), self._transaction() as database:
            for (stored,) in database.execute(
                "SELECT data FROM contents WHERE digest = ?", [digest]
            ):
                if digest_of(data := zlib.decompress(stored)) == digest:
                    return data
        return None

    def add_claims(self, changes: Iterable[Change], since: int) -> None:
        rows = [
            (time.time_ns(), since, os.fsencode(change.path), _states_of(change))
            for change in changes
        ]
        with self._transaction() as database:
            database.executemany("INSERT INTO claims VALUES (?, ?, ?, ?)", rows)

    def claims_after(self, moment: int) -> dict[str, list[Claim]]:
        """Returns the claims made since that time, by their paths and oldest first."""
        claims: dict[str, list[Claim]] = {}
        with self._transaction() as database:
            query = "SELECT since, path, states FROM claims WHERE time >= ? ORDER BY time, rowid"
            for since, name, states in database.execute(query, [moment]):
                before, after = (state and Entry(*state) for state in json.loads(states))
                path = os.fsdecode(name)
                claims.setdefault(path, []).append(Claim(Change(path, before, after), since))
        return claims

    def collect_garbage(self) -> None:
        old = [time.time_ns() - _KEEP_NS]
        with self._transaction() as database:
            database.execute(
                "DELETE FROM contents WHERE digest IN "
                "(SELECT digest FROM released WHERE time < ? EXCEPT SELECT digest FROM files)",
                old,
            )
            database.execute("DELETE FROM released WHERE time < ?", old)
            database.execute("DELETE FROM claims WHERE time < ?", old)
        os.utime(self.path)  # A store that has not been used for long is deleted.

    def close(self) -> None:
        with self._lock:
            self._disconnect()

    @contextlib.contextmanager
    def _transaction(self) -> Iterator["sqlite3.Connection"]:
        import sqlite3

        with self._lock:
            try:
                if not self.path.exists():
                    self._disconnect()
                    files.make_private_folder(self.path.parent)
                    files.append_private(self.path, b"")
                if not self._connection:
                    self.generation += 1
                    self._connection = sqlite3.connect(self.path, 30, check_same_thread=False)
                    self._connection.executescript(_SCHEMA)
                with self._connection:
                    yield self._connection
            except sqlite3.Error as error:
                self._disconnect()
                if type(error) is sqlite3.DatabaseError:  # It is damaged, so the next one is new.
                    self.path.unlink(missing_ok=True)
                raise OSError(f"{self.path}: {error}") from None

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None


def _states_of(change: Change) -> str:
    return json.dumps([entry and astuple(entry) for entry in (change.before, change.after)])
