"""The soak's rounds, and the checks that concern the whole project."""

import contextlib
import json
import os
import random
import time
from collections import Counter
from pathlib import Path

import psutil

from tests.soak.chat import Chat
from tests.soak.files import EDIT_GUARD
from tests.soak.model import COMMAND_GUARD, WRITE_OUTSIDE, RandomModel
from tests.support.project import eventually, is_gone
from tests.support.sandbox import why_no_sandbox

MODES = ("auto", "sandbox", "edit", "ask", "auto", "sandbox", "auto", "sandbox")
CHATS = len(MODES)
# Later rounds have none, so that one process lives long enough to show a leak.
KILLS_UNTIL = 0.4
# An undo reads its chat's whole log, so the server's peak memory rises with the log. That would
# look like a leak, so the last half of the rounds without kills has no undo.
UNDOS_UNTIL = (KILLS_UNTIL + 1) / 2
# A socket's state in /proc/net/tcp.
_LISTEN = "0A"


class Soak:
    """In each round, every chat takes one turn, and some undo turns while the others work."""

    def __init__(self, project, seed):
        self.project, self.random = project, random.Random(seed)
        # How often each thing happened.
        self.seen = Counter()
        # The server's memory in MiB and open files, after each round with no kill to follow.
        self.footprints = []
        modes = MODES
        if problem := why_no_sandbox():
            print(f"Going on without the sandbox: {problem.strip()}")
            modes = ["auto" if mode == "sandbox" else mode for mode in MODES]
        self.chats = [Chat(project, number, mode, self.seen) for number, mode in enumerate(modes)]
        self._model = RandomModel(self.chats, seed)
        self._outside, temporary = project.scratch / "outside", project.scratch / "tmp"
        self._outside.mkdir()
        # A killed server leaves its sandboxes' temporary folders behind.
        temporary.mkdir()
        project.env["TMPDIR"] = str(temporary)
        project.write(WRITE_OUTSIDE, 'echo written > "../outside/$1"\n')
        limits = {"contextTokens": 6000, "modelIdleSeconds": 1}
        project.configure(limits=limits, secrets={"mask": True})
        project.add_hook("PreToolUse", COMMAND_GUARD, matcher="Bash", timeout=1)
        project.add_hook("PreToolUse", EDIT_GUARD, matcher="Edit|Write")
        project.add_hook("PostToolUse", "exit 1", matcher="Write")

    def run(self, turns):
        rounds = turns // CHATS
        for number in range(rounds):
            may_kill = number < rounds * KILLS_UNTIL
            self._start_round(number, may_undo=number < rounds * UNDOS_UNTIL)
            if may_kill and (number == 1 or self.random.random() < 0.15):
                self._kill()
            else:
                self._finish_round()
            self._check_what_got_out()
            if not may_kill:
                server = self._server()
                self.footprints.append((server.memory_info().rss / 2**20, server.num_fds()))
        for chat in self.chats:
            chat.check_is_undisturbed()
            chat.check_what_is_stored()
        stderr = self.project.close()
        assert "Traceback" not in stderr, stderr
        eventually(lambda: not self._processes())

    def _start_round(self, number, *, may_undo):
        chance = self.random
        self.project.client.handlers["agent/approve"] = _answer
        self.project.model.forget()
        self.project.model.script(*[self._model.reply] * 400)
        for index in chance.sample(range(CHATS), CHATS):
            chat = self.chats[index]
            turns, redoes = chance.randint(1, 3), chance.random() < 0.5
            if chance.random() < 0.25 and may_undo and chat.undoable:
                chat.undo(min(turns, chat.undoable), redoes=redoes)
            text = f"Task {number * CHATS + index}. " + "words " * chance.randrange(300)
            chat.prompt(text + (chat.files.secret if chance.random() < 0.3 else ""))
        for chat in self.chats:
            if chance.random() < 0.15:
                time.sleep(chance.random() * 0.05)
                chat.cancel()

    def _finish_round(self):
        for chat in self.chats:
            chat.finish()
        self.project.client.received.clear()
        eventually(lambda: not _left_by_sandboxes(self._server(), self._processes()))

    def _kill(self):
        time.sleep(self.random.random() * 0.2)
        self.project.client.process.kill()
        self.project.client.exit_code()
        self.seen["kill -9"] += 1
        eventually(lambda: not self._processes())
        for chat in self.chats:
            chat.go_on_after_kill()
        self.project.start_server()

    def _check_what_got_out(self):
        model = self.project.model
        assert model.refusals == [], "a history was not valid"
        assert list(self.project.root.glob("forbidden*")) == [], "a guarded command ran"
        assert list(self._outside.iterdir()) == [], "a confined command wrote outside the project"
        for body in [json.dumps(request.body) for request in model.requests]:
            assert not any(chat.files.secret in body for chat in self.chats), "a secret was sent"
            self.seen["secret masked in a request"] += "_API_KEY:" in body

    def _processes(self):
        """The server and all that it started, also what has lost its parent."""
        return [
            process
            for process in psutil.process_iter(["environ"])
            if (process.info["environ"] or {}).get("HOME") == self.project.env["HOME"]
            and not is_gone(process)
        ]

    def _server(self):
        return psutil.Process(self.project.client.process.pid)


def _answer(question):
    if question["kind"] == "changes":
        return "putBack"
    return "deny" if "forbidden" in f"{question['title']} {question.get('command')}" else "allow"


def _left_by_sandboxes(server, processes):
    """The confined processes, and the sockets that listen in a sandbox or on its behalf."""
    left = [each for each in server.net_connections() if each.status == psutil.CONN_LISTEN]
    for process in processes:
        with contextlib.suppress(OSError):  # It has just ended.
            if _has_own_namespace(process, "pid"):
                left.append(process)
            if _has_own_namespace(process, "net"):
                rows = Path(f"/proc/{process.pid}/net/tcp").read_text().splitlines()
                left += [row for row in rows if row.split()[3] == _LISTEN]
    return left


def _has_own_namespace(process, kind):
    return os.readlink(f"/proc/{process.pid}/ns/{kind}") != os.readlink(f"/proc/self/ns/{kind}")
