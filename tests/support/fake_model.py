"""A provider on loopback: plays scripted replies, and refuses what the real API refuses."""

import contextlib
import json
import select
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from tests.support.replies import http_error


class FakeModel(ThreadingHTTPServer):
    key = "AIza-test-key-0123456789"
    window = 1_048_576
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        # The path and headers of every request, also of one that is not for a reply.
        self.received = []
        # Why each invalid request was refused.
        self.refusals = []
        # The hosts that it was asked to reach, as a proxy.
        self.proxied = set()
        self.hung_up = threading.Event()
        self._replies = []
        self._lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def script(self, *replies):
        """Each is a Reply, or a function from the request to one."""
        self._replies += replies

    def forget(self):
        self.requests.clear()
        self._replies.clear()

    def next_reply(self, request, fault):
        with self._lock:
            self.requests.append(request)
            if fault:
                self.refusals.append(fault)
                return http_error(400, fault)
            reply = self._replies.pop(0) if self._replies else http_error(400, "Script is over")
        return reply(request) if callable(reply) else reply


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        size = int(self.headers["Content-Length"] or 0)
        if len(sent := self.rfile.read(size)) < size:
            raise ConnectionError("The client was cancelled or killed.")
        is_form = self.headers["Content-Type"] == "application/x-www-form-urlencoded"
        body = sent if is_form else json.loads(sent or "null")
        target = urlsplit(self.path)
        self.server.proxied.update(filter(None, [target.hostname]))
        path = target._replace(scheme="", netloc="").geturl()
        self.server.received.append((path, self.headers))
        reply = self.server.route(path, self.headers, body) or http_error(
            404, f"{path} is not found"
        )
        data = self.server.stream(reply)
        self.send_response(reply.status)
        kind = "text/event-stream" if reply.status == 200 else "application/json"
        for name, value in ({"Content-Type": kind} | reply.headers).items():
            self.send_header(name.replace("_", "-"), value)
        self.send_header("Content-Length", str(len(data) + reply.stalls))
        self.end_headers()
        self.wfile.write(data)
        if reply.stalls:
            self.close_connection = True
            if select.select([self.connection], [], [], 120)[0]:
                self.server.hung_up.set()

    do_GET = do_POST

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass
