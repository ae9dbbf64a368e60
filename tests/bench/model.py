"""Gemini on loopback, as light as it can be, with the time of each request and reply."""

import contextlib
import json
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Exchange:
    arrived: float
    answered: float = 0
    # Only the first request's body is kept.
    body: bytes = b"null"

    @property
    def size(self):
        return size_of(json.loads(self.body))


def size_of(body):
    """The bytes of a request's JSON, whatever white space its sender used."""
    return len(json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode())


class TimedModel(ThreadingHTTPServer):
    """A step is a command, a tool's name and arguments, or a function that streams text."""

    def __init__(self, steps=()):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.key = f"http://127.0.0.1:{self.server_port}", "dummy"
        self.steps, self.requests = list(steps), []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        exchange = Exchange(time.monotonic())
        self.server.requests.append(exchange)
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if len(self.server.requests) == 1:
            exchange.body = body
        step = self.server.steps.pop(0) if self.server.steps else None
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        if callable(step):
            step(lambda text: self.wfile.write(_chunk({"text": text})))
        call = ("run_shell_command", {"command": step}) if isinstance(step, str) else step
        last = (
            {"functionCall": {"name": call[0], "args": call[1]}}
            if isinstance(call, tuple)
            else {"text": "Done."}
        )
        self.wfile.write(_chunk(last, finishReason="STOP") + b"0\r\n\r\n")
        exchange.answered = time.monotonic()

    def do_GET(self):
        self.send_error(404)

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass


def _chunk(part, **more):
    candidate = {"content": {"role": "model", "parts": [part]}, **more}
    event = f"data: {json.dumps({'candidates': [candidate]})}\r\n\r\n".encode()
    return b"%x\r\n%b\r\n" % (len(event), event)
