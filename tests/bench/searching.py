"""Searches of a large tree, beside what ripgrep alone takes if it is installed."""

import random
import shutil
import subprocess
import time

from tests.bench.agents import COMMAND, run, scratch_project
from tests.support.project import REPOSITORY

_LOG_BYTES_PER_FILE = 2500
# Each row's tool and arguments, and the same for ripgrep.
_SEARCHES = {
    "A rare word": ("grep_search", {"pattern": "value = 77$"}, ["value = 77$"]),
    "A regex with no match": ("grep_search", {"pattern": r"\w+Nothing\("}, [r"\w+Nothing\("]),
    "A common word, with context": (
        "grep_search",
        {"pattern": "return", "context": 2},
        ["-C2", "return"],
    ),
    "Counting that word": ("grep_search", {"pattern": "return", "count": True}, ["-c", "return"]),
    "`glob`": ("glob", {"pattern": "file77.py"}, ["--files", "-g", "file77.py"]),
    "The end of one log, of 25 or 250 MB": (
        "grep_search",
        {"pattern": "the end", "dir_path": "out.log"},
        ["the end", "out.log"],
    ),
}


def searching():
    yield ["Searching, ms", "10,000 files", "100,000 files", "ripgrep alone, on each"]
    small, large = _measure(10_000), _measure(100_000)
    for name in _SEARCHES:
        ours, theirs = zip(small[name], large[name], strict=True)
        yield [name, *ours, " and ".join(theirs) if all(theirs) else "not installed"]


def _measure(count):
    with scratch_project([search[:2] for search in _SEARCHES.values()]) as project:
        _write_tree(project, count)
        steps = run(project, [*COMMAND, "run", "Go ahead."]).steps_ms
        return {
            name: (f"{ms:.0f}", _ripgrep_ms(project, search[2]))
            for (name, search), ms in zip(_SEARCHES.items(), steps, strict=True)
        }


def _write_tree(project, count):
    """Files of 100 lines of our own source, and a `.gitignore` of a usual length."""
    sources = sorted((REPOSITORY / "agent_ls").rglob("*.py"))
    lines = [line for path in sources for line in path.read_text("utf-8").splitlines(keepends=True)]
    rng = random.Random(1)
    for number in range(count):
        start = rng.randrange(len(lines) - 100)
        text = "".join(lines[start : start + 100]) + f"value = {number}\n"
        project.write(f"pkg{number // 2000}/part{number // 20}/file{number}.py", text)
    patterns = "".join(f"*.ext{n}\nout{n}/\n/gen{n}/*.c\n" for n in range(30))
    project.write(".gitignore", f"{patterns}*.log\n")
    line = b"INFO a request was served".ljust(99) + b"\n"
    project.write("out.log", line * (count * _LOG_BYTES_PER_FILE // len(line)) + b"the end\n")


def _ripgrep_ms(project, arguments):
    if not shutil.which("rg"):
        return None
    quiet, started = dict.fromkeys(("stdin", "stdout"), subprocess.DEVNULL), time.monotonic()
    command = ["rg", "--no-config", "--hidden", "--no-require-git", "-n", *arguments]
    subprocess.run(command, cwd=project.root, **quiet)
    return f"{(time.monotonic() - started) * 1000:.0f}"
