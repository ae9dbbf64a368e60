"""One running MCP server: its tools, and what is wrong with it."""

import asyncio
import contextlib
import importlib
import time
from collections.abc import Mapping
from typing import TYPE_CHECKING

from agent_ls.tools.base import ToolError
from agent_ls.tools.mcp.server import McpServer
from agent_ls.util.jsonc import Json
from agent_ls.util.text import one_line

if TYPE_CHECKING:
    from agent_ls.tools.mcp.client import McpClient

# Long enough for a first start that downloads the server.
START_SECONDS = 120
_RELIST_SECONDS = 2


class McpConnection:
    def __init__(self, server: McpServer, env: Mapping[str, str]) -> None:
        self.server = server
        # Unset while the `mcp` package loads, which is not the server's time.
        self._started: asyncio.Future[float] = asyncio.get_running_loop().create_future()
        # As the server lists them.
        self.tools: list[Json] = []
        # Set once it has listed its tools, or failed.
        self.has_settled = asyncio.Event()
        self._failure: str | None = None
        self._client: McpClient | None = None
        self._changed, self._is_fresh = asyncio.Event(), asyncio.Event()
        self._deadline = asyncio.timeout(START_SECONDS)
        self.task = asyncio.create_task(self._keep_open(env))

    @property
    def has_failed(self) -> bool:
        return self._failure is not None

    @property
    def problem(self) -> str | None:
        which = f"The MCP server {self.server.name}"
        if self._failure:
            said = self._client and self._client.stderr.text.strip()
            return (
                f"{which} is not available: {self._failure}. It is set in {self.server.source}, "
                f"and is tried again at the next prompt.{said and f' It said: {said}'}"
            )
        if not self.has_settled.is_set():
            return f"{which} is slow to start. Its tools are added when it is ready."
        if self._client and self._client.is_noisy:
            return f"{which} prints text on stdout that is not MCP. It should log to stderr."
        return None

    async def until_ready(self, seconds: float) -> None:
        """Counted from its start, so that a slow one holds up only the first prompt."""
        await asyncio.wait([self._started, self.task], return_when=asyncio.FIRST_COMPLETED)
        if self._started.done():
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(self._started.result() + seconds - time.monotonic()):
                    await self.has_settled.wait()

    async def call(self, tool: str, args: Json) -> Json:
        which, seconds = f"The MCP server {self.server.name}", self.server.call_seconds
        if not self._client or self.task.done():
            raise ToolError(f"{which} is no longer running.")
        try:
            async with asyncio.timeout(seconds):
                return await self._client.call(tool, args)
        except TimeoutError:
            raise ToolError(
                f"{which} did not answer in {seconds:g} s. The call may still have taken effect."
            ) from None
        except Exception as error:
            raise ToolError(
                f"{which} failed: {one_line(self._client.explain(error), 2000)}"
            ) from None
        finally:
            await self._catch_up()

    async def _catch_up(self) -> None:
        """A call may have changed the tools, and the next step should have the new ones."""
        if not ((task := asyncio.current_task()) and task.cancelling()):
            await asyncio.sleep(0.001)
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._is_fresh.wait(), _RELIST_SECONDS)

    async def _keep_open(self, env: Mapping[str, str]) -> None:
        loop = asyncio.get_running_loop()

        def on_change() -> None:
            with contextlib.suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(self._is_fresh.clear)
                loop.call_soon_threadsafe(self._changed.set)

        module = await asyncio.to_thread(importlib.import_module, "agent_ls.tools.mcp.client")
        self._started.set_result(time.monotonic())
        client = self._client = module.McpClient(on_change)
        try:
            async with self._deadline, client.open(self.server, env), asyncio.TaskGroup() as tasks:
                tasks.create_task(client.listen())
                await self._follow_tools(client)
        except TimeoutError:
            self._failure = f"it did not start in {START_SECONDS} s"
        except Exception as error:
            self._failure = one_line(client.explain(error), 300).rstrip(".")
        finally:
            self.tools = []
            self.has_settled.set()
            self._is_fresh.set()

    async def _follow_tools(self, client: "McpClient") -> None:
        while True:
            self._changed.clear()
            self.tools = [t for t in await client.list_tools() if self.server.offers(t["name"])]
            self._deadline.reschedule(None)
            self.has_settled.set()
            self._is_fresh.set()
            await self._changed.wait()
