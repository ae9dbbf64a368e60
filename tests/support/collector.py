"""An OTLP/HTTP collector on loopback, which decodes requests with the official protobuf types."""

import contextlib
import threading

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.support.client import TIMEOUT_SECONDS
from tests.support.loopback import QuietHandler, serve_on_loopback
from tests.support.project import eventually


class Collector:
    def __init__(self):
        self.url = None
        # The path, headers and body of each request that was answered.
        self.requests = []
        self.answer = (200, {"Content-Type": "application/x-protobuf"}, b"")
        self.has_request, self.may_answer = threading.Event(), threading.Event()
        self.may_answer.set()

    @property
    def wire(self):
        """All that it was sent, to search for what must not be there."""
        return b"".join(body for _, _, body in self.requests).decode(errors="replace")

    @property
    def resources(self):
        decoded = (ExportTraceServiceRequest.FromString(body) for _, _, body in self.requests)
        return [each for request in decoded for each in request.resource_spans]

    @property
    def spans(self):
        return [s for each in self.resources for scope in each.scope_spans for s in scope.spans]

    @property
    def roots(self):
        return [span for span in self.spans if not span.parent_span_id]

    def wait_for_traces(self, count):
        eventually(lambda: len(self.roots) >= count)
        return self.roots

    def named(self, name):
        """The attributes of each span with this name."""
        return [attributes(span) for span in self.spans if span.name == name]

    def tree(self, span, depth=0):
        """The names of a span and of all below it, each on an indented line."""
        children = [
            each
            for each in self.spans
            if (each.trace_id, each.parent_span_id) == (span.trace_id, span.span_id)
        ]
        lines = [line for child in children for line in self.tree(child, depth + 1)]
        return ["  " * depth + span.name, *lines]


def attributes(holder):
    return {a.key: getattr(a.value, a.value.WhichOneof("value")) for a in holder.attributes}


@contextlib.contextmanager
def serve_collector(tls=None):
    collector = Collector()

    class Handler(QuietHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            collector.has_request.set()
            collector.may_answer.wait(TIMEOUT_SECONDS)
            status, headers, answer = collector.answer
            collector.requests.append((self.path, self.headers, body))
            with contextlib.suppress(OSError):  # The client may have given up.
                self.send_response(status)
                for name, value in {**headers, "Content-Length": len(answer)}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(answer)

    with serve_on_loopback(Handler, tls) as server:
        collector.url = server.url.replace("http", "https") if tls else server.url
        try:
            yield collector
        finally:
            collector.may_answer.set()
