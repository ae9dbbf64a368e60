"""Eight chats at once, with all that can go wrong: `python -m tests.soak [TURNS [SEED]]`.

The seed fixes what is tried. How the chats interleave is left to the machine.
"""

import contextlib
import random
import re
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil

from tests.support.fake_gemini import FakeGemini
from tests.support.project import Project, Turn, before_tool, eventually, is_gone
from tests.support.replies import Reply, call, cut, http_error, say, shell, stall, think

SESSIONS = 8
# Later rounds have none, so that one process lives long enough to show a leak.
KILLS_UNTIL = 0.4
GUARD = f"""case $(cat) in
*forbidden-denied*) exit 2;;
*forbidden-crash*) exit 1;;
*forbidden-hang*) sleep 600;;
*-asked*) {before_tool("ask", "Sure?")};;
esac"""


class Soak:
    def __init__(self, project, seed):
        self.project, self.seed, self.random = project, seed, random.Random(seed)
        self.sessions = [None] * SESSIONS
        # The text of each accepted prompt, by session and turn.
        self.accepted = {}
        self.seen, self._requests = Counter(), Counter()
        # The server's memory in MiB and open files, after each round with no kill to follow.
        self.footprints = []
        project.configure(mode="auto", limits={"contextTokens": 6000, "modelIdleSeconds": 1})
        project.add_hook("PreToolUse", GUARD, matcher="Bash", timeout=1)
        project.add_hook("PostToolUse", "exit 1", matcher="Write")

    def run(self, turns):
        rounds = turns // SESSIONS
        for number in range(rounds):
            may_kill = number < rounds * KILLS_UNTIL
            self._round(number, kills=may_kill and (number == 1 or self.random.random() < 0.15))
            if not may_kill:
                server = psutil.Process(self.project.client.process.pid)
                self.footprints.append((server.memory_info().rss / 2**20, server.num_fds()))
        self._check_what_is_stored()
        stderr = self.project.close()
        assert "Traceback" not in stderr, stderr
        assert self.project.model.refusals == [], "a history was not valid"
        assert list(self.project.root.glob("forbidden*")) == [], "a guarded command ran"
        eventually(lambda: not self._leftovers())

    def _round(self, number, *, kills):
        client, model = self.project.client, self.project.model
        client.handlers["agent/approve"] = lambda q: {
            "optionId": "deny" if "forbidden" in q["title"] else "allow"
        }
        model.forget()
        model.script(*[self._reply] * 200)
        started = [self._prompt(index, number * SESSIONS + index) for index in range(SESSIONS)]
        for turn in started:
            if self.random.random() < 0.15:
                time.sleep(self.random.random() * 0.05)
                client.request("agent/cancel", turn)
        if kills:
            time.sleep(self.random.random() * 0.2)
            client.process.kill()
            client.exit_code()
            self.seen["kill -9"] += 1
            self.project.start_server()
            return
        for turn in started:
            finished = self.project.finish(turn["turnId"])
            self.seen.update([f"turn {finished.reason}", *(f"call {s}" for s in finished.statuses)])
            self.seen["compaction"] += finished.notices.count("Compacted")
            if finished.reason == "done":
                text = self.accepted[turn["sessionId"]][turn["turnId"]].strip()
                assert any(text in r.text for r in model.requests if r.tools), "a prompt was lost"
            self.seen["retry"] += finished.notices.count("Trying again")
        client.received.clear()

    def _prompt(self, index, serial):
        text, session = (
            f"Task {serial}. " + "words " * self.random.randrange(300),
            self.sessions[index],
        )
        params = {"content": [{"type": "text", "text": text}]} | (
            {"sessionId": session} if session else {}
        )
        accepted = self.project.client.request("agent/prompt", params)
        self.sessions[index] = accepted["sessionId"]
        self.accepted.setdefault(accepted["sessionId"], {})[accepted["turnId"]] = text
        return accepted

    def _reply(self, request):
        if not request.tools:
            return say("A summary.")
        task = ["0", *re.findall(r"Task (\d+)\.", request.text)][-1]
        self._requests[task] += 1
        name = f"{task}-{self._requests[task]}"
        replies = [
            (30, say("Done.")),
            (8, think("Hm.") + shell("seq 300") + call("list_directory", dir_path="none")),
            (4, call("write_file", file_path=f"notes/{name}", content=name)),
            (4, shell(f"touch forbidden-denied-{name}")),
            (2, shell(f"touch forbidden-crash-{name}")),
            (2, shell(f"touch forbidden-asked-{name}")),
            (2, shell("echo allowed-asked")),
            (0.5, shell(f"touch forbidden-hang-{name}")),
            (1, shell("setsid sleep 600 & sleep 600", timeout_seconds=0.2)),
            (2, cut(say("Half") + shell(f"touch forbidden-cut-{name}"))),
            (2, shell(f"touch forbidden-broken-{name}") + say(finish=None)),
            (2, http_error(503, "Busy")),
            (1, http_error(404, "Gone")),
            (1, Reply(body=b"data: {")),
            (0.5, stall("Then")),
        ]
        weights, choices = zip(*replies, strict=True)
        return random.Random(f"{self.seed}-{name}").choices(choices, weights)[0]

    def _check_what_is_stored(self):
        for session, prompts in self.accepted.items():
            events = self.project.client.request("agent/loadSession", {"sessionId": session})[
                "events"
            ]
            by_turn = {}
            for event in events:
                by_turn.setdefault(event.get("turnId"), []).append(event)
            for turn_id, text in prompts.items():
                stored = Turn(by_turn[turn_id]).check_invariants()
                assert stored.only("turnStarted")["content"][0]["text"] == text, "a prompt was lost"

    def _leftovers(self):
        home = self.project.env["HOME"]
        processes = psutil.process_iter(["environ"])
        return [
            p for p in processes if (p.info["environ"] or {}).get("HOME") == home and not is_gone(p)
        ]


def main(turns=2000, seed=1):
    with tempfile.TemporaryDirectory() as scratch, FakeGemini() as model:
        project = Project(Path(scratch).resolve(), model)
        with contextlib.closing(project):
            soak = Soak(project, seed)
            soak.run(turns)
    # From a quarter in, by when caches are full.
    early, last = soak.footprints[len(soak.footprints) // 4], soak.footprints[-1]
    print(", ".join(f"{name}: {count}" for name, count in sorted(soak.seen.items())))
    print(f"Memory: {early[0]:.0f} to {last[0]:.0f} MiB. Open files: {early[1]} to {last[1]}.")
    # The pool of connections to the model holds up to one for each chat.
    assert last[0] < early[0] * 1.1 and last[1] <= early[1] + SESSIONS, "the server leaks"
    print("Clean.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
