"""What finding a command's changes adds to its step."""

import subprocess
import time
from statistics import median

from tests.bench.agents import COMMAND, run, scratch_project

_STEPS = 20
# Longer than a file counts as too fresh for its times to be trusted.
_SETTLE_SECONDS = 3


def tracking():
    small, large = _added_ms(10_000), _added_ms(100_000)
    yield ["Added to a step, ms", "10,000 files", "100,000 files"]
    for name, value in small.items():
        yield [name, f"{value:.0f}", f"{large[name]:.0f}"]


def _added_ms(count):
    with scratch_project() as project:
        for number in range(count):
            project.write(f"src/part{number // 100}/file{number}.py", f"value = {number}\n" * 100)
        subprocess.check_call(["git", "init", "-q"], cwd=project.root, env=project.env)
        time.sleep(_SETTLE_SECONDS)
        first, again, untracked = (_play(project, policy) for policy in ("ask", "ask", "off"))

    def added(played, steps):
        return median(played[steps]) - median(untracked[steps])

    return {
        "A read-only command": added(first, slice(_STEPS)),
        "A writing command": added(first, slice(_STEPS + 1, None)),
        "The first writing command in a project": added(first, slice(_STEPS, _STEPS + 1)),
        "The first one after a restart": added(again, slice(_STEPS, _STEPS + 1)),
    }


def _play(project, policy):
    project.configure(commandChanges={"policy": policy})
    project.model.requests.clear()
    project.model.steps += [f"echo {number}" for number in range(_STEPS)]
    project.model.steps += [f"echo 1 >> src/part0/file{number}.py" for number in range(_STEPS + 1)]
    return run(project, [*COMMAND, "run", "Go ahead."]).steps_ms
