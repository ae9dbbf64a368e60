"""One running MCP server: its tools, prompts and instructions, and what is wrong with it."""

import asyncio
import contextlib
import importlib
import re
import time
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from agent_ls.tools.base import ToolError
from agent_ls.tools.mcp.env_file import read_env_file
from agent_ls.tools.mcp.secrets import Secrets
from agent_ls.tools.mcp.server import McpServer
from agent_ls.util.jsonc import Json
from agent_ls.util.text import clip, one_line

if TYPE_CHECKING:
    from mcp.client.oauth import Challenge

    from agent_ls.tools.mcp.client import McpClient

# Long enough for a first start that downloads the server.
START_SECONDS = 120
_RELIST_SECONDS = 2


class McpConnection:
    """Keeps one server connected and its tools listed, until it fails or `task` is cancelled."""

    def __init__(self, server: McpServer, env: Mapping[str, str], token_folder: Path) -> None:
        self.server, self.secrets = server, Secrets(server)
        self._env, self._token_folder = env, token_folder
        # As the server lists them.
        self.tools: list[Json] = []
        self.prompts: list[Json] = []
        self.instructions = ""
        self._is_stopped = False
        self._start()

    def _start(self) -> None:
        # Unset while the `mcp` package loads, which is not the server's time.
        self._started: asyncio.Future[float] = asyncio.get_running_loop().create_future()
        # Set once it has listed its tools, or failed.
        self.has_settled = asyncio.Event()
        self.needs_sign_in = False
        # What the server asked for when it last refused a request.
        self.challenge: Challenge | None = None
        self._tokens_when_refused = 0
        self._failure: str | None = None
        self._env_file_problem: str | None = None
        self._client: McpClient | None = None
        self._tools_changed, self._tools_are_current = asyncio.Event(), asyncio.Event()
        self._deadline = asyncio.timeout(START_SECONDS)
        self.task = asyncio.create_task(self._keep_open())

    def retry(self, env: Mapping[str, str]) -> None:
        """Starts the server again if it has failed. A running turn then gets its tools too."""
        if self.has_failed and not self._is_stopped:
            self._env = env
            self._start()
        elif self.needs_sign_in and self._tokens_when_refused != self._tokens_time():
            # The user may have signed in from a terminal. The next call shows whether they have.
            self.needs_sign_in, self.challenge = False, None

    def after_sign_in(self) -> None:
        self.needs_sign_in, self.challenge = False, None
        self.retry(self._env)

    def stop(self) -> None:
        self._is_stopped = True
        self.task.cancel()

    @property
    def has_failed(self) -> bool:
        return self._failure is not None

    @property
    def host(self) -> str:
        """The start of the server's address. The rest may hold a token."""
        return self.secrets.redact_all(re.sub(r"(?<=[^/:])[/?#].*", "", self.server.url or ""))

    @property
    def problem(self) -> str | None:
        """The warning to show the user about this server, if there is one."""
        subject = f"The MCP server {self.server.name}"
        if self.needs_sign_in:
            return self._sign_in_advice()
        if self._failure:
            return f"{subject} is not available: {self._failure}. {self._failure_advice()}"
        if not self.has_settled.is_set():
            return f"{subject} is slow to start. Its tools are added when it is ready."
        if self._client and self._client.is_noisy:
            return f"{subject} prints text on stdout that is not MCP. It should log to stderr."
        return self._env_file_problem

    @property
    def is_problem_minor(self) -> bool:
        """Whether it only lacks a sign-in, or runs without some of its `envFile`."""
        return self.needs_sign_in or self.problem == self._env_file_problem

    def _sign_in_advice(self) -> str:
        subject, command = f"The MCP server {self.server.name}", self.server.command_to("login")
        if self.challenge and self.challenge.insufficient_scope:
            scopes = one_line(" ".join(self.challenge.scopes))
            return (
                f"{subject} needs a sign-in with more scopes ({scopes}). Accept the offer at the "
                f'next prompt, or add them to "oauth.scopes" and run: {command}'
            )
        return f"{subject} needs a sign-in. Run: {command}"

    def _failure_advice(self) -> str:
        server = self.server
        sentences = [f"It is set in {server.source}, and is tried again at the next prompt."]
        if self._env_file_problem:
            sentences.append(self._env_file_problem)
        if server.inputs:
            sentences.append(f"To forget its inputs, run `{server.command_to('logout')}`.")
        if stderr := self._client and self._client.stderr.text.strip():
            sentences.append(f"It said: {clip(self.secrets.redact_all(stderr), 1000)}")
        return " ".join(sentences)

    async def until_ready(self, seconds: float) -> None:
        """Waits for the tools, until `seconds` after the server's start.

        Counting from the start means that a slow server holds up only the first prompt.
        """
        await asyncio.wait([self._started, self.task], return_when=asyncio.FIRST_COMPLETED)
        if self._started.done():
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(self._started.result() + seconds - time.monotonic()):
                    await self.has_settled.wait()

    async def call(self, tool: str, args: Json) -> Json:
        """Calls one of the server's tools, and returns its result. Raises ToolError."""
        return await self._request(lambda client: client.call(tool, args))

    async def get_prompt(self, name: str, args: dict[str, str]) -> list[Json]:
        """Returns the messages of one of the server's prompts. Raises ToolError."""
        return (await self._request(lambda client: client.get_prompt(name, args)))["messages"]

    async def _request(self, send: Callable[["McpClient"], Awaitable[Json]]) -> Json:
        subject, seconds = f"The MCP server {self.server.name}", self.server.call_seconds
        if not (client := self._client) or self.task.done() or not self.has_settled.is_set():
            raise ToolError(f"{subject} is no longer running.")
        try:
            async with asyncio.timeout(seconds):
                return await send(client)
        except TimeoutError:
            raise ToolError(
                f"{subject} did not answer in {seconds:g} s. The call may still have taken effect."
            ) from None
        except Exception as error:
            if self._note_sign_in(client, error):
                raise ToolError(f"Only the user can fix this. {self._sign_in_advice()}") from None
            cause = one_line(self.secrets.redact(client.explain(error)), 2000)
            raise ToolError(f"{subject} failed: {cause}") from None
        finally:
            await self._wait_for_new_tools()

    def _note_sign_in(self, client: "McpClient", error: Exception) -> bool:
        """Returns whether the failure calls for a sign-in, and keeps what that needs."""
        if refusal := client.sign_in_needed(error):
            self.needs_sign_in, self.challenge = True, refusal.challenge
            self._tokens_when_refused = self._tokens_time()
        return refusal is not None

    def _tokens_time(self) -> int:
        """Returns when any process last stored a token, or 0 if none has."""
        try:
            return max(path.stat().st_mtime_ns for path in self._token_folder.iterdir())
        except (OSError, ValueError):
            return 0

    async def _wait_for_new_tools(self) -> None:
        """Waits briefly for a new list of tools, if the call changed them, for the next step."""
        if not ((task := asyncio.current_task()) and task.cancelling()):
            await asyncio.sleep(0.001)
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._tools_are_current.wait(), _RELIST_SECONDS)

    async def _keep_open(self) -> None:
        loop = asyncio.get_running_loop()

        def on_change() -> None:
            with contextlib.suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(self._tools_are_current.clear)
                loop.call_soon_threadsafe(self._tools_changed.set)

        module = await asyncio.to_thread(importlib.import_module, "agent_ls.tools.mcp.client")
        env = {**self._env, **await self._read_env_file()}
        self._started.set_result(time.monotonic())
        client = self._client = module.McpClient(on_change, self._token_folder, self.secrets)
        try:
            async with self._deadline, client.open(self.server, env), asyncio.TaskGroup() as tasks:
                tasks.create_task(client.listen())
                await self._follow_tools(client)
        except TimeoutError:
            self._failure = f"it did not start in {START_SECONDS} s"
        except Exception as error:
            await client.until_stderr_is_read()
            self._note_sign_in(client, error)
            cause = self.secrets.redact_all(client.explain(error))
            self._failure = one_line(cause, 300).rstrip(".")
        finally:
            self.tools, self.prompts, self.instructions = [], [], ""
            self.has_settled.set()
            self._tools_are_current.set()

    async def _read_env_file(self) -> dict[str, str]:
        if not (path := self.server.env_file):
            return {}
        variables, problem = await asyncio.to_thread(read_env_file, Path(path))
        self._env_file_problem = problem and self.secrets.redact_all(
            f"The envFile of {self.server.subject}, {path}, {problem}."
        )
        return variables

    async def _follow_tools(self, client: "McpClient") -> None:
        """Lists the tools and prompts, and lists them again after each change."""
        self.instructions = self.secrets.redact(client.instructions.strip())
        while True:
            self._tools_changed.clear()
            offered = (t for t in await client.list_tools() if self.server.offers(t["name"]))
            self.tools = list(map(self.secrets.redact_entry, offered))
            self.prompts = list(map(self.secrets.redact_entry, await client.list_prompts()))
            self._deadline.reschedule(None)
            self.has_settled.set()
            self._tools_are_current.set()
            await self._tools_changed.wait()
