"""Gets one verdict for each host that a command connects to, while the connection waits."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Origin:
    """Where a connection leads. The host is in its canonical form, and has no brackets."""

    scheme: str
    host: str
    port: int

    @property
    def address(self) -> str:
        """The host and port, as a CONNECT request has them."""
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def name(self) -> str:
        """The address, without the scheme's usual port."""
        return self.address.removesuffix(":80" if self.scheme == "http" else ":443")

    @property
    def url(self) -> str:
        return f"{self.scheme}://{self.name}/"


@dataclass(frozen=True)
class HostVerdict:
    # Why the connection is refused, in sentences. None if it is allowed.
    refusal: str | None = None
    # A rule or the user named this host, so it may have a private address.
    may_be_private: bool = False
    # It may come out otherwise later, as when no turn is running.
    is_provisional: bool = False
    # What the hooks want the model to know.
    context: str = ""


# It takes the command, and where that connects to.
JudgeHost = Callable[[str, Origin], Awaitable[HostVerdict]]


class HostGate:
    """Holds one command's verdicts, for as long as it runs. It asks one question at a time."""

    def __init__(
        self,
        judge: Callable[[Origin], Awaitable[HostVerdict]],
        allowed_before: dict[Origin, HostVerdict],
    ) -> None:
        """`allowed_before` has the answers that came too late for the command before."""
        self._judge, self._allowed_before = judge, allowed_before
        self._verdicts: dict[Origin, asyncio.Task[HostVerdict]] = {}
        self._one_at_a_time = asyncio.Lock()
        self._judging: Origin | None = None
        self._since = self._waited = 0.0

    def seconds_waited(self) -> float:
        """Returns how long connections have waited, which is not the command's own time."""
        return self._waited + (time.monotonic() - self._since if self._judging else 0)

    async def verdict_on(self, origin: Origin) -> HostVerdict:
        task = self._verdicts.get(origin)
        if not task or (task.done() and task.result().is_provisional):
            task = self._verdicts[origin] = asyncio.create_task(self._decide(origin))
        # A client that gives up and tries again must find the same question still open.
        return await asyncio.shield(task)

    async def finish(self) -> tuple[Origin, HostVerdict] | None:
        """Waits for the verdict that the ended command was waiting for, and returns it."""
        if not (origin := self._judging):
            return None
        for task in (task for other, task in self._verdicts.items() if other != origin):
            task.cancel()
        verdict = await self._verdicts[origin]
        if not verdict.refusal:
            self._allowed_before[origin] = verdict
        return origin, verdict

    async def close(self) -> None:
        """Withdraws any open question."""
        for task in self._verdicts.values():
            task.cancel()
        await asyncio.gather(*self._verdicts.values(), return_exceptions=True)

    async def _decide(self, origin: Origin) -> HostVerdict:
        if verdict := self._allowed_before.pop(origin, None):
            return verdict
        async with self._one_at_a_time:
            self._judging, self._since = origin, time.monotonic()
            try:
                return await self._judge(origin)
            finally:
                self._waited, self._judging = self.seconds_waited(), None
