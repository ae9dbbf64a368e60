"""Which runs of hooks are kept, and where in a script one failed."""

import json
import random
import sqlite3
from collections import Counter

import pytest

from agent_ls.workbench.runs import store
from agent_ls.workbench.runs.failing_line import failing_line
from agent_ls.workbench.runs.kept_run import KeptRun
from agent_ls.workbench.runs.store import RANKS, RunCounts, RunStore


def add(runs, number, hook, outcome, size=0):
    run = KeptRun(
        id=str(number), hook_id=hook, time=number, outcome=outcome, duration_ms=1, stdin="x" * size
    )
    runs.add([run], {hook: RunCounts(run_count=1, failure_count=outcome == "failed")})
    return run


@pytest.mark.parametrize("seed", range(5))
def test_each_hook_keeps_its_latest_runs_of_each_rank_and_counts_all(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(store, "MAX_RUNS", (4, 2, 3))
    rng, runs = random.Random(seed), RunStore(tmp_path, tmp_path)
    added = [add(runs, n, rng.choice("ab"), rng.choice([*RANKS])) for n in range(60)]

    for hook in "ab":
        own = [run for run in reversed(added) if run.hook_id == hook]
        expected = [
            run.id
            for rank in (2, 1, 0)
            for run in [r for r in own if RANKS[r.outcome] == rank][: store.MAX_RUNS[rank]]
        ]
        counts, failures = runs.counts()[hook], Counter(r.outcome for r in own)["failed"]
        assert [head.id for head in runs.heads(hook)] == expected
        assert (counts.run_count, counts.failure_count) == (len(own), failures)


def test_over_the_size_limit_failures_go_last_and_over_the_hook_limit_the_oldest_go(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(store, "MAX_BYTES", 35_000)
    monkeypatch.setattr(store, "MAX_HOOKS", 2)
    runs = RunStore(tmp_path, tmp_path)

    for number, outcome in enumerate(["failed", "ok", "deny", "ok", "ok"]):
        add(runs, number, "a", outcome, 10_000)
    assert [head.id for head in runs.heads("a")] == ["0", "2", "4"]

    for number, hook in enumerate("bac", 5):
        add(runs, number, hook, "ok")
    assert (sorted(runs.counts()), runs.heads("b")) == (["a", "c"], [])


def test_version_1_is_taken_over_once_and_a_newer_version_is_left_alone(tmp_path):
    counts = {"runCount": 3, "failureCount": 1, "lastOutcome": "failed", "lastDurationMs": 5}
    event = {"case": {"event": "Stop", "hook": "a"}, "payload": {"session_id": "s", "é": 1}}
    damaged = counts | event | {"payload": 1}, counts | {"case": 1}, [1]
    for name, record in zip("abcde", (counts | event, counts, *damaged), strict=True):
        (tmp_path / f"{name}.last.json").write_text(json.dumps(record))
    runs = RunStore(tmp_path, tmp_path)

    for _ in range(2):
        assert {hook: each.to_wire() for hook, each in runs.counts().items()} == {
            "a": counts,
            "b": counts,
        }
    kept = runs.get(runs.heads("a")[0].id)
    assert (kept.case, json.loads(kept.stdin)) == (event["case"], event["payload"])

    database = sqlite3.connect(tmp_path / store.FILE_NAME)
    database.execute("PRAGMA user_version = 3")
    database.close()
    with pytest.raises(OSError, match="newer"):
        runs.clear("a")


@pytest.mark.parametrize(
    ("script", "stderr", "expected"),
    [
        (
            "g.py",
            'File "/x/g.py", line 3, in <module>\nFile "/x/lib.py", line 9, in f\n'
            'File "/usr/lib/json/decoder.py", line 355, in raw_decode',
            ("lib.py", 9),
        ),
        (
            "g.js",
            "/x/g.js:7\nError: no\n    at f (/x/g.js:7:1)\n    at (/x/g.js:20:3)",
            ("g.js", 7),
        ),
        ("g.sh", "./g.sh: line 4: jqq: command not found", ("g.sh", 4)),
        ("g.sh", "g.sh: 5: Syntax error: end of file unexpected", ("g.sh", 5)),
        ("g.pl", "Died at /x/g.pl line 2.", ("g.pl", 2)),
        ("my guard.py", 'File "C:\\x\\my guard.py", line 6', ("my guard.py", 6)),
        ("g.py", "big.py:12: E501", None),
    ],
)
def test_the_failing_line_is_the_innermost_of_the_hooks_own(tmp_path, script, stderr, expected):
    for name in (script, "lib.py"):
        (tmp_path / name).touch()

    place = failing_line(stderr, [tmp_path / script])

    assert (place and (place[0].name, place[1])) == expected
