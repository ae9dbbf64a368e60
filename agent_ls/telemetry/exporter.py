"""Takes a project's traces to the collector in the background, and tells of a failure once."""

import asyncio
import sys
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from agent_ls.settings.sections.telemetry import TelemetrySettings
from agent_ls.telemetry.span import Span
from agent_ls.util.threads import in_daemon_thread

if TYPE_CHECKING:
    from agent_ls.telemetry.collector import Collector

EXIT_WAIT_SECONDS = 2.0
MAX_WAITING_TRACES = 200
_CHECK_SECONDS = 3.0
_PACKAGES = "opentelemetry-sdk opentelemetry-exporter-otlp-proto-http"
_SEE_LOG = "Look at the collector's log."


class ExportError(Exception):
    """Traces cannot be sent. The text is for the user, and has the cure."""


@dataclass(frozen=True)
class Export:
    """One trace on its way to a collector."""

    session_id: str
    settings: TelemetrySettings
    # It runs in a thread, and returns the trace and perhaps a warning.
    build: Callable[[], tuple[Span, str | None]]


class TraceExporter:
    """Builds and sends the traces of a project's sessions, in order. Only `close` waits for it."""

    def __init__(self, warn: Callable[[str, str], Awaitable[None]]) -> None:
        """`warn` shows a message in the session with that id."""
        self._warn = warn
        self._collector: Collector | None = None
        self._building: set[asyncio.Task[None]] = set()
        self._sending: dict[asyncio.Task[None], tuple[Export, Collector]] = {}
        self._one_build, self._one_send = asyncio.Lock(), asyncio.Lock()
        # The settings with which a failure has been told, if nothing has got through since.
        self._failing: TelemetrySettings | None = None
        self._told: set[str] = set()

    def add(self, export: Export) -> None:
        self._building.add(task := asyncio.create_task(self._build(export)))
        task.add_done_callback(self._building.discard)

    async def close(self) -> None:
        """Sends what is left, and waits at most `EXIT_WAIT_SECONDS` for the collector."""
        await asyncio.gather(*self._building)
        if self._sending:
            await asyncio.wait(self._sending, timeout=EXIT_WAIT_SECONDS)
        for export, collector in [each for task, each in self._sending.items() if task.cancel()]:
            silence = f"it did not answer within {EXIT_WAIT_SECONDS:g} seconds at exit. {_SEE_LOG}"
            await self._fail(export, _not_sent(export.settings, collector.problem or silence))

    async def _build(self, export: Export) -> None:
        try:
            async with self._one_build:
                collector = self._collector
                if not (collector and collector.settings == export.settings):
                    collector = self._collector = await asyncio.to_thread(_connect, export.settings)
                trace, warning = await asyncio.to_thread(export.build)
        except ExportError as error:
            await self._fail(export, str(error))
            return
        except Exception as error:
            await self._warn_once(export, f"A fault in agent-ls lost a trace: {error!r}")
            return
        if len(self._sending) >= MAX_WAITING_TRACES:
            warning = _not_sent(export.settings, f"it is too slow, so some are dropped. {_SEE_LOG}")
        else:
            task = asyncio.create_task(self._send(export, collector, trace))
            self._sending[task] = export, collector
            task.add_done_callback(self._sending.pop)
        if warning:
            await self._warn_once(export, warning)

    async def _send(self, export: Export, collector: "Collector", trace: Span) -> None:
        async with self._one_send:
            problem = await in_daemon_thread(lambda: collector.send([trace]))
        if problem:
            await self._fail(export, _not_sent(export.settings, problem))
        else:
            self._failing = None

    async def _fail(self, export: Export, message: str) -> None:
        if self._failing != export.settings:
            self._failing = export.settings
            await self._warn(export.session_id, message)

    async def _warn_once(self, export: Export, message: str) -> None:
        if message not in self._told:
            self._told.add(message)
            await self._warn(export.session_id, message)


async def check_collector(settings: TelemetrySettings) -> None:
    """Sends an empty request. Raises ExportError unless the collector takes it."""
    collector = await asyncio.to_thread(_connect, settings, _CHECK_SECONDS)
    if problem := await in_daemon_thread(lambda: collector.send([])):
        raise ExportError(_not_sent(settings, problem))


def _connect(settings: TelemetrySettings, timeout: float | None = None) -> "Collector":
    """Imports the SDK, which is slow, so call it in a thread. Raises ExportError."""
    try:
        from agent_ls.telemetry.collector import Collector
    except ImportError:
        # By its path, because pipx, uv and the editors each keep an environment of their own.
        python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
        raise ExportError(
            f'{settings.source} asks for traces, but the extra "telemetry" is not installed, so '
            f"none are sent. Run `uv pip install --python {python} {_PACKAGES}`, or "
            f"`{python} -m pip install {_PACKAGES}`. Then restart agent-ls."
        ) from None
    try:
        return Collector(settings, timeout)
    except (OSError, ValueError, RuntimeError) as error:
        raise ExportError(_not_sent(settings, f"{str(error).rstrip('.')}.")) from None


def _not_sent(settings: TelemetrySettings, cause: str) -> str:
    return f"Traces are not reaching {settings.shown_url}: {cause}"
