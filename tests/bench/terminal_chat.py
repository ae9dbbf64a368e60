"""How soon the terminal's chat takes keys, and whether it keeps up while the rest loads."""

import time
from statistics import median

from tests.bench.agents import scratch_project
from tests.support.chat import TerminalChat

_TYPING_SECONDS = 3


def in_terminal(rounds):
    yield ["", "Median"]
    with scratch_project() as project:
        starts, echoes, slowest = zip(
            *(_start_and_type(project) for _ in range(rounds)), strict=True
        )
    yield ["The input, from the start of the process, ms", f"{median(starts) * 1000:.0f}"]
    yield [
        "A key's echo while the agent and the model's client load, ms",
        f"{median(echoes) * 1000:.0f}",
    ]
    yield ["The slowest of those echoes, ms", f"{median(slowest) * 1000:.0f}"]


def _start_and_type(project):
    started = time.perf_counter()
    chat = TerminalChat(project)
    try:
        start = _wait(lambda: b"> " in chat.raw or b">\x1b" in chat.raw) - started
        echoes = []
        while (typed := time.perf_counter()) < started + start + _TYPING_SECONDS:
            chat.type("Z")
            echoes.append(_wait(lambda: chat.raw.count(b"Z") > len(echoes)) - typed)
            time.sleep(0.05)
        return start, median(echoes), max(echoes)
    finally:
        chat.close()


def _wait(is_there):
    deadline = time.perf_counter() + 30
    while not is_there():
        assert time.perf_counter() < deadline
        time.sleep(0.001)
    return time.perf_counter()
