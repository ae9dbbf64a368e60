"""The sessions of one project. This is all of the core that a front end sees."""

import asyncio
import contextlib
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from uuid import uuid4

from agent_ls import process
from agent_ls.editor import Editor
from agent_ls.models import catalog
from agent_ls.models.base import ModelError
from agent_ls.protocol.content import text_of
from agent_ls.protocol.methods import (
    ListSessionsResult,
    LoadSessionResult,
    PromptParams,
    PromptResult,
    Status,
    UndoResult,
)
from agent_ls.sessions import archive
from agent_ls.sessions.live_settings import LiveSettings
from agent_ls.sessions.log import SessionLog
from agent_ls.sessions.player import Player
from agent_ls.sessions.project_trust import ProjectTrust
from agent_ls.sessions.replay import SessionError, joined_deltas
from agent_ls.sessions.session import Session
from agent_ls.settings import trust
from agent_ls.settings.load import Settings, find
from agent_ls.settings.places import Places
from agent_ls.system import is_within
from agent_ls.text import one_line


class Host:
    def __init__(
        self, project: Path, environ: Mapping[str, str], editor: Editor, trust: bool | None = None
    ) -> None:
        self._places = Places.of(project, environ)
        self._inherited = environ
        self._environ = dict(environ)
        self._other_folders: list[Path] = []
        self._editor = editor
        self._given_trust = trust
        self._sessions: dict[str, Session] = {}

    async def prompt(self, params: PromptParams) -> PromptResult:
        """Raises SessionError."""
        if params.model:
            try:
                catalog.check_name(params.model)
            except ValueError as error:
                raise SessionError(f"{error}.") from None
        session = (
            self._session(params.session_id) if params.session_id is not None else self._new(params)
        )
        return PromptResult(session_id=session.id, turn_id=await session.submit(params))

    async def cancel(self, session_id: str, turn_id: str | None) -> None:
        await self._session(session_id).cancel(turn_id)

    def cancel_all(self) -> None:
        for session in self._sessions.values():
            session.cancel_now()

    async def list_sessions(self, cursor: str | None) -> ListSessionsResult:
        await self._expire_sessions()
        return await asyncio.to_thread(archive.list_sessions, self._places, cursor)

    async def load(self, session_id: str) -> LoadSessionResult:
        session = self._session(session_id)
        # Holding it closes what a crash left open. One that runs elsewhere is only read.
        with contextlib.suppress(SessionError):
            async with session.held():
                pass
        stored = await asyncio.to_thread(self._log(session_id).read)
        return LoadSessionResult(events=await asyncio.to_thread(joined_deltas, stored.events))

    async def rename(self, session_id: str, title: str) -> None:
        await asyncio.to_thread(self._log(self._session(session_id).id).rename, one_line(title))

    async def delete(self, session_id: str) -> None:
        await self._session(session_id).close()
        self._sessions.pop(session_id, None)
        await asyncio.to_thread(archive.delete, self._log(session_id))

    async def undo(self, session_id: str, turn_id: str) -> UndoResult:
        return await self._session(session_id).undo(turn_id)

    async def until_idle(self) -> None:
        for session in list(self._sessions.values()):
            await session.until_idle()

    async def close(self) -> None:
        await asyncio.gather(*(session.close() for session in self._sessions.values()))
        await process.end_all()
        await self._expire_sessions()

    def set_folders(self, folders: Iterable[Path]) -> None:
        real = dict.fromkeys(Path(os.path.realpath(folder)) for folder in folders)
        self._other_folders[:] = [f for f in real if not is_within(f, self._places.root)]

    def set_key(self, variable: str, key: str | None) -> None:
        self._environ.pop(variable, None)
        if key := key or self._inherited.get(variable):
            self._environ[variable] = key
        for session in self._sessions.values():
            session.player.forget_models()

    async def forget_trust(self) -> None:
        await asyncio.to_thread(trust.forget, self._places)
        for session in self._sessions.values():
            session.player.settings.trust.forget()

    async def likely_settings(self) -> Settings:
        """Those of a new session, if the user trusts the project when asked."""
        found = await asyncio.to_thread(find, self._places)
        is_trusted = ProjectTrust(self._places, self._given_trust).known(found)
        return found.settings(is_trusted=is_trusted is not False)

    async def status(self) -> Status:
        model = (await self.likely_settings()).model
        needs_key = catalog.lacks_key(model, self._environ)
        return Status(
            model=model or (None if needs_key else catalog.DEFAULT_MODEL),
            is_scripted=(model or "").startswith("script/"),
            needs_key=needs_key,
        )

    async def warm_up(self) -> None:
        """Loads the usual model's client, so that the first prompt does not wait for it."""
        with contextlib.suppress(ModelError):
            await catalog.open_model(None, self._places.root, self._environ).connect()

    async def _expire_sessions(self) -> None:
        # Not a project's setting, which could otherwise delete all of the user's chats.
        found = await asyncio.to_thread(find, self._places)
        if days := found.settings(is_trusted=False).keep_sessions_days:
            await asyncio.to_thread(
                archive.delete_older_than, self._places, days, {*self._sessions}
            )

    def _new(self, params: PromptParams) -> Session:
        log = self._log(str(uuid4()))
        log.create(title=one_line(text_of(params.content), 80) or "Attachments")
        return self._open(log)

    def _session(self, session_id: str) -> Session:
        if session_id in self._sessions:
            return self._sessions[session_id]
        log = self._log(session_id)
        if not log.is_of_this_project():
            log.read()  # For its error, which says why.
        return self._open(log)

    def _open(self, log: SessionLog) -> Session:
        settings = LiveSettings(self._places, self._given_trust)
        player = Player(
            log, settings, self._places, self._editor.buffers, self._environ, self._other_folders
        )
        return self._sessions.setdefault(log.session_id, Session(log, player, self._editor))

    def _log(self, session_id: str) -> SessionLog:
        return SessionLog(self._places.home, session_id, self._places.root)
