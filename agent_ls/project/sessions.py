"""A project's sessions: those that are open in this process, and those on disk."""

import asyncio
import contextlib
from dataclasses import asdict
from pathlib import Path
from typing import Protocol
from uuid import uuid4

from agent_ls.protocol.methods import ListSessionsResult, LoadSessionResult
from agent_ls.protocol.private import SearchSessionsResult
from agent_ls.session.session import Session
from agent_ls.settings.cache import SettingsCache
from agent_ls.settings.keys import ProviderKeys
from agent_ls.settings.paths import Paths
from agent_ls.store import archive
from agent_ls.store.joining import join_deltas
from agent_ls.store.last_turn import StoredTurn, last_turn
from agent_ls.store.log import SessionLog
from agent_ls.store.prompts import recent_prompts
from agent_ls.store.relocation import follow_rename
from agent_ls.store.replay import SessionError
from agent_ls.store.search import SessionSearch
from agent_ls.util.text import first_few, one_line
from agent_ls.workbench.runs.records import HookRecords
from agent_ls.workspace.changes.tracker import ChangeTracker

# This many of the most recently used sessions stay loaded, however long they are idle.
KEPT_LOADED = 5
# Without this wait, switching between more chats than that would replay a log at each prompt.
_UNLOAD_AFTER_SECONDS = 600


class NewSession(Protocol):
    def __call__(self, log: SessionLog, *, is_stored: bool) -> Session: ...


class SessionManager:
    """Creates, finds, lists and deletes one project's sessions, for the life of the project.

    A method that takes a session's id raises SessionError if this project has no such session.
    """

    def __init__(
        self,
        paths: Paths,
        settings: SettingsCache,
        keys: ProviderKeys,
        tracker: ChangeTracker,
        hook_records: HookRecords,
        new_session: NewSession,
    ) -> None:
        self._paths, self._settings, self._keys = paths, settings, keys
        self._tracker, self._hook_records, self._new_session = tracker, hook_records, new_session
        self._search = SessionSearch(paths)
        # The most recently used comes last.
        self._open: dict[str, Session] = {}

    @property
    def open(self) -> list[Session]:
        return list(self._open.values())

    def create(self) -> Session:
        """Returns a new session. Nothing is stored until its first prompt."""
        return self._use(self._new_session(self._log(str(uuid4())), is_stored=False))

    def get(self, session_id: str) -> Session:
        """Returns a session, which it opens if need be."""
        if session := self._open.get(session_id):
            return self._use(session)
        log = self._log(session_id)
        follow_rename(log, self._paths.root)
        if not log.is_of_this_project():
            log.read()  # For its error, which says why.
        return self._use(self._new_session(log, is_stored=True))

    def find_open(self, session_id: str | None) -> Session | None:
        return self._open.get(session_id) if session_id else None

    def folder_of(self, session_id: str) -> Path:
        return self._log(session_id).folder

    def title_of(self, session_id: str) -> str:
        return self._log(session_id).title

    def cancel_all(self, *, is_interrupted: bool = False) -> None:
        for session in self.open:
            session.cancel_now(is_interrupted=is_interrupted)

    async def list_stored(
        self, cursor: str | None, *, omits_empty: bool = False
    ) -> ListSessionsResult:
        """Returns one page of sessions. An empty one has no message, as after a stop at trust."""
        await self.delete_expired()
        return await asyncio.to_thread(
            archive.list_sessions, self._paths, cursor, omits_empty=omits_empty
        )

    async def full_id(self, prefix: str) -> str:
        """Returns the id that starts with the prefix. Raises SessionError unless just one does."""
        if self._log(prefix).path.exists():
            return prefix
        logs = await asyncio.to_thread(archive.starting_with, self._paths, prefix.lower())
        if not logs:
            raise SessionError(f"There is no chat {prefix}. `agent-ls sessions` lists them.")
        if len(logs) > 1:
            listed = first_few((f"{log.session_id}  {log.title}" for log in logs), "\n  ")
            raise SessionError(f"Several ids start with {prefix}. Type more of one:\n  {listed}")
        return logs[0].session_id

    async def latest_id(self, *, omits_empty: bool = False) -> str:
        """Returns the id of the last used session. Raises SessionError if none is stored."""
        if not (sessions := (await self.list_stored(None, omits_empty=omits_empty)).sessions):
            raise SessionError(f"There is no chat in {self._paths.root} yet.")
        return sessions[0].session_id

    async def last_turn(self, session_id: str) -> StoredTurn:
        """Returns the turn that an undo of the last turn means. Raises SessionError if none is."""
        await self.get(session_id).recover()
        log = self._log(session_id)
        return await asyncio.to_thread(lambda: last_turn(log.read()))

    async def recent_prompts(self) -> list[str]:
        """Returns what the user has typed in this project's last chats, the latest first."""
        return await asyncio.to_thread(recent_prompts, self._paths)

    async def search(self, query: str) -> SearchSessionsResult:
        return await asyncio.to_thread(self._search.find, query)

    async def stored_title(self, session_id: str) -> str | None:
        """Returns a session's title, or None if this project has not stored such a session."""
        with contextlib.suppress(SessionError):
            log = self._log(session_id)
            return await asyncio.to_thread(lambda: log.title if log.is_of_this_project() else None)
        return None

    async def load(self, session_id: str) -> LoadSessionResult:
        """Returns the events that draw a session's chat, its cost, and what was chosen for it."""
        await self.get(session_id).recover()
        stored = await asyncio.to_thread(self._log(session_id).read)
        events = await asyncio.to_thread(join_deltas, stored.events)
        return LoadSessionResult(events=events, chat_cost=stored.cost, **asdict(stored.selection))

    async def rename(self, session_id: str, title: str) -> None:
        log = self._log(self.get(session_id).id)
        await self._settings.load()  # They name the variables whose keys the title must not hold.
        await asyncio.to_thread(log.rename, one_line(self._keys.redact_typed(title)))

    async def delete(self, session_id: str) -> None:
        await self.get(session_id).close()
        self._open.pop(session_id, None)
        await asyncio.to_thread(archive.delete, self._log(session_id))
        await self._delete_their_hook_runs()
        if not (self._open or (await self.list_stored(None)).sessions):
            await asyncio.to_thread(self._tracker.delete_store)

    async def delete_expired(self) -> None:
        """Deletes the caches and closed sessions that are older than `keepSessionsDays`."""
        # Not a project's setting, which could otherwise delete all of the user's chats.
        settings = (await self._settings.load()).settings(is_trusted=False)
        if days := settings.keep_sessions_days:
            await asyncio.to_thread(archive.delete_older_than, self._paths, days, {*self._open})
            await self._delete_their_hook_runs()
        await asyncio.to_thread(archive.delete_unused_caches, self._paths, days)

    async def _delete_their_hook_runs(self) -> None:
        sessions = self._paths.home / "sessions"
        await self._hook_records.delete_of_chats(lambda name: not (sessions / name).exists())

    def _use(self, session: Session) -> Session:
        """Makes the session the most recently used, and unloads others that have long been idle."""
        self._open.pop(session.id, None)
        self._open[session.id] = session
        loaded = [other for other in self.open if other.is_loaded or other is session]
        for other in loaded[:-KEPT_LOADED]:
            other.unload_if_idle_for(_UNLOAD_AFTER_SECONDS)
        return session

    def _log(self, session_id: str) -> SessionLog:
        return SessionLog(self._paths.home, session_id, self._paths.root, self._keys.redact)
