"""The same turns for us, the floor and the peers."""

import os
from statistics import median

from tests.bench.agents import RESULT, play

HOOK = "cat > /dev/null"
_MOUNTS = "/proc/self/ns/mnt"


def echoes(count):
    # Each differs, or a peer stops the turn as a loop.
    return [f"echo {number}" for number in range(count)]


def long_outputs(count):
    """Each prints 1.4 KB."""
    return [f"seq {100_000 + number} {100_199 + number}" for number in range(count)]


def compare(peers, rounds):
    agents, rows = [*peers, "Floor", "agent-ls"], {}
    # Round by round, so that a busy moment hits every agent alike. A short turn is over in a
    # moment, so it needs more rounds.
    for measure in [_short_turns, _short_turns, _short_turns, _long_turns] * rounds:
        for agent in agents:
            for name, values in measure(agent):
                rows.setdefault(name, {}).setdefault(agent, []).extend(values)
    yield ["", *agents, *["To the best peer"] * bool(peers)]
    for name, row in rows.items():
        medians = {agent: median(values) for agent, values in row.items() if values}
        best = min((medians[peer] for peer in peers if peer in medians), default=None)
        ours = medians.get("agent-ls")
        ratio = [f"{ours / best:.2f}" if ours and best else ""] * bool(peers)
        yield [name, *(_shown(medians.get(agent)) for agent in agents), *ratio]


def _short_turns(agent):
    plain, hooked = play(agent, echoes(30)), play(agent, echoes(30), HOOK)
    yield "Cold start to the first request, ms", [plain.start_ms, hooked.start_ms]
    yield "The first request, KB", [] if agent == "Floor" else [plain.first_request_kb]
    yield "Step with `echo`, ms", [median(plain.steps_ms)]
    yield "The same with one shell hook, ms", [median(hooked.steps_ms)]


def _long_turns(agent):
    long = play(agent, long_outputs(200))
    writing = play(agent, [f"{each} | tee {RESULT}" for each in long_outputs(200)])
    assert writing.result.startswith("100199"), f"{agent} did not run the commands"
    yield "The same in the agent's sandbox, with no hook, ms", _confined(agent)
    yield "Steps 181-200, with 1.4 KB of output each, ms", [median(long.steps_ms[180:200])]
    yield "The same if each also writes a file, ms", [median(writing.steps_ms[180:200])]
    yield "A writing command in a repository of 10,000 files, ms", [_in_large_repository(agent)]
    yield "Peak memory over 200 steps, MiB", [long.lasting_peak_mib]


def _confined(agent):
    """Nothing for an agent whose sandbox does not work here, which its last command shows."""
    if agent == "Floor":
        return []
    played = play(agent, [*echoes(30), f"readlink {_MOUNTS} > {RESULT}"], is_confined=True)
    is_confined = played.result.strip() not in ("", os.readlink(_MOUNTS))
    return [median(played.steps_ms[:30])] if is_confined else []


def _in_large_repository(agent):
    files = {f"src/part{n // 100}/file{n}.py": f"value = {n}\n" * 100 for n in range(10_000)}
    files |= {
        ".git/HEAD": "ref: refs/heads/main\n",
        ".git/refs/.keep": "",
        ".git/objects/.keep": "",
    }
    # A file's times are trusted only once it is a few seconds old.
    set_up = "git add -A && git -c user.name=a -c user.email=a@b.test commit -qm Work && sleep 3"
    writes = [f"echo {number} >> {RESULT}" for number in range(21)]
    played = play(agent, [set_up, *writes], files=files)
    assert played.result.endswith("20\n"), f"{agent} did not run the commands"
    return median(played.steps_ms[2:22])


def _shown(value):
    return "" if value is None else f"{value:.1f}" if value < 100 else f"{value:.0f}"
