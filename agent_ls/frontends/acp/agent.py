"""`agent-ls acp`: connects ACP's methods to the sessions."""

import asyncio
import contextlib
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from uuid import uuid4

from acp import PROTOCOL_VERSION, Client, RequestError, run_agent, schema
from pydantic import ValidationError

from agent_ls import __version__
from agent_ls.frontends.acp.editor import AcpEditor
from agent_ls.frontends.acp.updates import Updates
from agent_ls.project.sessions import Host
from agent_ls.protocol.base import MODES, Mode
from agent_ls.protocol.content import Block, FileBlock, ImageBlock, TextBlock
from agent_ls.protocol.events import Envelope, events_from_wire
from agent_ls.protocol.methods import PromptParams
from agent_ls.store.replay import SessionError
from agent_ls.tools.mcp.server import McpServer
from agent_ls.util.system import on_exit_signal
from agent_ls.util.text import explain

# Not "refusal" for a block: a client then drops the turn, and with it the hook's reason.
_STOP_REASONS: dict[str, Any] = {
    "cancelled": "cancelled",
    "lengthLimit": "max_tokens",
    "stopLimit": "max_turn_requests",
    "stepLimit": "max_turn_requests",
}


@dataclass
class _Chat:
    host: Host
    servers: list[McpServer]
    # A chat is stored at its first prompt, since a client opens one whenever its panel shows.
    is_stored: bool
    # For the next prompt. None leaves it to the settings.
    mode: Mode | None = None
    # The mode of each turn that is running or queued.
    turns: dict[str, Mode | None] = field(default_factory=dict)


class AcpAgent:
    def __init__(self) -> None:
        self._hosts: dict[str, Host] = {}
        self._chats: dict[str, _Chat] = {}

    def on_connect(self, client: Client) -> None:
        self._editor = AcpEditor(client, self._note_mode)

    async def initialize(self, **_: Any) -> schema.InitializeResponse:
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
        session_id, host = str(uuid4()), self._host(cwd)
        self._chats[session_id] = _Chat(
            host, list(map(_server, mcp_servers or ())), is_stored=False
        )
        return schema.NewSessionResponse(
            session_id=session_id, modes=await self._greet(session_id, None)
        )

    async def load_session(
        self, cwd: str, session_id: str, mcp_servers: Sequence[Any] | None = None, **_: Any
    ) -> schema.LoadSessionResponse:
        host, updates = self._host(cwd), Updates(is_replay=True)
        with _explained():
            stored = await host.load(session_id)
        chat = self._chats.setdefault(session_id, _Chat(host, [], is_stored=True))
        chat.servers, chat.mode = list(map(_server, mcp_servers or ())), chat.mode or stored.mode
        for envelope, event in events_from_wire(stored.events):
            for update in updates.of(event, is_nested=bool(envelope.parent_call_id)):
                self._editor.send(session_id, update)
        await self._editor.until_sent()
        return schema.LoadSessionResponse(modes=await self._greet(session_id, chat.mode))

    async def list_sessions(
        self, cwd: str | None = None, cursor: str | None = None, **_: Any
    ) -> schema.ListSessionsResponse:
        host = self._host(cwd or os.getcwd())
        page, root = await host.list_sessions(cursor), str(host.project.paths.root)
        sessions = [schema.SessionInfo(cwd=root, **dict(summary)) for summary in page.sessions]
        return schema.ListSessionsResponse(sessions=sessions, next_cursor=page.next_cursor)

    async def set_session_mode(
        self, session_id: str, mode_id: Any, **_: Any
    ) -> schema.SetSessionModeResponse:
        if mode_id not in MODES:
            raise RequestError(-32602, f'There is no mode "{mode_id}".')
        self._chat(session_id).mode = mode_id
        await self._hold_turns_to_mode(session_id)
        return schema.SetSessionModeResponse()

    async def prompt(
        self, session_id: str, prompt: Sequence[Any], **_: Any
    ) -> schema.PromptResponse:
        chat = self._chat(session_id)
        with _explained():
            content = [block for given in prompt for block in _blocks(given)]
            params = PromptParams(content=content, session_id=session_id, mode=chat.mode)
            session = (
                chat.host.session(session_id)
                if chat.is_stored
                else chat.host.new_session(content, session_id)
            )
            chat.is_stored, session.player.clients_servers = True, chat.servers
            turn_id = await session.submit(params)
        chat.turns[turn_id] = params.mode
        try:
            if chat.mode != params.mode:  # It changed while the prompt was being stored.
                await self._hold_turns_to_mode(session_id)
            ending = await self._editor.ending_of(turn_id)
        except asyncio.CancelledError:
            session.cancel_now(turn_id)
            raise
        finally:
            del chat.turns[turn_id]
        if ending.reason == "error":
            raise RequestError(-32603, ending.message or "The turn failed.")
        return schema.PromptResponse(stop_reason=_STOP_REASONS.get(ending.reason, "end_turn"))

    async def cancel(self, session_id: str, **_: Any) -> None:
        if (chat := self._chats.get(session_id)) and chat.is_stored:
            await chat.host.session(session_id).cancel()

    async def close(self) -> None:
        await asyncio.gather(*(host.close() for host in self._hosts.values()))

    def _note_mode(self, envelope: Envelope, mode: Mode) -> None:
        chat = self._chats[envelope.session_id]
        chat.mode = mode
        if envelope.turn_id in chat.turns:
            chat.turns[envelope.turn_id] = mode

    async def _hold_turns_to_mode(self, session_id: str) -> None:
        """A turn keeps its mode, so one that may do more than the client now shows must end."""
        chat = self._chats[session_id]
        project = chat.host.project
        # Which of these a turn has depends on the answer to the trust question.
        by_settings = (await project.likely_settings()).mode, (await project.safe_settings()).mode
        modes = {turn: mode or max(by_settings, key=_freedom) for turn, mode in chat.turns.items()}
        if not (new := chat.mode):
            return
        if freer := [turn for turn, mode in modes.items() if _freedom(mode) > _freedom(new)]:
            self._editor.tell(session_id, f"Stopped, because a turn cannot change to {new} mode.")
            for turn_id in freer:
                chat.host.session(session_id).cancel_now(turn_id)
        elif any(mode != new for mode in modes.values()):
            self._editor.tell(session_id, f"The mode is {new} from the next prompt on.")

    def _host(self, cwd: str) -> Host:
        if not os.path.isdir(cwd):
            raise RequestError(-32602, f"There is no folder {cwd}.")
        if (root := os.path.realpath(cwd)) not in self._hosts:
            self._hosts[root] = Host(Path(root), os.environ, self._editor)
            self._hosts[root].warm_up()
        return self._hosts[root]

    def _chat(self, session_id: str) -> _Chat:
        if session_id not in self._chats:
            raise RequestError(-32602, f"There is no open session {session_id}. Load it first.")
        return self._chats[session_id]

    async def _greet(self, session_id: str, mode: Mode | None) -> schema.SessionModeState:
        project = self._chats[session_id].host.project
        commands = [
            schema.AvailableCommand.model_validate(
                {
                    "name": c.name,
                    "description": c.description,
                    "input": c.argument_hint and {"hint": c.argument_hint},
                }
            )
            for c in (await project.list_commands()).commands
        ]
        modes = schema.SessionModeState(
            current_mode_id=mode or (await project.likely_settings()).mode,
            available_modes=[
                schema.SessionMode(id=m, name=m.title(), description=d) for m, d in MODES.items()
            ],
        )
        # After the answer, before which the client does not know this session.
        update = schema.AvailableCommandsUpdate(available_commands=commands)
        asyncio.get_running_loop().call_later(0.05, self._editor.send, session_id, update)
        return modes


@contextlib.contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (SessionError, ValidationError) as error:
        raise RequestError(
            -32602, explain(error) if isinstance(error, ValidationError) else str(error)
        ) from None


def _freedom(mode: str) -> int:
    return [*map(str, MODES)].index(mode)


def _blocks(given: Any) -> Iterator[Block]:
    """A file is read by us, whatever text came with it, so that the guards judge that."""
    source = getattr(given, "resource", given)
    if isinstance(given, schema.TextContentBlock):
        yield TextBlock(text=given.text)
    elif isinstance(given, schema.ImageContentBlock):
        yield ImageBlock(mime_type=given.mime_type, data=given.data)
    elif (uri := getattr(source, "uri", "")).startswith("file:"):
        lines = re.search(r"#L(\d+)(?:[:-]L?(\d+))?$", uri)
        bounds = lines and (max(0, int(lines[1]) - 1), int(lines[2] or lines[1]))
        selection = bounds and {
            k: {"line": n, "character": 0} for k, n in zip(("start", "end"), bounds, strict=True)
        }
        yield FileBlock.model_validate({"uri": uri.partition("#")[0], "range": selection})
    elif uri:
        yield TextBlock(text=f"{uri}\n{getattr(source, 'text', '')}".strip())
    else:
        raise SessionError("agent-ls takes text, images and files.")


def _server(given: Any) -> McpServer:
    def pairs(key: str) -> tuple[tuple[str, str], ...]:
        return tuple((entry.name, entry.value) for entry in getattr(given, key, ()))

    is_program = isinstance(given, schema.McpServerStdio)
    return McpServer(
        given.name,
        source="the editor's settings",
        argv=(given.command, *given.args) if is_program else (),
        env=pairs("env"),
        url=None if is_program else getattr(given, "url", ""),
        headers=pairs("headers"),
        is_sse=isinstance(given, schema.SseMcpServer),
    )


async def _serve() -> None:
    agent: Any = AcpAgent()
    serving = asyncio.create_task(run_agent(agent))
    on_exit_signal(serving.cancel)
    await asyncio.wait([serving])
    await agent.close()
    # All is stored and ended. A normal exit would wait for any thread that is still at work.
    os._exit(0)


def serve() -> None:
    asyncio.run(_serve())
