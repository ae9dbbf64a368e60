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
from agent_ls.protocol.methods import PromptParams, PromptResult, Status
from agent_ls.sessions.live_settings import LiveSettings
from agent_ls.sessions.log import SessionError, SessionLog
from agent_ls.sessions.project_trust import ProjectTrust
from agent_ls.sessions.session import Session
from agent_ls.settings import trust
from agent_ls.settings.load import Settings, find
from agent_ls.settings.places import Places
from agent_ls.system import is_within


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
        session = await self._session(params.session_id)
        return PromptResult(session_id=session.id, turn_id=session.submit(params))

    async def cancel(self, session_id: str, turn_id: str | None) -> None:
        (await self._session(session_id)).cancel(turn_id)

    def cancel_all(self) -> None:
        for session in self._sessions.values():
            session.cancel()

    async def until_idle(self) -> None:
        for session in list(self._sessions.values()):
            await session.until_idle()

    async def close(self) -> None:
        await asyncio.gather(*(session.close() for session in self._sessions.values()))
        await process.end_all()

    def set_folders(self, folders: Iterable[Path]) -> None:
        real = dict.fromkeys(Path(os.path.realpath(folder)) for folder in folders)
        self._other_folders[:] = [f for f in real if not is_within(f, self._places.root)]

    def set_key(self, variable: str, key: str | None) -> None:
        self._environ.pop(variable, None)
        if key := key or self._inherited.get(variable):
            self._environ[variable] = key
        for session in self._sessions.values():
            session.forget_models()

    async def forget_trust(self) -> None:
        await asyncio.to_thread(trust.forget, self._places)
        for session in self._sessions.values():
            session.settings.trust.forget()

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

    async def _session(self, session_id: str | None) -> Session:
        if session_id in self._sessions:
            return self._sessions[session_id]
        places = self._places
        log = SessionLog(
            places.home, str(uuid4()) if session_id is None else session_id, places.root
        )
        stored = log.create() if session_id is None else await asyncio.to_thread(log.read)
        settings = LiveSettings(places, self._given_trust)
        session = Session(
            log, stored, settings, self._editor, places, self._environ, self._other_folders
        )
        # Two requests may have been reading the same log.
        return self._sessions.setdefault(session.id, session)
