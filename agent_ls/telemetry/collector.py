"""Sends spans with the OpenTelemetry SDK. Only this module imports it, so import this late."""

import contextlib
import getpass
import logging
import socket
from collections.abc import Iterator, Mapping, Sequence

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.sdk.trace.export import SpanExportResult
from opentelemetry.sdk.trace.id_generator import RandomIdGenerator
from opentelemetry.sdk.util.instrumentation import InstrumentationScope
from opentelemetry.trace import SpanContext, SpanKind, Status, StatusCode, TraceFlags

from agent_ls import __version__
from agent_ls.settings.sections.telemetry import TelemetrySettings
from agent_ls.telemetry.span import Attribute, Span
from agent_ls.util import http
from agent_ls.util.text import counted, one_line

_SPANS_A_REQUEST = 100
_CHECK_VARIABLES = "Check the variables that start with OTEL_EXPORTER_OTLP."
_SCOPE = InstrumentationScope("agent-ls", __version__)
_IDS = RandomIdGenerator()

# It logs tracebacks, and headers that it cannot parse. `Collector.send` says what went wrong.
logging.getLogger("opentelemetry").addHandler(logging.NullHandler())
logging.getLogger("opentelemetry").propagate = False


class Collector:
    """The connection to one collector. Its methods block, and take one thread at a time."""

    def __init__(self, settings: TelemetrySettings, timeout: float | None = None) -> None:
        """`timeout` is for one request with its retries. The SDK's default is 10 seconds."""
        self.settings = settings
        # The exporter tells only that it failed, and takes a redirect for a success.
        self._last: http.Outcome | None = None
        session = http.new_session(settings.url, self._note)
        self._exporter = OTLPSpanExporter(settings.url, timeout=timeout, session=session)
        self._resource = Resource.create(_encodable(_origin()))

    def send(self, spans: Sequence[Span]) -> str | None:
        """Sends each span and all below it as a trace. Returns what went wrong, with the cure.

        With no spans it sends an empty request, which tests the collector.
        """
        flat = [each for span in spans for each in self._as_sdk_spans(span, None)]
        for start in range(0, len(flat) or 1, _SPANS_A_REQUEST):
            self._last = None
            result = self._exporter.export(flat[start : start + _SPANS_A_REQUEST])
            if problem := self.problem:
                return problem
            if result is not SpanExportResult.SUCCESS:
                return f"the SDK refused them. {_CHECK_VARIABLES}"
        return None

    @property
    def problem(self) -> str | None:
        """What was wrong with the last try, which `send` may still be repeating."""
        last = self._last
        address = f'"telemetry.otlpEndpoint" in {self.settings.source}'
        if last is None:
            return None
        if isinstance(last, Exception):
            return _explain_error(last, address)
        answer = f"it answered with HTTP {last.status_code}"
        if last.status_code in (401, 403):
            return f"{answer}. Give its key in the variable OTEL_EXPORTER_OTLP_HEADERS."
        if last.status_code in (413, 429) or last.status_code >= 500:
            return f"{answer}. Look at the collector's log."
        if last.status_code >= 300 or "html" in last.headers.get("Content-Type", ""):
            answer = answer if last.status_code >= 300 else "it answered with a web page"
            return f"{answer}. {_wrong_address(address)}"
        if rejected := _rejected_spans(last.content):
            return f"it rejected {counted(rejected, 'span')}. Look at the collector's log."
        return None

    def _note(self, outcome: "http.Outcome") -> None:
        self._last = outcome

    def _as_sdk_spans(self, span: Span, parent: SpanContext | None) -> Iterator[ReadableSpan]:
        # Not through a tracer, which variables such as OTEL_SDK_DISABLED and OTEL_TRACES_SAMPLER
        # would silence, whatever the administrator's file says.
        trace_id = parent.trace_id if parent else _IDS.generate_trace_id()
        flags = TraceFlags(TraceFlags.SAMPLED)
        context = SpanContext(trace_id, _IDS.generate_span_id(), is_remote=False, trace_flags=flags)
        yield ReadableSpan(
            _without_surrogates(span.name),
            context,
            parent,
            self._resource,
            _encodable(span.attributes | {"error.type": span.error}),
            kind=SpanKind.CLIENT if span.is_client else SpanKind.INTERNAL,
            status=Status(StatusCode.ERROR if span.error else StatusCode.UNSET),
            start_time=span.start,
            end_time=span.end,
            instrumentation_scope=_SCOPE,
        )
        for child in span.children:
            yield from self._as_sdk_spans(child, context)


def _origin() -> dict[str, Attribute | None]:
    user = None
    # A container's user may have no name.
    with contextlib.suppress(KeyError, OSError, ImportError):
        user = getpass.getuser()
    return {
        "service.name": "agent-ls",
        "service.version": __version__,
        "host.name": socket.gethostname(),
        "user.name": user,
    }


def _encodable(attributes: Mapping[str, Attribute | None]) -> dict[str, Attribute]:
    return {
        name: _without_surrogates(value) if isinstance(value, str) else value
        for name, value in attributes.items()
        if value is not None
    }


def _without_surrogates(text: str) -> str:
    """Replaces what UTF-8 cannot hold, for which protobuf would refuse the whole request."""
    return text.encode(errors="replace").decode()


def _rejected_spans(body: bytes) -> int:
    # Some collectors answer in JSON, and protobuf's errors are not ours to import.
    with contextlib.suppress(Exception):
        return ExportTraceServiceResponse.FromString(body).partial_success.rejected_spans
    return 0


def _explain_error(error: BaseException, address: str) -> str:
    """Words the first cause. The later ones are long, and quote the address with its token."""
    chain = [error]
    while cause := chain[-1].__cause__ or chain[-1].__context__:
        chain.append(cause)
    first, kinds = chain[-1], {kind.__name__ for each in chain for kind in type(each).__mro__}
    detail = getattr(first, "verify_message", None) or getattr(first, "strerror", None)
    reason = one_line(detail or type(first).__name__).rstrip(".")
    if "WRONG_VERSION_NUMBER" in reason:
        return f"it does not speak TLS. Try http:// in {address}."
    if type(first).__name__ == "BadStatusLine":
        return f"it does not speak HTTP/1, as on a port for gRPC. {_wrong_address(address)}"
    if kinds & {"SSLError", "ProxyError", "InvalidProxyURL", "InvalidSchema"}:
        return f"the connection failed ({reason}). {http.SETUP_CURE}."
    if "Timeout" in kinds:
        return f"it did not answer. Start the collector, or check {address}."
    if "ConnectionError" in kinds:
        return f"it cannot be reached ({reason}). Start the collector, or check {address}."
    return f"the request is not valid ({reason}). {_CHECK_VARIABLES}"


def _wrong_address(address: str) -> str:
    return f"Check that {address} is an OTLP/HTTP address, usually on port 4318."
