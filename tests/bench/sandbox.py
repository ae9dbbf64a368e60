"""What confining a command adds to its step."""

import time
from statistics import median

from tests.bench.agents import COMMAND, run, scratch_project
from tests.support.changes import commit_all

_STEPS, _ROUNDS = 30, 5
# Longer than a folder counts as too fresh for its times to be trusted.
_SETTLE_SECONDS = 3


def in_sandbox():
    yield ["Step with `echo`, ms", "Mode `auto`", "Mode `sandbox`", "Added"]
    yield _row("An empty project", folders=0)
    yield _row("A repository of 100 folders, with a denied `.env`", folders=100)
    yield _row("The same with 5,000 folders", folders=5000)


def _row(name, folders):
    with scratch_project() as project:
        for number in range(folders):
            project.write(f"src/part{number // 50}/inner{number}/file.py", "")
        if folders:
            commit_all(project)
            project.write(".env", "TOKEN=1")
            project.configure(permissions={"deny": ["Read(.env)"]})
            time.sleep(_SETTLE_SECONDS)
        steps = {"auto": [], "sandbox": []}
        for mode in [*steps] * _ROUNDS:
            project.model.requests.clear()
            project.model.steps += [f"echo {number}" for number in range(_STEPS)]
            steps[mode] += run(project, [*COMMAND, "run", "--mode", mode, "Go ahead."]).steps_ms
    plain, confined = map(median, steps.values())
    return [name, f"{plain:.1f}", f"{confined:.1f}", f"{confined - plain:.1f}"]
