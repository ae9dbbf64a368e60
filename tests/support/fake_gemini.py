"""Gemini on loopback: plays scripted replies, and refuses what the real API refuses."""

import base64
import contextlib
import itertools
import json
import re
import select
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

STAND_IN_SIGNATURE = b"skip_thought_signature_validator"
_serials = itertools.count(1)


@dataclass
class Reply:
    parts: list = field(default_factory=list)
    finish: str | None = "STOP"
    stalls: bool = False
    # A whole HTTP response, in place of the parts.
    status: int = 200
    body: bytes | None = None

    def __add__(self, other):
        return Reply(self.parts + other.parts, other.finish, other.stalls)


def say(*pieces, finish="STOP"):
    return Reply([{"text": piece} for piece in pieces], finish)


def think(text):
    return Reply([{"text": text, "thought": True}])


def call(tool, /, **args):
    return Reply([{"functionCall": {"name": tool, "args": args, "id": f"fc{next(_serials)}"}}])


def shell(command, **args):
    return call("run_shell_command", command=command, **args)


def cut(reply):
    return Reply(reply.parts, "MAX_TOKENS")


def stall(*pieces):
    """Says this much, then nothing, until the client hangs up."""
    return Reply(say(*pieces).parts, None, stalls=True)


def http_error(status, message, details=()):
    error = {"code": status, "message": message, "status": "ERROR", "details": list(details)}
    return Reply(status=status, body=json.dumps({"error": error}).encode())


@dataclass
class Request:
    model: str
    body: dict

    @property
    def contents(self):
        return self.body["contents"]

    @property
    def parts(self):
        return [part for content in self.contents for part in content["parts"]]

    @property
    def results(self):
        responses = [
            p["functionResponse"]["response"] for p in self.parts if "functionResponse" in p
        ]
        return [response.get("output", response.get("error")) for response in responses]

    @property
    def system(self):
        return self.body["systemInstruction"]["parts"][0]["text"]

    @property
    def tools(self):
        return [d["name"] for t in self.body.get("tools", ()) for d in t["functionDeclarations"]]

    @property
    def text(self):
        """All that the model would read."""
        return "\n".join([self.system, *(p.get("text", "") for p in self.parts), *self.results])


def decoded(signature):
    return base64.urlsafe_b64decode(signature.replace("+", "-").replace("/", "_"))


def fault_in(body, signatures):
    """Why the real API would answer 400, or None."""
    contents = body.get("contents") or [{}]
    if any(not content.get("parts") for content in contents):
        return "contents.parts must not be empty"
    if any(content.get("role") not in ("user", "model") for content in contents):
        return "Please use a valid role: user, model"
    if contents[-1]["role"] == "model":
        return "Requests ending with a model turn are not supported"
    for tool in (d for t in body.get("tools", ()) for d in t["functionDeclarations"]):
        schema = tool["parametersJsonSchema"]
        if not re.fullmatch(r"[A-Za-z_][\w.:-]{0,63}", tool["name"], re.ASCII):
            return "Invalid function name"
        if schema.get("type") != "object" or "$schema" in schema:
            return "Invalid function schema"
    return _fault_in_pairing(contents) or _fault_in_signatures(contents, signatures)


def _fault_in_pairing(contents):
    def named(content, key):
        return [(p[key]["name"], p[key].get("id")) for p in content["parts"] if key in p]

    for before, content in zip([{"role": "", "parts": []}, *contents], contents, strict=False):
        results = named(content, "functionResponse")
        if named(before, "functionCall") != results:
            return "The number of function response parts must equal that of function call parts"
        if results and len(results) != len(content["parts"]):
            return "A function response may not be mixed with other parts"
        if named(content, "functionCall") and before["role"] != "user":
            return "A function call turn must come after a user turn or a function response turn"
    return None


def _fault_in_signatures(contents, signatures):
    for content in contents:
        for part in content["parts"]:
            if "thoughtSignature" in part and decoded(part["thoughtSignature"]) not in signatures:
                return "Corrupted thought signature"
            if part == {"text": ""}:
                return "Unable to submit request because it must have a text parameter"
        calls = [part for part in content["parts"] if "functionCall" in part]
        if calls and "thoughtSignature" not in calls[0]:
            return "Function call is missing a thought_signature"
    return None


class FakeGemini(ThreadingHTTPServer):
    key = "test-key-0123456789"

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        # Why each invalid request was refused.
        self.refusals = []
        self.hung_up = threading.Event()
        self.signatures = {STAND_IN_SIGNATURE}
        self._replies = []
        self._lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def script(self, *replies):
        """Each is a Reply, or a function from the Request to one."""
        self._replies += replies

    def reply_to(self, path, key, body):
        route = re.fullmatch(r"/v1beta/models/([^:]+):streamGenerateContent\?alt=sse", path)
        if not route:
            return http_error(404, f"{path} is not found")
        if key != self.key:
            return http_error(400, "API key not valid.", [{"reason": "API_KEY_INVALID"}])
        with self._lock:
            request = Request(route[1], body)
            self.requests.append(request)
            if fault := fault_in(body, self.signatures):
                self.refusals.append(fault)
                return http_error(400, fault)
            reply = self._replies.pop(0) if self._replies else http_error(400, "Script is over")
        return reply(request) if callable(reply) else reply

    def stream(self, reply):
        """Like Gemini 3, it signs the first call, or else a last, empty text part."""
        if reply.body is not None:
            found = re.findall(rb'"thoughtSignature": ?"([^"]+)"', reply.body)
            self.signatures.update(decoded(signature.decode()) for signature in found)
            return reply.body
        signature = b"\xfb\xff signature %d" % next(_serials)
        self.signatures.add(signature)
        signed = {"thoughtSignature": base64.b64encode(signature).decode()}
        parts = [dict(part) for part in reply.parts]
        if first_call := next((part for part in parts if "functionCall" in part), None):
            first_call |= signed
        usage = {"promptTokenCount": 100, "candidatesTokenCount": 7, "thoughtsTokenCount": 3}
        candidates = [{"content": {"role": "model", "parts": [part]}} for part in parts]
        if reply.finish:
            last = {"text": ""} | ({} if first_call else signed)
            candidates.append({"content": {"role": "model", "parts": [last]}})
            candidates[-1]["finishReason"] = reply.finish
        chunks = ({"candidates": [candidate], "usageMetadata": usage} for candidate in candidates)
        return "".join(f"data: {json.dumps(chunk)}\r\n\r\n" for chunk in chunks).encode()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = self.server.reply_to(self.path, self.headers["x-goog-api-key"], body)
        data = self.server.stream(reply)
        self.send_response(reply.status)
        kind = "text/event-stream" if reply.status == 200 else "application/json"
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(data) + reply.stalls))
        self.end_headers()
        self.wfile.write(data)
        if reply.stalls:
            self.close_connection = True
            if select.select([self.connection], [], [], 120)[0]:
                self.server.hung_up.set()

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass
