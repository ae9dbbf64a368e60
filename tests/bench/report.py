"""`agent-ls report` over many stored chats, which are copies of one that a real server made."""

import json
import os
import shutil
import subprocess
import time
from statistics import median

from tests.bench.agents import COMMAND, scratch_project

CHATS = 1000
_TURNS = 5
# Each copy has its own number here, so that its commands, files and questions are its own.
_MARK = "chat0000"


def reporting(rounds):
    yield ["", "Tool calls", "Logs, MB", "Time, s", "CPU time, s"]
    with scratch_project() as project:
        logs = _store_chats(project)
        command = [*COMMAND, "report"]
        options = {"cwd": project.root, "env": project.env}
        made = json.loads(subprocess.check_output([*command, "--json"], **options))
        assert (made["chats"], made["problems"]) == (CHATS, [])
        assert all(made[part] for part in ("commands", "files", "blocks", "hooks", "questions"))
        runs = [_seconds(command, options) for _ in range(rounds)]
        times = [f"{median(each):.1f}" for each in zip(*runs, strict=True)]
        size = sum(log.stat().st_size for log in logs) / 10**6
        figures = [f"{made['calls']:,}", f"{size:.0f}", *times]
        yield [f"`report` over {CHATS:,} chats", *figures]


def _store_chats(project):
    project.configure(mode="edit", permissions={"deny": ["Bash(rm:*)"]})
    project.add_hook("PreToolUse", "true", name="guard", matcher="Bash")
    project.add_hook("PostToolUse", "true", name="format", matcher="Edit|Write")
    for turn in range(_TURNS):
        project.model.steps += _steps(project, f"src/{_MARK}_{turn}.py")
        project.client.answers = ["allow", "allow"]
        session = {"sessionId": project.session_id} if project.session_id else {}
        prompt = {"content": [{"type": "text", "text": "Go ahead."}], **session}
        accepted = project.client.request("agent/prompt", prompt)
        project.session_id = accepted["sessionId"]
        assert project.finish(accepted["turnId"]).statuses == ["ok"] * 5 + ["denied"]
    project.close()
    played = project.home / "sessions" / project.session_id
    text = (played / "log.jsonl").read_text()
    shutil.rmtree(played)
    return [
        project.write(
            played.with_name(f"copy{number}") / "log.jsonl",
            text.replace(_MARK, f"chat{number:04}"),
        )
        for number in range(CHATS)
    ]


def _steps(project, name):
    """One turn: it reads 200 lines, searches, edits, runs three commands, and answers."""
    project.write(name, "".join(f"value_{n} = compute(part, {n})\n" for n in range(200)))

    def answer(stream):
        for _ in range(200):
            stream("some words ")

    return [
        ("read_file", {"file_path": name}),
        ("grep_search", {"pattern": "value_1.0 "}),
        ("replace", {"file_path": name, "old_string": "value_7 ", "new_string": "seventh "}),
        "sh -c 'seq 400'",
        f"touch {name}",
        f"rm {name}",
        answer,
    ]


def _seconds(command, options):
    """How long the command takes by the clock, and in CPU time."""
    started, before = time.monotonic(), os.times()
    subprocess.check_output(command, **options)
    after = os.times()
    cpu = after.children_user + after.children_system
    return time.monotonic() - started, cpu - before.children_user - before.children_system
