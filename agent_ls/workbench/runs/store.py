"""The database of one project's hook runs, which all of its windows and terminals share."""

import contextlib
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from agent_ls.hooks.hook import Hook
from agent_ls.protocol.base import WireModel
from agent_ls.protocol.events import HookOutcome
from agent_ls.settings.hooks.identity import successors
from agent_ls.util import files
from agent_ls.workbench.cases import Case
from agent_ls.workbench.runs.kept_run import KeptRun, subject_of

if TYPE_CHECKING:
    import sqlite3

FILE_NAME = "runs.sqlite"
MAX_BYTES = 50_000_000
MAX_HOOKS = 200
# A run of a higher rank is listed earlier and deleted later.
RANKS: dict[HookOutcome, int] = {"ok": 0, "allow": 0, "ask": 1, "deny": 1, "failed": 2}
# For each hook, by rank. So no number of good runs pushes a failure out.
MAX_RUNS = (200, 50, 50)
_VERSION = 2
_SCHEMA = f"""
PRAGMA auto_vacuum = FULL;
CREATE TABLE IF NOT EXISTS counts (hook TEXT PRIMARY KEY, runs, failures, outcome, ms);
CREATE TABLE IF NOT EXISTS runs (id TEXT PRIMARY KEY, hook, session, rank, time, size, head, json);
CREATE INDEX IF NOT EXISTS runs_by_hook ON runs (hook, rank, time, size);
PRAGMA user_version = {_VERSION};
"""
_HEAD = {"id", "hook_id", "time", "outcome", "duration_ms", "subject", "display_name", "traits"}


class RunCounts(WireModel):
    """How a hook has fared in a project, the runs that are no longer kept included."""

    run_count: int = 0
    # Since it was last seen to be mended.
    failure_count: int = 0
    last_outcome: HookOutcome | None = None
    last_duration_ms: int | None = None


class RunStore:
    """Reads and writes the database. Its methods block, and raise OSError if that fails."""

    def __init__(self, folder: Path, root: Path) -> None:
        self._folder, self._root = folder, root

    def add(self, runs: Iterable[KeptRun], counts: Mapping[str, RunCounts]) -> None:
        """Stores runs, adds to the hooks' counts, and deletes what is past the limits."""
        with self._transaction() as database:
            self._insert(database, runs, counts)
            for hook_id in counts:
                for rank, limit in enumerate(MAX_RUNS):
                    database.execute(
                        "DELETE FROM runs WHERE rowid IN (SELECT rowid FROM runs "
                        "WHERE hook = ? AND rank = ? ORDER BY time DESC LIMIT -1 OFFSET ?)",
                        (hook_id, rank, limit),
                    )
            _trim(database)

    def counts(self) -> dict[str, RunCounts]:
        rows = self._select("SELECT * FROM counts")
        return {
            row[0]: RunCounts(**dict(zip(RunCounts.model_fields, row[1:], strict=True)))
            for row in rows
        }

    def heads(self, hook_id: str) -> list[KeptRun]:
        """Returns a hook's runs without their texts: failures first, and then the latest."""
        query = "SELECT head FROM runs WHERE hook = ? ORDER BY rank DESC, time DESC"
        return _parsed(self._select(query, hook_id))

    def get(self, run_id: str) -> KeptRun | None:
        return next(iter(_parsed(self._select("SELECT json FROM runs WHERE id = ?", run_id))), None)

    def follow_edits(self, hooks: Sequence[Hook]) -> None:
        """Hands the runs of each hook whose id has changed to what it is now, if that has none."""
        ids, known = {hook.id for hook in hooks}, self.counts().keys()
        new, gone = [hook for hook in hooks if hook.id not in known], known - ids
        if not (new and gone):
            return
        rows = self._select("SELECT hook, head, max(time) FROM runs GROUP BY hook")
        heads = ((row[0], head) for row in rows if row[0] in gone for head in _parsed([row[1:2]]))
        edited = successors({old: head.traits for old, head in heads if head.traits}, new)
        for old, hook in edited.items():
            with self._transaction() as database:
                database.execute("UPDATE runs SET hook = ? WHERE hook = ?", (hook.id, old))
                database.execute(
                    "UPDATE OR REPLACE counts SET hook = ? WHERE hook = ?", (hook.id, old)
                )

    def mark_mended(self, hook_id: str, outcome: HookOutcome) -> None:
        """Resets a hook's failures. `outcome` is what the replay of its last one gave."""
        with self._transaction() as database:
            database.execute(
                "UPDATE counts SET failures = 0, "
                "outcome = CASE outcome WHEN 'failed' THEN ? ELSE outcome END WHERE hook = ?",
                (outcome, hook_id),
            )

    def clear(self, hook_id: str) -> None:
        """Deletes a hook's runs and its counts."""
        with self._transaction() as database:
            database.execute("DELETE FROM runs WHERE hook = ?", [hook_id])
            database.execute("DELETE FROM counts WHERE hook = ?", [hook_id])

    def delete_of_chats(self, is_gone: Callable[[str], bool]) -> bool:
        """Deletes the runs of the chats that are gone, and returns whether there were any."""
        sessions = self._select("SELECT DISTINCT session FROM runs WHERE session != ''")
        if gone := [row for row in sessions if is_gone(row[0])]:
            with self._transaction() as database:
                database.executemany("DELETE FROM runs WHERE session = ?", gone)
        return bool(gone)

    def _select(self, query: str, *values: str) -> list[tuple]:
        if not ((self._folder / FILE_NAME).exists() or self._files_of_version_1()):
            return []
        with self._transaction() as database:
            return database.execute(query, values).fetchall()

    @contextlib.contextmanager
    def _transaction(self) -> Iterator["sqlite3.Connection"]:
        import sqlite3

        path = self._folder / FILE_NAME
        # Not if it exists: closing a file drops this process's locks on it.
        if not path.exists():
            files.make_private_folder(self._folder)
            files.append_private(path, b"")
        try:
            with contextlib.closing(sqlite3.connect(path, 10)) as database:
                (version,) = database.execute("PRAGMA user_version").fetchone()
                if version > _VERSION:
                    raise OSError(f"A newer agent-ls stored {path}. Upgrade to open it.")
                database.executescript(_SCHEMA if version < _VERSION else "")
                database.executescript("PRAGMA secure_delete = ON; PRAGMA synchronous = OFF")
                self._take_over_version_1(database)
                with database:
                    yield database
        except sqlite3.Error as error:
            if type(error) is sqlite3.DatabaseError:  # It is damaged, so the next one is new.
                path.unlink(missing_ok=True)
            raise OSError(f"{path}: {error}") from None

    def _insert(
        self,
        database: "sqlite3.Connection",
        runs: Iterable[KeptRun],
        counts: Mapping[str, RunCounts],
    ) -> None:
        for run in runs:
            head, whole = (
                json.dumps(part)
                for part in (run.model_dump(by_alias=True, include=_HEAD), run.to_wire())
            )
            keys = (run.id, run.hook_id, run.session_id, RANKS[run.outcome], run.time, len(whole))
            database.execute("REPLACE INTO runs VALUES (?,?,?,?,?,?,?,?)", (*keys, head, whole))
        # Replacing a row also makes it the newest, by which `_trim` goes.
        database.executemany(
            "REPLACE INTO counts SELECT :hook, total(runs) + :run_count, "
            "total(failures) + :failure_count, :last_outcome, :last_duration_ms "
            "FROM counts WHERE hook = :hook",
            [{"hook": hook_id, **each.model_dump()} for hook_id, each in counts.items()],
        )

    def _files_of_version_1(self) -> list[Path]:
        return list(self._folder.glob("*.last.json"))

    def _take_over_version_1(self, database: "sqlite3.Connection") -> None:
        """Moves each `ID.last.json` into the database. A damaged one is dropped."""
        for path in self._files_of_version_1():
            with database:
                # Under the write lock, so that no other process counts the file too.
                database.execute("BEGIN IMMEDIATE")
                with contextlib.suppress(FileNotFoundError, ValueError, KeyError, AttributeError):
                    self._insert(database, *_read_version_1(path, self._root))
                path.unlink(missing_ok=True)


def _read_version_1(path: Path, root: Path) -> tuple[list[KeptRun], dict[str, RunCounts]]:
    hook_id, record = path.name.partition(".")[0], json.loads(path.read_bytes())
    counts = RunCounts.model_validate(record)
    if not record.get("case"):
        return [], {hook_id: counts}
    case = Case.model_validate(record["case"]).model_dump(exclude_defaults=True)
    run = KeptRun(
        id=hook_id,
        hook_id=hook_id,
        session_id=record["payload"].get("session_id", ""),
        time=path.stat().st_mtime,
        outcome=record["lastOutcome"],
        duration_ms=record["lastDurationMs"],
        subject=subject_of(case, root),
        effects=["Version 0.1.0 kept only what this run was given, and not what it printed."],
        stdin=json.dumps(record["payload"], ensure_ascii=False),
        case=case,
    )
    return [run], {hook_id: counts}


def _trim(database: "sqlite3.Connection") -> None:
    """Deletes the hooks that ran longest ago, and then runs until all fit into `MAX_BYTES`."""
    oldest = f"SELECT hook FROM counts ORDER BY rowid DESC LIMIT -1 OFFSET {MAX_HOOKS}"
    database.execute(f"DELETE FROM runs WHERE hook IN ({oldest})")
    database.execute(f"DELETE FROM counts WHERE hook IN ({oldest})")
    if database.execute("SELECT total(size) FROM runs").fetchone()[0] > MAX_BYTES:
        database.execute(
            "DELETE FROM runs WHERE rowid IN (SELECT rowid FROM (SELECT rowid, sum(size) OVER "
            "(ORDER BY rank DESC, time DESC) AS total FROM runs) WHERE total > ?)",
            [MAX_BYTES],
        )


def _parsed(rows: list[tuple]) -> list[KeptRun]:
    runs = []
    for (text,) in rows:
        with contextlib.suppress(ValueError):
            runs.append(KeptRun.model_validate(json.loads(text)))
    return runs
