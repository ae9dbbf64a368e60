"""What a user of an editor waits for."""

import subprocess
import sys
import threading
import time
from statistics import median

import psutil

from tests.bench.agents import COMMAND, play, run, scratch_project
from tests.bench.compare import echoes
from tests.support.client import SPEAKS_OURS, frame

_TRIES = 15


def in_editor():
    yield ["", "Median"]
    with scratch_project() as project:
        yield [
            "`--help`, ms",
            _ms(lambda: _time(subprocess.run, [*COMMAND, "--help"], capture_output=True)),
        ]
        yield ["`initialize`, from the start of the process, ms", _ms(lambda: _initialize(project))]
        bare = [sys.executable, "-c", "import os, pygls.lsp.server; os._exit(0)"]
        yield [
            "Only starting Python and importing pygls, ms",
            _ms(lambda: _time(subprocess.run, bare)),
        ]
        at_once, later = (median(_first_prompt(project, s) for _ in range(3)) for s in (0, 5))
        yield [
            "A first prompt straight after `initialize`, to its request, ms",
            f"{at_once * 1000:.0f}",
        ]
        yield ["A first prompt 5 s later, ms", f"{later * 1000:.1f}"]
        server = psutil.Process(project.client.process.pid)
        yield ["A later prompt in a new chat, ms", _ms(lambda: _prompt(project))]
        yield ["A streamed chunk, to the editor, ms", _ms(lambda: _chunk(project))]
        yield ["Cancel while the model streams, ms", _ms(lambda: _cancel(project, None))]
        yield ["Cancel while a command runs, ms", _ms(lambda: _cancel(project, "sleep 60"))]
        time.sleep(2)
        before = sum(server.cpu_times()[:2])
        time.sleep(5)
        yield [
            "CPU of an idle server in 5 s, ms",
            f"{(sum(server.cpu_times()[:2]) - before) * 1000:.0f}",
        ]
    yield ["Step with ten hooks that each sleep 100 ms, ms", _with_hooks("sleep 0.1", "Bash", 10)]
    yield ["Step with 100 hooks that do not match, ms", _with_hooks("true", "Write", 100)]
    yield ["Step with no hook, ms", f"{median(play('agent-ls', echoes(30)).steps_ms):.1f}"]


def _ms(measure):
    return f"{median(measure() for _ in range(_TRIES)) * 1000:.1f}"


def _time(work, *arguments, **options):
    started = time.monotonic()
    work(*arguments, **options)
    return time.monotonic() - started


def _initialize(project):
    params = {"processId": None, "rootUri": project.root.as_uri(), "capabilities": SPEAKS_OURS}
    started, pipes = time.monotonic(), {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(
        [*COMMAND, "serve"], cwd=project.root, env=project.env, **pipes
    ) as server:
        server.stdin.write(frame({"id": 1, "method": "initialize", "params": params}))
        server.stdin.flush()
        assert server.stdout.readline().startswith(b"Content-Length")
        return time.monotonic() - started


def _begin(project, *steps):
    project.model.steps += steps
    project.client.received.clear()
    return project.client.request(
        "agent/prompt", {"content": [{"type": "text", "text": "Go ahead."}]}
    )


def _prompt(project):
    started = time.monotonic()
    project.client.wait_for_event(type="turnEnded", turnId=_begin(project)["turnId"])
    return project.model.requests[-1].arrived - started


def _first_prompt(project, pause):
    project.start_server()
    time.sleep(pause)
    return _prompt(project)


def _chunk(project):
    sent = []

    def stream(send):
        time.sleep(0.05)
        sent.append(time.monotonic())
        send("Now")
        time.sleep(0.05)

    turn_id = _begin(project, stream)["turnId"]
    project.client.wait_for_event(type="text", turnId=turn_id)
    took = time.monotonic() - sent[0]
    project.client.wait_for_event(type="turnEnded", turnId=turn_id)
    return took


def _cancel(project, command):
    over = threading.Event()
    accepted = _begin(project, command or (lambda send: (send("Half"), over.wait())))
    project.client.wait_for_event(type="toolCall" if command else "text")
    time.sleep(0.1)
    started = time.monotonic()
    project.client.request("agent/cancel", accepted)
    project.client.wait_for_event(type="turnEnded")
    over.set()
    return time.monotonic() - started


def _with_hooks(command, matcher, count):
    with scratch_project(echoes(30)) as project:
        for number in range(count):
            project.add_hook("PreToolUse", f"{command} # {number}", matcher=matcher)
        return f"{median(run(project, [*COMMAND, 'run', 'Go ahead.']).steps_ms):.1f}"
