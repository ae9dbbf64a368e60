"""Plays one scripted turn to agent-ls, to the floor, or to a peer."""

import contextlib
import importlib
import itertools
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

from tests.bench.model import TimedModel
from tests.support.project import REPOSITORY, Project

COMMAND = [str(Path(sys.executable).with_name("agent-ls"))]
PEERS = {"Claude Code": "claude", "Codex": "codex", "Gemini CLI": "gemini"}
_HARNESS = REPOSITORY.parent / "shared/peers"
_SAMPLE_SECONDS = 0.025


@dataclass(frozen=True)
class Played:
    # From the end of each reply to the arrival of the next request.
    steps_ms: list
    start_ms: float
    peak_mib: float


def find_peers():
    """With them, the whole benchmark starts again in a network that has only loopback."""
    if not (os.environ.get("PEERS_BIN") and _HARNESS.is_dir()):
        return []
    sys.path.append(str(_HARNESS))
    importlib.import_module("peers").isolate()
    return list(PEERS)


@contextlib.contextmanager
def scratch_project(steps=()):
    with tempfile.TemporaryDirectory() as scratch, TimedModel(steps) as model:
        project = Project(Path(scratch).resolve(), model)
        with contextlib.closing(project):
            project.configure(
                model="gemini/gemini-4-hydrogen", mode="auto", limits={"steps": 10_000}
            )
            yield project


def play(agent, commands, hook=None):
    if agent in PEERS:
        return _play_peer(PEERS[agent], commands, hook)
    with scratch_project(commands) as project:
        if hook:
            project.add_hook("PreToolUse", hook, matcher="Bash")
        floor = [sys.executable, str(Path(__file__).with_name("floor.py")), hook or ""]
        return run(project, floor if agent == "Floor" else [*COMMAND, "run", "Go ahead."])


def run(project, command):
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    steps, spawned, peak = len(project.model.steps), time.monotonic(), 0
    process = subprocess.Popen(command, cwd=project.root, env=project.env, **quiet)
    while process.poll() is None:
        peak = max(peak, _tree_rss(process.pid))
        time.sleep(_SAMPLE_SECONDS)
    assert (process.returncode, len(project.model.requests)) == (0, steps + 1)
    return _played(project.model.requests, spawned, peak)


def _play_peer(peer, commands, hook):
    peers, script = importlib.import_module("peers"), importlib.import_module("fake_model")
    event = "BeforeTool" if peer == "gemini" else "PreToolUse"
    hooks = hook and {event: [{"matcher": ".*", "hooks": [{"type": "command", "command": hook}]}]}
    result = peers.run(peer, map(script.shell, commands), hooks=hooks, timeout=600)
    assert len(result.requests) > len(commands), result.stderr
    return _played(result.requests, result.spawned, result.peak_rss)


def _played(requests, spawned, peak):
    steps = [
        (after.arrived - before.answered) * 1000 for before, after in itertools.pairwise(requests)
    ]
    return Played(steps, (requests[0].arrived - spawned) * 1000, peak / 2**20)


def _tree_rss(pid, parents_command=None):
    """psutil finds children by reading every process, which would take the time that we measure."""
    total = 0
    with contextlib.suppress(psutil.Error, OSError):
        process = psutil.Process(pid)
        command, total = process.cmdline(), process.memory_info().rss
        # Until its exec, a child shares its parent's memory, which must not count twice.
        total *= command != parents_command
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            total += sum(_tree_rss(int(child), command) for child in children.read_text().split())
    return total
