"""An editor for tests: raw JSON-RPC to a real server, so that it can send bad frames too."""

import contextlib
import itertools
import json
import os
import subprocess
import threading

TIMEOUT_SECONDS = int(os.environ.get("TEST_TIMEOUT_SECONDS", 60))
SPEAKS_OURS = {"experimental": {"agentLs": {"version": 1}}}
# As an answer: leave the question open.
WAIT = object()


def frame(message):
    """Of a message, or of any bytes."""
    body = (
        message
        if isinstance(message, bytes)
        else json.dumps({"jsonrpc": "2.0", **message}).encode()
    )
    return b"Content-Length: %d\r\n\r\n%b" % (len(body), body)


class RpcError(Exception):
    def __init__(self, error):
        super().__init__(error["message"])
        self.code = error["code"]


class Client:
    def __init__(self, process):
        self.process, self.stdin, self._stdout = process, process.stdin, process.stdout
        self.received = []
        # For the next questions, in order: an option's id, a whole result, a function or WAIT.
        self.answers = []
        # Functions that answer all requests of some method.
        self.handlers = {}
        # Told of each message, with "client" or "server" for its sender.
        self.on_message = lambda sender, message: None
        self._changed = threading.Condition()
        self._writing = threading.Lock()
        self._ids = itertools.count(1)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def initialize(self, root, capabilities=SPEAKS_OURS):
        params = {"processId": None, "rootUri": root.as_uri(), "capabilities": capabilities}
        self.initialized = self.request("initialize", params)
        self.send({"method": "initialized", "params": {}})
        return self

    def request(self, method, params=None):
        request_id = next(self._ids)
        self.send(
            {"id": request_id, "method": method} | ({} if params is None else {"params": params})
        )
        return self.result_of(request_id)

    def result_of(self, request_id):
        reply = self.wait_for(lambda m: "method" not in m and m.get("id") == request_id)
        if "error" in reply:
            raise RpcError(reply["error"])
        return reply["result"]

    def send(self, message):
        with self._writing:
            self.on_message("client", message)
            self.stdin.write(frame(message))
            self.stdin.flush()

    def params_of(self, method):
        return [message["params"] for message in self.received if message.get("method") == method]

    def wait_for(self, test):
        with self._changed:
            found = self._changed.wait_for(
                lambda: next(filter(test, self.received), None), TIMEOUT_SECONDS
            )
        assert found, f"it never came; the last messages: {str(self.received[-5:])[:3000]}"
        return found

    def wait_for_event(self, **fields):
        def test(message):
            is_event = message.get("method") == "agent/event"
            return is_event and all(message["params"].get(k) == v for k, v in fields.items())

        return self.wait_for(test)["params"]

    def exit_code(self):
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(TIMEOUT_SECONDS)
        return self.process.returncode

    def close(self):
        with contextlib.suppress(OSError):
            self.stdin.close()
        has_ended = self.exit_code() is not None
        self.process.kill()
        self._reader.join()
        self._stdout.close()
        assert has_ended, "the server outlived its input"

    def _read(self):
        while header := self._stdout.readline():
            length = int(header.removeprefix(b"Content-Length:"))
            while self._stdout.readline().strip():
                pass
            body = self._stdout.read(length)
            if len(body) < length:
                return
            message = json.loads(body)
            self.on_message("server", message)
            is_question = "method" in message and "id" in message
            # Before a test can see the question, and go on to line up other answers.
            answer = self._take_answer(message["method"]) if is_question else None
            with self._changed:
                self.received.append(message)
                self._changed.notify_all()
            if is_question:
                self._answer(message, answer)

    def _take_answer(self, method):
        return self.handlers.get(method) or (self.answers.pop(0) if self.answers else None)

    def _answer(self, question, answer):
        answer = answer(question["params"]) if callable(answer) else answer
        if answer is not WAIT:
            result = {"optionId": answer} if isinstance(answer, str) else answer
            # A test may have killed the server, or closed its input.
            with contextlib.suppress(OSError, ValueError):
                self.send({"id": question["id"], "result": result})
