"""A real model drives the real product: `python -m tests.real.ollama MODEL`.

It starts the `ollama` on PATH on a free loopback port, with the models in $OLLAMA_MODELS.
"""

import contextlib
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support import client
from tests.support import project as support
from tests.support.fake_gemini import FakeGemini
from tests.support.project import Project, before_tool, eventually, prints


@contextlib.contextmanager
def ollama(home):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    env = os.environ | {
        "HOME": str(home),
        "OLLAMA_HOST": f"127.0.0.1:{port}",
        "OLLAMA_NO_CLOUD": "1",
    }
    server = subprocess.Popen(
        ["ollama", "serve"], env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )

    def is_up():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    try:
        eventually(is_up)
        yield env["OLLAMA_HOST"]
    finally:
        server.terminate()
        server.wait()


def check(project, model):
    project.configure(model=f"ollama/{model}")
    doctor = project.cli("doctor", "--live")
    print(doctor.stdout)
    assert "called a tool and took its result" in doctor.stdout

    project.write("hello.txt", "The secret word is banana.")
    project.add_hook("PreToolUse", before_tool("ask", "It is private."), name="careful")
    turn = project.turn(prompt='Call read_file with file_path "hello.txt".', answers=["allow"])
    print(
        [c["title"] for c in turn.all("toolCall")],
        [q["title"] for q in turn.questions],
        repr(turn.text),
    )
    assert (turn.statuses, turn.questions[0]["kind"], turn.reason) == (["ok"], "hook", "done")
    assert "banana" in turn.text
    assert {usage["costUsd"] for usage in turn.all("usage")} == {0}

    turn = project.turn(prompt="Say hello.", effort="max", new=True)
    print(turn.reason, turn.notices)
    assert turn.all("usage")

    limit = {"llm_request": {"config": {"maxOutputTokens": 4}}}
    project.add_hook("BeforeModel", prints(hookSpecificOutput=limit))
    turn = project.turn(prompt="Repeat this text: One two three four five six seven.", new=True)
    print(len(turn.all("lengthContinued")), "continuations,", turn.reason, repr(turn.text))
    assert turn.all("lengthContinued")

    turn = project.turn(prompt="word " * 40_000, new=True)
    print(turn.only("turnEnded")["message"])
    assert "OLLAMA_CONTEXT_LENGTH" in turn.only("turnEnded")["message"]


if __name__ == "__main__":
    client.TIMEOUT_SECONDS = support.TIMEOUT_SECONDS = 600
    with tempfile.TemporaryDirectory() as scratch, FakeGemini() as unused:
        project = Project(Path(scratch).resolve(), unused)
        with ollama(project.user_home) as project.env["OLLAMA_HOST"], contextlib.closing(project):
            check(project, sys.argv[1])
    print("Passed.")
