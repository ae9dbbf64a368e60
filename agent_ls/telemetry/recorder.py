"""The subscriber that hands a session's turns to the exporter."""

import os
from functools import partial
from urllib.parse import unquote

from agent_ls.masking.detection.patterns import PatternTooSlow
from agent_ls.masking.masks import Masks
from agent_ls.protocol.events import (
    Envelope,
    Event,
    HookRun,
    TextDelta,
    ThoughtDelta,
    ToolOutput,
    TurnEnded,
    TurnStarted,
    Usage,
)
from agent_ls.settings.cache import SettingsCache
from agent_ls.settings.keys import ProviderKeys
from agent_ls.settings.loaded import LoadedSettings
from agent_ls.settings.secret_sources import secret_sources
from agent_ls.settings.sections.telemetry import TelemetrySettings, merge_telemetry
from agent_ls.telemetry.content import ContentFilter
from agent_ls.telemetry.exporter import Export, TraceExporter
from agent_ls.telemetry.span import Span
from agent_ls.telemetry.traces import Recorded, trace_of
from agent_ls.workspace.workspace import Workspace

_HEADER_VARIABLES = ("OTEL_EXPORTER_OTLP_HEADERS", "OTEL_EXPORTER_OTLP_TRACES_HEADERS")
# A shorter word of a header, such as "Bearer", is no key.
_MIN_KEY_CHARS = 12


class TraceRecorder:
    """Keeps the events of one session's running turns, and exports each turn when it ends.

    Not earlier, because a secret in one event may become known only by a later one. Stored events
    are never published again, so a chat that is loaded or resumed exports nothing twice.
    """

    def __init__(
        self,
        exporter: TraceExporter,
        settings: SettingsCache,
        keys: ProviderKeys,
        workspace: Workspace,
        masks: Masks,
    ) -> None:
        self._exporter, self._settings, self._keys = exporter, settings, keys
        self._root, self._filter = workspace.root, ContentFilter(workspace, masks)
        # By the turn's id, with the settings as they were when it began.
        self._turns: dict[str | None, tuple[LoadedSettings, TelemetrySettings, Recorded]] = {}

    def add_event(self, envelope: Envelope, event: Event) -> None:
        # A hook that runs between turns is a trace of its own.
        is_alone = envelope.turn_id is None and isinstance(event, HookRun | Usage)
        if is_alone or isinstance(event, TurnStarted):
            loaded = self._settings.last_loaded
            if loaded and (telemetry := merge_telemetry(loaded.layers)):
                self._turns[envelope.turn_id] = loaded, telemetry, []
        if envelope.turn_id not in self._turns or isinstance(event, ThoughtDelta | ToolOutput):
            return
        loaded, telemetry, events = self._turns[envelope.turn_id]
        # Without content, a reply's first delta only shows that its agent is at work.
        goes_on = isinstance(event, TextDelta) and isinstance(events[-1][1], TextDelta)
        if telemetry.include_content or not goes_on:
            events.append((envelope, event))
        if is_alone or isinstance(event, TurnEnded):
            del self._turns[envelope.turn_id]
            build = partial(self._trace, loaded, telemetry, events)
            self._exporter.add(Export(envelope.session_id, telemetry, build))

    def _trace(
        self, loaded: LoadedSettings, telemetry: TelemetrySettings, events: Recorded
    ) -> tuple[Span, str | None]:
        trace = trace_of(events, self._root)
        if telemetry.include_content:
            # As if trusted, which can only name more secrets.
            sources = secret_sources(loaded.settings(is_trusted=True), self._keys)
            keys = [*(key.value for key in self._keys.secrets), *_collector_keys()]
            try:
                self._filter.include(trace, sources, keys)
            except PatternTooSlow as error:
                return trace, f"A turn's trace is sent without its content. {error}"
        return trace, None


def _collector_keys() -> list[str]:
    """Returns the keys in the headers for the collector, which a command such as `env` prints."""
    headers = (each for name in _HEADER_VARIABLES for each in os.environ.get(name, "").split(","))
    words = (word for header in headers for word in unquote(header.partition("=")[2]).split())
    return [word for word in words if len(word) >= _MIN_KEY_CHARS]
