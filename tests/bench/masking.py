"""What masking adds to a step of a 200-step chat."""

import time
from statistics import median

from tests.bench.agents import COMMAND, run, scratch_project
from tests.bench.compare import long_outputs
from tests.support.project import REPOSITORY

_STEPS = 200
# Longer than a file counts as too fresh for its times to be trusted.
_SETTLE_SECONDS = 3
_ON = {"mask": True, "patterns": {"email": r"\b[\w.+-]{1,64}@[\w.-]+\.[A-Za-z]{2,}\b"}}
_ENV = "".join(f"SERVICE_{number}_TOKEN=t0ken-{number**3:08}-xQ\n" for number in range(20))


def masking(rounds):
    source = "".join(path.read_text() for path in sorted(REPOSITORY.glob("agent_ls/**/*.py")))
    reads = [("read_file", {"file_path": f"text/{number}"}) for number in range(_STEPS)]

    def texts(with_line):
        pieces = (source[start : start + 2000] for start in range(0, 2000 * _STEPS, 2000))
        return {f"text/{n}": f"{with_line(n)}\n{piece}" for n, piece in enumerate(pieces)}

    tree = {f"src/part{number // 10}/file{number}.py": "" for number in range(10_000)}
    chats = {
        "Each step prints 1.4 KB": (long_outputs(_STEPS), {}),
        "Each reads 2 KB of code, with a secret": (reads, texts(lambda n: _ENV.split()[n % 20])),
        "The same with a new address in each": (reads, texts(lambda n: f"user{n}@example.org")),
        "Each prints 1.4 KB, in a project of 1,000 folders": (long_outputs(_STEPS), tree),
    }
    yield ["Masking, ms", "Steps 181-200, off", "On", "Added", "Added to the start"]
    for name, (steps, files) in chats.items():
        off, on = _medians(steps, files, rounds)
        added = f"{on[0] - off[0]:.1f}", f"{on[1] - off[1]:.0f}"
        yield [name, f"{off[0]:.1f}", f"{on[0]:.1f}", *added]


def _medians(steps, files, rounds):
    """The time of a late step and that of the start: with masking off, and then on."""
    played = {False: [], True: []}
    with scratch_project() as project:
        for name, text in {".env": _ENV, **files}.items():
            project.write(name, text)
        time.sleep(_SETTLE_SECONDS)
        for is_on in (False, True) * rounds:
            project.configure(secrets=_ON if is_on else {})
            project.model.requests.clear()
            project.model.steps += steps
            played[is_on].append(run(project, [*COMMAND, "run", "Go ahead."]))
    return [
        (median(median(p.steps_ms[180:]) for p in each), median(p.start_ms for p in each))
        for each in played.values()
    ]
