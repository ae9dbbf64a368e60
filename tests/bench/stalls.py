"""Times work in a real server, and finds the longest time for which its event loop stood still."""

import contextlib
import itertools
import threading
import time
from dataclasses import dataclass, field

from tests.bench.agents import scratch_project
from tests.support.project import Turn

HEADER = ["", "Time, ms", "Stall, ms", "Ten times: time, ms", "Stall, ms"]
_PAUSE_SECONDS = 0.005
_GIVE_UP_SECONDS = 600


@dataclass
class Measured:
    ms: float = 0
    # The slowest answer to a request that needs no work.
    stall_ms: float = 0
    # A tool call failed, or the turn ended in an error.
    is_refused: bool = False
    turn: Turn = field(default_factory=lambda: Turn([]))

    @property
    def cells(self):
        return [
            f"{self.ms:.0f}" + (" (refused)" if self.is_refused else ""),
            f"{self.stall_ms:.0f}",
        ]


def row(name, case):
    """Returns a row under HEADER. `case(project, scale)` makes its input and measures it."""
    cells = [name]
    for scale in (1, 10):
        with scratch_project() as project:
            cells += case(project, scale).cells
    return cells


def measure_turn(project, *steps, prompt="Go ahead.", **params):
    """Plays a turn with these steps of a TimedModel, in a server that has loaded its libraries."""
    if not project.model.requests:
        _play(project, [], "Hello.", {})
    with measuring(project) as measured:
        measured.turn = _play(project, steps, prompt, params)
    measured.is_refused = measured.turn.reason == "error" or "error" in measured.turn.statuses
    return measured


@contextlib.contextmanager
def measuring(project):
    """Yields a Measured, which is filled in as the block ends."""
    client, measured = project.client, Measured()
    is_answered, is_over = threading.Event(), threading.Event()

    def probe():
        for number in itertools.count():
            is_answered.clear()
            sent = time.monotonic()
            client.send({"id": f"probe{number}", "method": "bench/probe"})
            assert is_answered.wait(_GIVE_UP_SECONDS)
            measured.stall_ms = max(measured.stall_ms, (time.monotonic() - sent) * 1000)
            if is_over.wait(_PAUSE_SECONDS):
                return

    def on_message(message):
        if str(message.get("id")).startswith("probe"):
            is_answered.set()

    prober, started = threading.Thread(target=probe), time.monotonic()
    with _listening(client, on_message):
        prober.start()
        try:
            yield measured
        finally:
            measured.ms = (time.monotonic() - started) * 1000
            is_over.set()
            prober.join()


def _play(project, steps, prompt, params):
    events, has_ended = [], threading.Event()

    def on_message(message):
        if message.get("method") == "agent/event":
            events.append(message["params"])
            if events[-1]["type"] == "turnEnded":
                has_ended.set()

    project.model.steps[:] = steps
    project.client.received.clear()
    # The client's own waits search all that it has received, which would take the time measured.
    with _listening(project.client, on_message):
        content = [{"type": "text", "text": prompt}]
        accepted = project.client.request("agent/prompt", {"content": content, **params})
        assert has_ended.wait(_GIVE_UP_SECONDS)
    project.session_id = accepted["sessionId"]
    return Turn([event for event in events if event.get("turnId") == accepted["turnId"]])


@contextlib.contextmanager
def _listening(client, listener):
    earlier = client.on_message

    def on_message(sender, message):
        earlier(sender, message)
        if sender == "server":
            listener(message)

    client.on_message = on_message
    try:
        yield
    finally:
        client.on_message = earlier
