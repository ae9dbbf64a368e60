"""Runs commands that print or draw a lot, at the usual size and at ten times that."""

from tests.bench.stalls import HEADER, measure_turn, row

_OUTPUTS = (
    ("10 MB of plain output", "yes 'GET /api/items/42 answered with 200'", 10_000_000),
    ("2 MB of coloured output", r"yes $'\033[32mPASS\033[0m tests/unit/test_a.py'", 2_000_000),
    ("1 MB of progress frames", r"yes '[=====>    ] 45% 1.2 MB/s' | tr '\n' '\r'", 1_000_000),
    ("200 KB of cursor-up redraws", r"yes $'\033[1A\033[2K\rlayer: 5 MB'", 200_000),
)


def commands():
    yield HEADER
    for name, printer, size in _OUTPUTS:
        yield row(name, _printing(printer, size))
    yield row("Waiting for `(a+)+b` in 100 KB of `a`", _waiting)


def _printing(printer, size):
    return lambda project, scale: measure_turn(project, f"{printer} | head -c {size * scale}")


def _waiting(project, scale):
    command = f"head -c {100_000 * scale} /dev/zero | tr '\\0' a; echo b; sleep 60"
    args = {"command": command, "is_background": True, "wait_for": "(a+)+b"}
    return measure_turn(project, ("run_shell_command", args))
