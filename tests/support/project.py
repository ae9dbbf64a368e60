"""A scratch project, with a scratch home, a scripted model and the real agent."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import textwrap
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

from tests.support.client import SPEAKS_OURS, TIMEOUT_SECONDS, Client
from tests.support.fork import Fork
from tests.support.launch import AGENT_LS
from tests.support.systems import home_variables, skip_on_windows

REPOSITORY = Path(__file__).resolve().parents[2]
# The user's files of other agents, from the project.
CLAUDE, GEMINI, CODEX = (
    "../home/.claude/settings.json",
    "../home/.gemini/settings.json",
    "../home/.codex/hooks.json",
)
# What any front end must show of the tour.
TOUR = (
    "Context from house-rules",
    "Blocked by command-guard",
    "Message from edit-note",
    "Sent back to work by tests-must-pass (1 of 8)",
    "That is the tour",
)


def addresses(url):
    """Every provider's, so that no test can reach a real one."""
    others = dict.fromkeys(("ANTHROPIC_BASE_URL", "OPENAI_BASE_URL", "OLLAMA_HOST"), f"{url}/none")
    return {"GOOGLE_GEMINI_BASE_URL": url, **others}


@dataclass
class Turn:
    events: list

    def all(self, kind):
        return [event for event in self.events if event["type"] == kind]

    def only(self, kind):
        found = self.all(kind)
        assert len(found) == 1, f"{len(found)} {kind} in {json.dumps(self.events, indent=1)[:6000]}"
        return found[0]

    @property
    def reason(self):
        return self.only("turnEnded")["reason"]

    @property
    def statuses(self):
        return [result["status"] for result in self.all("toolResult")]

    @property
    def outputs(self):
        return [result["output"] for result in self.all("toolResult")]

    @property
    def notices(self):
        return "\n".join(notice["message"] for notice in self.all("notice"))

    @property
    def questions(self):
        return self.all("questionAsked")

    @property
    def text(self):
        """The main agent's answer, as an editor would draw it."""
        messages = {}
        for delta in self.all("text"):
            if "parentCallId" not in delta:
                earlier = "" if delta.get("replace") else messages.get(delta["messageId"], "")
                messages[delta["messageId"]] = earlier + delta["text"]
        return "".join(messages.values())

    def check_invariants(self):
        assert [self.events[0]["type"], self.events[-1]["type"]] == ["turnStarted", "turnEnded"]
        assert "A fault in agent-ls" not in self.only("turnEnded").get("message", "")
        assert [e["seq"] for e in self.events] == sorted({e["seq"] for e in self.events})
        for opening, closing, key in (
            ("toolCall", "toolResult", "callId"),
            ("questionAsked", "questionAnswered", "questionId"),
        ):
            assert sorted(e[key] for e in self.all(opening)) == sorted(
                e[key] for e in self.all(closing)
            )
        return self


class Project:
    def __init__(self, scratch, model):
        self.scratch, self.model = scratch, model
        self.root, self.user_home = scratch / "my project", scratch / "home"
        self.home = self.user_home / ".agent-ls"
        self.system_root = scratch / "etc"
        self.root.mkdir()
        self.user_home.mkdir()
        self.files = {
            "user": self.home / "settings.json",
            "project": self.root / ".agent-ls/settings.json",
            "local": self.root / ".agent-ls/settings.local.json",
            "system": self.system_root / "agent-ls/settings.json",
        }
        self.env = {
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
            "LANG": "C.UTF-8",
            **home_variables(self.user_home),
            "AGENT_LS_HOME": str(self.home),
            "CLAUDE_CONFIG_DIR": str(self.user_home / ".claude"),
            "CODEX_HOME": str(self.user_home / ".codex"),
            "CODE_HOME": str(self.user_home / ".code"),
            "GEMINI_CLI_HOME": str(self.user_home),
            "TEST_SYSTEM_ROOT": str(self.system_root),
            "GEMINI_API_KEY": model.key,
            **addresses(model.url),
        }
        # The words before `agent-ls` in `cli`, such as those that change the user.
        self.launcher = []
        # Whether servers and `cli` start as forks with all loaded, and not as new processes.
        self.forks = False
        self.session_id = None
        self._clients = []
        self._stderr = scratch / "stderr.log"
        self._stderr.touch()

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        if path.read_bytes().startswith(b"#!"):
            path.chmod(0o755)
        return path

    def read(self, name):
        return (self.root / name).read_bytes().decode()

    def has(self, name):
        return (self.root / name).exists()

    def configure(self, scope="user", **values):
        self.write(self.files[scope], json.dumps(self._settings(scope) | values))

    def add_hook(self, event, command, *, scope="user", matcher=None, sequential=False, **options):
        hooks = self._settings(scope).get("hooks", {})
        group = {"hooks": [{"type": "command", "command": command, **options}]}
        group |= {"matcher": matcher} if matcher is not None else {}
        group |= {"sequential": True} if sequential else {}
        hooks.setdefault(event, []).append(group)
        self.configure(scope, hooks=hooks)

    def add_foreign(self, path, event, command, *, matcher=None, **entry):
        """A hook in another agent's JSON file, relative to the project."""
        settings = json.loads(self.read(path)) if self.has(path) else {}
        group = {"hooks": [{"type": "command", "command": command, **entry}]}
        group |= {} if matcher is None else {"matcher": matcher}
        settings.setdefault("hooks", {}).setdefault(event, []).append(group)
        self.write(path, json.dumps(settings))

    def amend(self, path, **values):
        self.write(
            path, json.dumps((json.loads(self.read(path)) if self.has(path) else {}) | values)
        )

    def age_chats(self, minutes):
        """Makes it seem that nothing has happened in any stored chat for that long."""
        for log in self.home.glob("sessions/*/log.jsonl"):
            os.utime(log, (time.time() - minutes * 60,) * 2)

    def python(self, code):
        """A hook's command. The code has `event`, the payload, and `reply(**output)`."""
        path = self.scratch / f"hook{len(list(self.scratch.glob('hook*.py')))}.py"
        preamble = (
            "import json, os, sys\nevent = json.load(sys.stdin)\n"
            "def reply(**output): print(json.dumps(output))\n"
        )
        path.write_text(preamble + textwrap.dedent(code), "utf-8")
        return f"{shlex.quote(sys.executable)} -S {shlex.quote(str(path))}"

    def recorder(self, name="payloads"):
        """A hook's command that keeps each payload for `payloads()`."""
        return f"cat >> {shlex.quote(str(self.scratch / name))}"

    def payloads(self, name="payloads"):
        path = self.scratch / name
        return (
            [json.loads(line) for line in path.read_bytes().splitlines()] if path.exists() else []
        )

    def start_server(self, capabilities=SPEAKS_OURS):
        with self._stderr.open("ab") as stderr:
            self._clients.append(Client(self._start(["serve", "--stdio"], stderr)))
        return (
            self.client if capabilities is None else self.client.initialize(self.root, capabilities)
        )

    @property
    def client(self):
        return self._clients[-1] if self._clients else self.start_server()

    def begin(self, *replies, prompt="Go ahead.", answers=(), new=False, **params):
        """Sends a prompt, in the same session as the last one unless `new`."""
        self.model.script(*replies)
        self.client.answers = list(answers)
        content = [{"type": "text", "text": prompt}] if isinstance(prompt, str) else prompt
        session = {"sessionId": self.session_id} if self.session_id and not new else {}
        accepted = self.client.request("agent/prompt", {"content": content, **session, **params})
        self.session_id = accepted["sessionId"]
        return accepted["turnId"]

    def finish(self, turn_id):
        self.client.wait_for_event(type="turnEnded", turnId=turn_id)
        events = [e for e in self.client.params_of("agent/event") if e.get("turnId") == turn_id]
        return Turn(events).check_invariants()

    def turn(self, *replies, **options):
        return self.finish(self.begin(*replies, **options))

    def copy_tour(self):
        shutil.copytree(REPOSITORY / "examples/tour", self.root, dirs_exist_ok=True)
        self.configure("local", model="script/.agent-ls/tour.json")

    def with_command(self):
        """The environment, with the `agent-ls` of these tests first on its PATH."""
        command = self.write("../bin/agent-ls", f'#!/bin/sh\nexec {shlex.join(AGENT_LS)} "$@"\n')
        return self.env | {"PATH": f"{command.parent.resolve()}{os.pathsep}{self.env['PATH']}"}

    def open(self, name, text):
        """Opens a file in the editor, with this text in place of what is on disk."""
        document = {
            "uri": (self.root / name).as_uri(),
            "languageId": "json",
            "version": 1,
            "text": text,
        }
        self.client.send({"method": "textDocument/didOpen", "params": {"textDocument": document}})
        return {"uri": document["uri"]}

    def cancel(self, **params):
        return self.client.request("agent/cancel", {"sessionId": self.session_id, **params})

    def cli(self, *arguments, stdin=b""):
        process = self._start(arguments, subprocess.PIPE, self.launcher)
        try:
            outputs = [each.decode() for each in process.communicate(stdin, TIMEOUT_SECONDS)]
        finally:
            process.kill()
        done = subprocess.CompletedProcess(arguments, process.returncode, *outputs)
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def run(self, *replies, prompt="Go ahead.", flags=()):
        """`agent-ls run --json`: the finished process, and its turn."""
        self.model.script(*replies)
        done = self.cli("run", "--json", *flags, prompt)
        turn = Turn([e for e in map(json.loads, done.stdout.splitlines()) if "turnId" in e])
        return done, turn.check_invariants() if turn.events else turn

    def process_in(self, name):
        """The process whose id a command or hook writes to this file."""
        skip_on_windows("Git Bash's process ids are not the system's")
        eventually(lambda: self.has(name) and self.read(name).strip())
        return psutil.Process(int(self.read(name)))

    def close(self):
        for client in self._clients:
            client.close()
        return self._stderr.read_text("utf-8", "replace")

    def _start(self, arguments, stderr, launcher=()):
        options = {"cwd": self.root, "env": self.env, "stderr": stderr}
        if self.forks and not launcher:
            return Fork(list(map(os.fspath, arguments)), **options)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        return subprocess.Popen([*launcher, *AGENT_LS, *arguments], **pipes, **options)

    def _settings(self, scope):
        return json.loads(self.files[scope].read_text()) if self.files[scope].exists() else {}


def snippet(page, heading):
    """The first block of code under that heading."""
    section = (REPOSITORY / "docs" / page).read_text().partition(f"# {heading}\n")[2]
    return re.search(r"```\w+\n(.*?)```", section, re.S)[1]


def prints(**output):
    """A hook's command that prints this JSON."""
    return f"printf '%s\\n' {shlex.quote(json.dumps(output))}"


def before_tool(decision=None, reason=None, *, updated=None, context=None, **output):
    """A PreToolUse hook's command."""
    specific = {
        "hookEventName": "PreToolUse",
        "permissionDecision": decision,
        "permissionDecisionReason": reason,
        "updatedInput": updated,
        "additionalContext": context,
    }
    return prints(hookSpecificOutput={k: v for k, v in specific.items() if v is not None}, **output)


def eventually(test):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not test():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
