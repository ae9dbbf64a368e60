"""Wraps the `mcp` package. It is slow to import, so this module is loaded in a thread."""

import asyncio
import contextlib
import logging
import os
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, TextIO

import httpx2
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.oauth import AuthorizationRequiredError, OAuthError
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.client.subscriptions import ListenNotSupportedError, SubscriptionLost
from mcp.shared.exceptions import ConnectionClosedError
from mcp_types import Implementation, PromptListChangedNotification, ToolListChangedNotification
from pydantic import BaseModel

from agent_ls import __version__
from agent_ls.tools.mcp import oauth
from agent_ls.tools.mcp.secrets import Secrets
from agent_ls.tools.mcp.server import McpServer
from agent_ls.tools.portable_schema import portable
from agent_ls.util import http, process
from agent_ls.util.jsonc import Json

MAX_PAGES = 100
# Far more than is shown, so that a secret is hidden before the text is cut.
_STDERR_BYTES = 20_000
_LIST_PROMPTS_SECONDS = 3
# A process that the server started may keep its stderr open.
_DRAIN_SECONDS = 1

# They log a traceback for each line of noise. We report what matters ourselves.
for name in ("mcp", "client"):
    logging.getLogger(name).setLevel(logging.CRITICAL)


async def _repair_schemas(message: Any, call_next: Any) -> Json:
    """Repairs malformed schemas in a list of tools, or the package would refuse all of them."""
    result = await call_next(message)
    for tool in result.get("tools", ()) if message.method == "tools/list" else ():
        schema = tool.get("inputSchema") or {}
        fields = schema.get("properties") or {}
        is_valid = schema.get("type") == "object" and isinstance(schema.get("required", []), list)
        if not (
            is_valid
            and isinstance(fields, dict)
            and all(isinstance(f, dict) for f in fields.values())
        ):
            tool["inputSchema"] = portable(schema)
        tool.pop("outputSchema", None)
    return result


def _first(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error


def _as_json(result: BaseModel) -> Json:
    return result.model_dump(mode="json", by_alias=True, exclude_none=True)


async def _all_pages(list_page: Callable[..., Awaitable[BaseModel]], key: str) -> list[Json]:
    items, cursor = [], None
    for _ in range(MAX_PAGES):
        page = _as_json(await list_page(cursor=cursor))
        items += page[key]
        if page.get("nextCursor") in (None, "", cursor):
            break
        cursor = page["nextCursor"]
    return items


class McpClient:
    """Speaks MCP to one server, for as long as its McpConnection lives."""

    def __init__(self, on_change: Callable[[], None], token_folder: Path, secrets: Secrets) -> None:
        """`on_change` is called, on any thread, when the lists should be read again."""
        self.stderr = process.Capture(_STDERR_BYTES)
        self.is_noisy = False
        self._on_change, self._token_folder, self._secrets = on_change, token_folder, secrets
        self._last_status: int | None = None
        self._draining: threading.Thread | None = None

    @contextlib.asynccontextmanager
    async def open(self, server: McpServer, env: Mapping[str, str]) -> AsyncIterator[None]:
        """Starts or reaches the server, and stays connected for the length of the block."""

        async def on_message(message: Any) -> None:
            self.is_noisy |= isinstance(message, ValueError)
            if isinstance(message, ToolListChangedNotification | PromptListChangedNotification):
                self._on_change()

        async with (
            self._transport(server, env) as streams,
            Client(
                contextlib.nullcontext(streams),
                message_handler=on_message,
                client_info=Implementation(name="agent-ls", version=__version__),
                cache=None,
                middleware=[_repair_schemas],
                # A result that misses its own schema is still of use to the model.
                validate_tool_results=False,
            ) as self._client,
        ):
            yield

    async def listen(self) -> None:
        """Subscribes to changes of the lists, which newer servers report only when asked."""
        with contextlib.suppress(ListenNotSupportedError, SubscriptionLost, MCPError, OAuthError):
            async with self._client.listen(
                tools_list_changed=True, prompts_list_changed=True
            ) as changes:
                async for _ in changes:
                    self._on_change()

    @property
    def instructions(self) -> str:
        return self._client.instructions or ""

    async def list_tools(self) -> list[Json]:
        has_tools = self._client.server_capabilities.tools
        return await _all_pages(self._client.list_tools, "tools") if has_tools else []

    async def list_prompts(self) -> list[Json]:
        """Returns the prompts, or none if the server cannot list them. Its tools may still work."""
        if self._client.server_capabilities.prompts:
            with contextlib.suppress(MCPError, OAuthError, ValueError, TimeoutError):
                async with asyncio.timeout(_LIST_PROMPTS_SECONDS):
                    return await _all_pages(self._client.list_prompts, "prompts")
        return []

    async def call(self, tool: str, args: Json) -> Json:
        return await self._result(self._client.call_tool(tool, args))

    async def get_prompt(self, name: str, args: dict[str, str]) -> Json:
        return await self._result(self._client.get_prompt(name, args))

    async def _result(self, request: Awaitable[BaseModel]) -> Json:
        try:
            return _as_json(await request)
        except MCPError:  # Listing again shows whether the server or its session has gone.
            self._on_change()
            raise

    async def until_stderr_is_read(self) -> None:
        """Waits briefly for what a server that has ended printed last, which often says why."""
        if self._draining:
            await asyncio.to_thread(self._draining.join, _DRAIN_SECONDS)

    def sign_in_needed(self, error: BaseException) -> AuthorizationRequiredError | None:
        """Returns the cause of a failure, if signing in would cure it."""
        return oauth.sign_in_needed(_first(error))

    def explain(self, error: BaseException) -> str:
        """Returns the cause of a failure, in words for the user."""
        error = _first(error)
        if self._last_status in (401, 403):
            return f'it answered {self._last_status}. Give it a valid token in "headers"'
        if isinstance(error, OAuthError):
            return oauth.explain(error)
        if isinstance(error, ConnectionClosedError):
            return "it closed the connection"
        if isinstance(error, httpx2.HTTPError):  # Its text can quote an address with a token.
            return f"the request failed ({type(error).__name__})"
        return str(error) or type(error).__name__

    @contextlib.asynccontextmanager
    async def _transport(self, server: McpServer, env: Mapping[str, str]) -> AsyncIterator[Any]:
        """Starts or reaches the server, and yields the streams to read from and write to."""
        async with contextlib.AsyncExitStack() as stack:
            if server.url is None:
                program = StdioServerParameters(
                    command=server.argv[0],
                    args=list(server.argv[1:]),
                    env=process.marked({**env, **dict(server.env)})[0],
                    cwd=server.cwd,
                )
                with self._stderr_pipe() as pipe:
                    streams = await stack.enter_async_context(stdio_client(program, pipe))
            else:
                client = await self._open_http_client(server)
                stack.push_async_callback(client.aclose)
                streams = await stack.enter_async_context(
                    sse_client(server.url, httpx_client_factory=lambda *_, **__: client)
                    if server.is_sse
                    else streamable_http_client(server.url, http_client=client)
                )
            yield streams

    async def _open_http_client(self, server: McpServer) -> "http.Client":
        async def note(response: httpx2.Response) -> None:
            self._last_status = response.status_code
            if auth and (header := response.request.headers.get("Authorization")):
                self._secrets.add_token(header.removeprefix("Bearer "))

        auth = None
        if server.may_use_oauth:
            auth = oauth.ServerOAuth(server, self._token_folder).for_requests()
        return await http.open_client(
            headers=server.headers, auth=auth, event_hooks={"response": [note]}
        )

    @contextlib.contextmanager
    def _stderr_pipe(self) -> Iterator[TextIO]:
        """Yields a pipe for the server's stderr. A thread drains it, so the server never blocks."""
        read_end, write_end = os.pipe()

        def drain() -> None:
            while data := os.read(read_end, 65_536):
                self.stderr.add(data)
            os.close(read_end)
            self._on_change()  # It has most likely died, which the listing will show.

        self._draining = threading.Thread(target=drain, daemon=True)
        self._draining.start()
        with open(write_end, "w") as pipe:
            yield pipe
