"""The sessions of one project. With its Project, this is all of the core that a front end sees."""

import asyncio
import contextlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from uuid import uuid4

from agent_ls.editor import Editor
from agent_ls.frontends.markdown import to_markdown
from agent_ls.project.project import Project
from agent_ls.protocol.content import Block, text_of
from agent_ls.protocol.events import events_from_wire
from agent_ls.protocol.methods import (
    ListSessionsResult,
    LoadSessionResult,
    PromptParams,
    PromptResult,
)
from agent_ls.session.session import Session
from agent_ls.session.turn_runner import TurnRunner
from agent_ls.settings.keys import Keys
from agent_ls.store import archive
from agent_ls.store.log import SessionLog
from agent_ls.store.replay import SessionError, join_deltas
from agent_ls.trust.project_trust import ProjectTrust
from agent_ls.util import process
from agent_ls.util.text import one_line


class Host:
    def __init__(
        self, root: Path, environ: Mapping[str, str], editor: Editor, trust: bool | None = None
    ) -> None:
        self.project = Project(root, environ, trust)
        self._paths, self.editor = self.project.paths, editor
        self._warming: set[asyncio.Task[None]] = set()
        self._sessions: dict[str, Session] = {}

    async def prompt(self, params: PromptParams) -> PromptResult:
        """Raises SessionError, as all that name a session do."""
        if params.model:
            await self.project.check_model(params.model)
        if params.session_id is None:
            session = self.new_session(params.content)
        else:
            session = self.session(params.session_id)
        return PromptResult(session_id=session.id, turn_id=await session.submit(params))

    def new_session(self, first_prompt: Sequence[Block], session_id: str | None = None) -> Session:
        log = self._log(session_id or str(uuid4()))
        log.create(title=one_line(text_of(first_prompt), 80) or "Attachments")
        return self._open(log)

    def session(self, session_id: str) -> Session:
        if session_id in self._sessions:
            return self._sessions[session_id]
        log = self._log(session_id)
        if not log.is_of_this_project():
            log.read()  # For its error, which says why.
        return self._open(log)

    def trust_in(self, session_id: str | None) -> ProjectTrust | None:
        session = self._sessions.get(session_id or "")
        return session.player.settings.trust if session else None

    def folder_of(self, session_id: str) -> Path:
        return self._log(session_id).folder

    def warm_up(self) -> None:
        task = asyncio.create_task(self.project.warm_up())
        self._warming.add(task)
        task.add_done_callback(self._warming.discard)

    def cancel_all(self) -> None:
        for session in self._sessions.values():
            session.cancel_now()

    async def list_sessions(self, cursor: str | None) -> ListSessionsResult:
        await self._expire_sessions()
        return await asyncio.to_thread(archive.list_sessions, self._paths, cursor)

    async def load(self, session_id: str) -> LoadSessionResult:
        session = self.session(session_id)
        # Holding it closes what a crash left open. One that runs elsewhere is only read.
        with contextlib.suppress(SessionError):
            async with session.held():
                pass
        stored = await asyncio.to_thread(self._log(session_id).read)
        events = await asyncio.to_thread(join_deltas, stored.events)
        return LoadSessionResult(events=events, model=stored.choice.model, mode=stored.choice.mode)

    async def export(self, session_id: str) -> str:
        def render(events: Sequence[dict[str, object]]) -> str:
            nested = ((event, bool(e.parent_call_id)) for e, event in events_from_wire(events))
            return to_markdown(self._log(session_id).title, nested)

        return await asyncio.to_thread(render, (await self.load(session_id)).events)

    async def rename(self, session_id: str, title: str) -> None:
        await asyncio.to_thread(self._log(self.session(session_id).id).rename, one_line(title))

    async def delete(self, session_id: str) -> None:
        await self.session(session_id).close()
        self._sessions.pop(session_id, None)
        await asyncio.to_thread(archive.delete, self._log(session_id))

    async def review_trust(self) -> bool:
        needs_trust = await self.project.review_trust(self.editor)
        for session in self._sessions.values():
            session.player.settings.trust.forget()
        return needs_trust

    async def until_idle(self) -> None:
        for session in list(self._sessions.values()):
            await session.until_idle()

    async def close(self) -> None:
        for task in self._warming:
            task.cancel()
        await asyncio.gather(*(session.close() for session in self._sessions.values()))
        await asyncio.gather(self.project.pool.close(), self.project.records.flush())
        await process.end_all()
        await self._expire_sessions()

    async def _expire_sessions(self) -> None:
        # Not a project's setting, which could otherwise delete all of the user's chats.
        loaded, _ = await self.project.loaded()
        if days := loaded.settings(is_trusted=False).keep_sessions_days:
            await asyncio.to_thread(archive.delete_older_than, self._paths, days, {*self._sessions})

    def _open(self, log: SessionLog) -> Session:
        player = TurnRunner(log, self.project, self.editor)
        return self._sessions.setdefault(log.session_id, Session(log, player, self.editor))

    def _log(self, session_id: str) -> SessionLog:
        return SessionLog(
            self._paths.home, session_id, self._paths.root, Keys(self.project.environ)
        )
