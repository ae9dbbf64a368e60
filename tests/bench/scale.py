"""The usual size beside ten times that."""

import json
import shutil
import time
from statistics import median

from tests.bench.agents import COMMAND, run, scratch_project
from tests.bench.compare import long_outputs
from tests.support.buffer import Buffer

SETTINGS = ".agent-ls/settings.json"


def at_scale():
    yield ["", "Usual", "Ten times", "Ratio"]
    for measure, usual in ((_steps, 200), (_sessions, 100), (_open_chats, 5), (_files, 10_000)):
        small, large = measure(usual), measure(usual * 10)
        for name, value in small.items():
            yield [
                name.format(usual),
                f"{value:.0f}",
                f"{large[name]:.0f}",
                f"{large[name] / value:.1f}",
            ]


def _request_ms(project, method, params=None):
    client, started = project.client, time.monotonic()
    client.request(method, params)
    return (time.monotonic() - started) * 1000


def _steps(count):
    with scratch_project(long_outputs(count)) as project:
        played = run(project, [*COMMAND, "run", "Go ahead."])
        (session,) = project.home.glob("sessions/*")
        project.client.request("agent/listSessions")
        time.sleep(2)
        return {
            "The last 20 of {} steps, ms each": median(played.steps_ms[-20:]),
            "Peak memory over {} steps, MiB": played.peak_mib,
            "Loading that chat, ms": _request_ms(
                project, "agent/loadSession", {"sessionId": session.name}
            ),
        }


def _sessions(count):
    with scratch_project(long_outputs(5)) as project:
        run(project, [*COMMAND, "run", "Go ahead."])
        (session,) = project.home.glob("sessions/*")
        for number in range(count - 1):
            shutil.copytree(session, session.with_name(f"copy{number}"))
        project.client.request("agent/listSessions")
        time.sleep(2)
        return {
            "Listing {} chats, ms": median(
                _request_ms(project, "agent/listSessions") for _ in range(5)
            )
        }


def _open_chats(count):
    with scratch_project() as project:
        prompt = {"content": [{"type": "text", "text": "Go ahead."}]}
        for _ in range(count):
            project.finish(project.client.request("agent/prompt", prompt)["turnId"])
        # The misspelt event hid the hook, so correcting it does not spare the user a review.
        text = json.dumps({"hooks": {"Stopp": [{"hooks": [{"command": "true"}]}]}})
        project.write(SETTINGS, text)
        Buffer(project, SETTINGS).change(text.replace("Stopp", "Stop")).save()
        time.sleep(2)
        return {
            "A status request with {} chats open and a hook awaiting trust, ms": median(
                _request_ms(project, "agent/_status", {}) for _ in range(5)
            )
        }


def _files(count):
    with scratch_project() as project:
        for number in range(count):
            project.write(f"src/part{number // 100}/file{number}.py", f"value = {number}\n")
        calls = [("grep_search", {"pattern": "value = 77$"}), ("glob", {"pattern": "file77.py"})]
        project.model.steps += calls
        grep, glob = run(project, [*COMMAND, "run", "Go ahead."]).steps_ms
        project.client.request("agent/listSessions")
        time.sleep(2)
        _request_ms(project, "agent/_findFiles", {"query": "f"})
        return {
            "`grep_search` in {:,} files, ms": grep,
            "`glob` in them, ms": glob,
            "`@` completion in them, ms a key": _request_ms(
                project, "agent/_findFiles", {"query": "fi77"}
            ),
        }
