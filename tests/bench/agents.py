"""Plays one scripted turn to agent-ls, to the floor, or to a peer."""

import contextlib
import importlib
import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path

import psutil

from tests.bench.model import TimedModel, size_of
from tests.support.project import REPOSITORY, Project

COMMAND = [str(Path(sys.executable).with_name("agent-ls"))]
PEERS = {"Claude Code": "claude", "Codex": "codex", "Gemini CLI": "gemini"}
_HARNESS = REPOSITORY.parent / "shared/peers"
_SAMPLE_SECONDS = 0.025
RESULT = "result.txt"
# The files and the flags that turn on each peer's own sandbox.
_SANDBOXES = {
    "claude": ({".claude/settings.json": {"sandbox": {"enabled": True}}}, None),
    "codex": ({}, ["-s", "workspace-write"]),
    "gemini": ({".gemini/settings.json": {"security": {"toolSandboxing": True}}}, None),
}


@dataclass(frozen=True)
class Played:
    # From the end of each reply to the arrival of the next request.
    steps_ms: list
    start_ms: float
    peak_mib: float
    lasting_peak_mib: float
    first_request_kb: float
    # What the commands wrote to RESULT.
    result: str = ""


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


def play(agent, commands, hook=None, files=None, is_confined=False):
    """`files` are those of the project. With `is_confined`, the agent uses its own sandbox."""
    if agent in PEERS:
        return _play_peer(PEERS[agent], commands, hook, files or {}, is_confined)
    with scratch_project(commands) as project:
        for name, text in (files or {}).items():
            project.write(name, text)
        if hook:
            project.add_hook("PreToolUse", hook, matcher="Bash")
        if is_confined:
            project.configure(mode="sandbox")
        floor = [sys.executable, str(Path(__file__).with_name("floor.py")), hook or ""]
        played = run(project, floor if agent == "Floor" else [*COMMAND, "run", "Go ahead."])
        return replace(played, result=project.read(RESULT) if project.has(RESULT) else "")


def run(project, command):
    steps = len(project.model.steps)
    spawned, samples = watch(project, command)
    requests = project.model.requests
    assert len(requests) == steps + 1
    return _played(requests, spawned, max(samples), lasting(samples), requests[0].size)


def watch(project, command):
    """Runs the command. Returns the time of its start, and samples of its tree's memory."""
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    spawned, samples = time.monotonic(), []
    process = subprocess.Popen(command, cwd=project.root, env=project.env, **quiet)
    while process.poll() is None:
        samples.append(_tree_rss(process.pid))
        time.sleep(_SAMPLE_SECONDS)
    assert process.returncode == 0
    return spawned, samples


def lasting(samples):
    """The highest memory that lasts three samples, which is how the peers' is measured."""
    return max(map(min, samples, samples[1:], samples[2:]))


def _play_peer(peer, commands, hook, files, is_confined):
    peers, script = importlib.import_module("peers"), importlib.import_module("fake_model")
    event = "BeforeTool" if peer == "gemini" else "PreToolUse"
    hooks = hook and {event: [{"matcher": ".*", "hooks": [{"type": "command", "command": hook}]}]}
    settings, flags = _SANDBOXES[peer] if is_confined else ({}, None)
    files = files | {name: json.dumps(values) for name, values in settings.items()}
    done = peers.run(
        peer, map(script.shell, commands), hooks=hooks, files=files, flags=flags, timeout=600
    )
    assert len(done.requests) > len(commands), done.stderr
    size = size_of(done.requests[0].body)
    played = _played(done.requests, done.spawned, done.peak_rss, done.peak_rss, size)
    return replace(played, result=done.files.get(RESULT, ""))


def _played(requests, spawned, peak, lasting_peak, first_size):
    steps = [
        (after.arrived - before.answered) * 1000 for before, after in itertools.pairwise(requests)
    ]
    start_ms = (requests[0].arrived - spawned) * 1000
    return Played(steps, start_ms, peak / 2**20, lasting_peak / 2**20, first_size / 1000)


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
