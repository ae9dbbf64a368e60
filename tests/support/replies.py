"""What a fake model is to say. The parts are in Gemini's shape, which the other fakes translate."""

import itertools
import json
from dataclasses import dataclass, field

serials = itertools.count(1)


@dataclass
class Reply:
    parts: list = field(default_factory=list)
    finish: str | None = "STOP"
    stalls: bool = False
    # A whole HTTP response, in place of the parts.
    status: int = 200
    body: bytes | None = None
    headers: dict = field(default_factory=dict)

    def __add__(self, other):
        return Reply(self.parts + other.parts, other.finish, other.stalls)


def say(*pieces, finish="STOP"):
    return Reply([{"text": piece} for piece in pieces], finish)


def think(text):
    return Reply([{"text": text, "thought": True}])


def call(tool, /, **args):
    return Reply([{"functionCall": {"name": tool, "args": args, "id": f"fc{next(serials)}"}}])


def shell(command, **args):
    return call("run_shell_command", command=command, **args)


def cut(reply):
    return Reply(reply.parts, "MAX_TOKENS")


def stall(*pieces):
    """Says this much, then nothing, until the client hangs up."""
    return Reply(say(*pieces).parts, None, stalls=True)


def http_error(status, message, details=(), **headers):
    error = {"code": status, "message": message, "status": "ERROR", "details": list(details)}
    return Reply(status=status, body=json.dumps({"error": error}).encode(), headers=headers)


def answer(value, status=200):
    return Reply(
        status=status, body=json.dumps(value).encode(), headers={"Content-Type": "application/json"}
    )


def stream(*chunks):
    """A stream of exactly these events. One that is a string goes as it is."""
    data = (chunk if isinstance(chunk, str) else json.dumps(chunk) for chunk in chunks)
    return Reply(body="".join(f"data: {each}\n\n" for each in data).encode())


def deltas(*pieces, finish="stop"):
    """A stream of Chat Completions."""
    chunks = [{"choices": [{"delta": delta}]} for delta in pieces]
    return stream(*chunks, {"choices": [{"delta": {}, "finish_reason": finish}]})
