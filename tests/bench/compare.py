"""The same turns for us, the floor and the peers."""

from statistics import median

from tests.bench.agents import play

HOOK = "cat > /dev/null"


def echoes(count):
    # Each differs, or a peer stops the turn as a loop.
    return [f"echo {number}" for number in range(count)]


def long_outputs(count):
    """Each prints 1.4 KB."""
    return [f"seq {100_000 + number} {100_199 + number}" for number in range(count)]


def compare(peers, rounds):
    agents, rows = [*peers, "Floor", "agent-ls"], {}
    # Round by round, so that a busy moment hits every agent alike.
    for _ in range(rounds):
        for agent in agents:
            plain, hooked, long = (
                play(agent, echoes(30)),
                play(agent, echoes(30), HOOK),
                play(agent, long_outputs(200)),
            )
            for name, values in {
                "Step with `echo`, ms": [median(plain.steps_ms)],
                "The same with one shell hook, ms": [median(hooked.steps_ms)],
                "Steps 181-200, with 1.4 KB of output each, ms": [median(long.steps_ms[180:200])],
                "Peak memory over those 200 steps, MiB": [long.peak_mib],
                "Cold start to the first request, ms": [
                    plain.start_ms,
                    hooked.start_ms,
                    long.start_ms,
                ],
            }.items():
                rows.setdefault(name, {}).setdefault(agent, []).extend(values)
    yield ["", *agents, "To the floor", *["To the best peer"] * bool(peers)]
    for name, row in rows.items():
        medians = {agent: median(values) for agent, values in row.items()}
        bases = [medians["Floor"], *([min(map(medians.get, peers))] if peers else [])]
        shown = (f"{value:.1f}" if value < 100 else f"{value:.0f}" for value in medians.values())
        yield [name, *shown, *(f"{medians['agent-ls'] / base:.2f}" for base in bases)]
