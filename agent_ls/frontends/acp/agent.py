"""`agent-ls acp`: connects ACP's methods to the sessions."""

import argparse
import asyncio
import contextlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from acp import PROTOCOL_VERSION, Client, RequestError, run_agent, schema
from acp.connection import StreamDirection, StreamEvent
from pydantic import ValidationError

from agent_ls import __version__
from agent_ls.frontends.acp.editor import AcpEditor
from agent_ls.frontends.acp.options import SessionOptions
from agent_ls.frontends.acp.requests import blocks_of, server_of
from agent_ls.frontends.acp.updates import Updates
from agent_ls.frontends.wording import ending_text
from agent_ls.project import listings
from agent_ls.project.project import Project
from agent_ls.protocol.base import MODES, Mode
from agent_ls.protocol.events import events_from_wire
from agent_ls.protocol.methods import PromptParams
from agent_ls.session.session import Session
from agent_ls.store.replay import SessionError
from agent_ls.util.system import on_exit_signal
from agent_ls.util.text import explain

# Not "refusal" for a block: a client then drops the turn, and with it the hook's reason.
_STOP_REASONS: dict[str, Any] = {
    "cancelled": "cancelled",
    "lengthLimit": "max_tokens",
    "stopLimit": "max_turn_requests",
    "stepLimit": "max_turn_requests",
    "costLimit": "max_turn_requests",
}


@dataclass(frozen=True)
class _OpenSession:
    """A session that the client has created or loaded."""

    project: Project
    session: Session
    options: SessionOptions
    # Requests are handled side by side. This makes a change of options, a prompt and a cancellation
    # take effect in the order in which the client sent them.
    in_order: asyncio.Lock = field(default_factory=asyncio.Lock)


class AcpAgent:
    """The ACP agent for one connection. It has a project for each folder that the client names."""

    def __init__(self) -> None:
        self._projects: dict[str, Project] = {}
        self._sessions: dict[str, _OpenSession] = {}
        # By the id of each session/load request that is not answered yet: its session's id.
        self._loading: dict[object, str] = {}
        # The same for session/prompt, and the ids of those requests that the client has withdrawn.
        self._prompting: dict[object, str] = {}
        self._withdrawn: set[object] = set()
        # By session: the update that must follow the answer to session/new or session/load.
        self._after_answer: dict[str, schema.AvailableCommandsUpdate] = {}

    def on_connect(self, client: Client) -> None:
        self._editor = AcpEditor(client, self._on_mode_changed)

    def observe(self, event: StreamEvent) -> None:
        """Follows the requests that are open, since their handlers do not get their ids.

        A session's commands and models follow the answer that tells the client of the session.
        """
        message = event.message
        if event.direction is StreamDirection.INCOMING:
            match message:
                case {
                    "id": int() | str() as request_id,
                    "method": "session/load" | "session/prompt" as method,
                    "params": {"sessionId": str(session_id)},
                }:
                    requests = self._loading if method == "session/load" else self._prompting
                    requests[request_id] = session_id
                case {"method": "$/cancel_request", "params": {"requestId": int() | str() as key}}:
                    self._withdrawn |= {key} & self._prompting.keys()
        elif "method" not in message and isinstance(message.get("id"), int | str):
            self._prompting.pop(message["id"], None)
            self._withdrawn.discard(message["id"])
            created = (message.get("result") or {}).get("sessionId", "")
            session_id = self._loading.pop(message["id"], created)
            if update := self._after_answer.pop(session_id, None):
                self._editor.send(session_id, update)
                self._sessions[session_id].options.start_listing()

    async def initialize(
        self, client_capabilities: schema.ClientCapabilities | None = None, **_: Any
    ) -> schema.InitializeResponse:
        elicitation = client_capabilities.elicitation if client_capabilities else None
        self._editor.has_forms = elicitation is not None and elicitation.form is not None
        capabilities = schema.AgentCapabilities(
            load_session=True,
            prompt_capabilities=schema.PromptCapabilities(image=True),
            mcp_capabilities=schema.McpCapabilities(http=True, sse=True),
            session_capabilities=schema.SessionCapabilities(list=schema.SessionListCapabilities()),
        )
        about = schema.Implementation(name="agent-ls", version=__version__)
        return schema.InitializeResponse(
            protocol_version=PROTOCOL_VERSION, agent_capabilities=capabilities, agent_info=about
        )

    async def new_session(
        self, cwd: str, mcp_servers: Sequence[Any] | None = None, **_: Any
    ) -> schema.NewSessionResponse:
        # It is stored at its first prompt, since a client opens one whenever its panel shows.
        project = self._project(cwd)
        session = project.sessions.create()
        modes = await self._open(project, session, mcp_servers or ())
        options = self._sessions[session.id].options.for_answer()
        return schema.NewSessionResponse(session_id=session.id, modes=modes, config_options=options)

    async def load_session(
        self, cwd: str, session_id: str, mcp_servers: Sequence[Any] | None = None, **_: Any
    ) -> schema.LoadSessionResponse:
        project, updates = self._project(cwd), Updates(is_replay=True)
        opened = self._sessions.get(session_id)
        with _as_request_errors():
            session = project.sessions.get(session_id)
            async with opened.in_order if opened else contextlib.nullcontext():
                # Loading takes the stored mode, which must not replace one that this client chose.
                chosen = session.mode.chosen
                stored = await project.sessions.load(session_id)
                session.mode.chosen = chosen or stored.mode
        for envelope, event in events_from_wire(stored.events):
            for update in updates.of(event, is_nested=bool(envelope.parent_call_id)):
                self._editor.send(session_id, update)
        # The events lack the undone turns, whose cost counts too.
        for update in updates.usage(stored.chat_cost):
            self._editor.send(session_id, update)
        await self._editor.until_sent()
        modes = await self._open(project, session, mcp_servers or ())
        options = self._sessions[session_id].options.for_answer()
        return schema.LoadSessionResponse(modes=modes, config_options=options)

    async def list_sessions(
        self, cwd: str | None = None, cursor: str | None = None, **_: Any
    ) -> schema.ListSessionsResponse:
        project = self._project(cwd or os.getcwd())
        page, root = await project.sessions.list_stored(cursor), str(project.paths.root)
        sessions = [schema.SessionInfo(cwd=root, **dict(summary)) for summary in page.sessions]
        return schema.ListSessionsResponse(sessions=sessions, next_cursor=page.next_cursor)

    async def set_session_mode(
        self, session_id: str, mode_id: Any, **_: Any
    ) -> schema.SetSessionModeResponse:
        if mode_id not in MODES:
            raise RequestError(-32602, f'There is no mode "{mode_id}".')
        opened = self._opened(session_id)
        with _as_request_errors():
            async with opened.in_order:
                await opened.session.set_mode(mode_id)
                opened.options.show_mode(mode_id)
        return schema.SetSessionModeResponse()

    async def set_config_option(
        self, session_id: str, config_id: str, value: str | bool, **_: Any
    ) -> schema.SetSessionConfigOptionResponse:
        opened = self._opened(session_id)
        if config_id == "mode":
            await self.set_session_mode(session_id, value)
        else:
            with _as_request_errors():
                async with opened.in_order:
                    await opened.options.choose(config_id, str(value))
        # An update that is still queued would else put the earlier value back.
        await self._editor.until_sent()
        return schema.SetSessionConfigOptionResponse(config_options=opened.options.for_answer())

    async def prompt(
        self, session_id: str, prompt: Sequence[Any], **_: Any
    ) -> schema.PromptResponse:
        """Runs one turn, and answers only when it has ended, as ACP requires."""
        opened = self._opened(session_id)
        with _as_request_errors():
            content = [block for given in prompt for block in blocks_of(given)]
            async with opened.in_order:
                params = PromptParams(
                    content=content,
                    session_id=session_id,
                    mode=await opened.options.mode_for_prompt(),
                    model=opened.options.model,
                    effort=opened.options.effort,
                )
                turn_id = (await opened.project.prompt(params)).turn_id
        try:
            ending = await self._editor.ending_of(turn_id)
        except asyncio.CancelledError:
            # Unless the client withdrew the request, the connection is closing.
            is_withdrawn = any(self._prompting[key] == session_id for key in self._withdrawn)
            opened.session.cancel_now(turn_id, is_interrupted=not is_withdrawn)
            raise
        await opened.options.refresh()
        await self._editor.until_sent()
        if ending.reason == "error":
            raise RequestError(-32603, ending_text(ending))
        return schema.PromptResponse(stop_reason=_STOP_REASONS.get(ending.reason, "end_turn"))

    async def cancel(self, session_id: str, **_: Any) -> None:
        if opened := self._sessions.get(session_id):
            async with opened.in_order:
                await opened.session.cancel()

    async def close(self) -> None:
        for opened in self._sessions.values():
            opened.options.stop_listing()
        await asyncio.gather(*(project.close() for project in self._projects.values()))

    def _on_mode_changed(self, session_id: str, mode: Mode) -> None:
        if opened := self._sessions.get(session_id):
            opened.options.show_mode(mode)

    def _project(self, cwd: str) -> Project:
        """Returns the folder's project, which is created on first use."""
        if not os.path.isdir(cwd):
            raise RequestError(-32602, f"There is no folder {cwd}.")
        if (root := os.path.realpath(cwd)) not in self._projects:
            self._projects[root] = Project(Path(root), os.environ, self._editor)
            self._projects[root].start_warm_up()
        return self._projects[root]

    def _opened(self, session_id: str) -> _OpenSession:
        if session_id not in self._sessions:
            raise RequestError(-32602, f"There is no open session {session_id}. Load it first.")
        return self._sessions[session_id]

    async def _open(
        self, project: Project, session: Session, servers: Sequence[Any]
    ) -> schema.SessionModeState:
        """Makes a session ready for the client's requests, and returns its modes."""
        settings = await project.likely_settings()
        options = SessionOptions(project, session, settings, partial(self._editor.send, session.id))
        opened = self._sessions.setdefault(session.id, _OpenSession(project, session, options))
        session.use_editors_servers(list(map(server_of, servers)))
        commands = [
            schema.AvailableCommand.model_validate(
                {
                    "name": c.name,
                    "description": c.description,
                    "input": {"hint": c.argument_hint} if c.argument_hint else None,
                }
            )
            for c in (await listings.list_commands(project)).commands
        ]
        mode = settings.mode_limits.in_place_of(session.mode.shown or settings.mode)
        opened.options.mode = mode
        session.mode.mark_announced(mode)
        modes = schema.SessionModeState(
            current_mode_id=mode,
            available_modes=[
                schema.SessionMode(id=m, name=m.title(), description=MODES[m])
                for m in opened.options.modes
            ],
        )
        self._after_answer[session.id] = schema.AvailableCommandsUpdate(available_commands=commands)
        return modes


@contextlib.contextmanager
def _as_request_errors() -> Iterator[None]:
    """Turns a bad request's error into ACP's, with its message."""
    try:
        yield
    except (SessionError, ValidationError) as error:
        raise RequestError(
            -32602, explain(error) if isinstance(error, ValidationError) else str(error)
        ) from None


async def _serve() -> None:
    agent: Any = AcpAgent()
    serving = asyncio.create_task(run_agent(agent, observers=[agent.observe]))
    on_exit_signal(serving.cancel)
    await asyncio.wait([serving])
    await agent.close()
    # All is stored and ended. A normal exit would wait for any thread that is still at work.
    os._exit(0)


def serve(_: argparse.Namespace) -> None:
    """Serves ACP on stdio until the client leaves or a signal arrives."""
    asyncio.run(_serve())
