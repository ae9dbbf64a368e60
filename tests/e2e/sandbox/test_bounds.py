"""Each bound holds against a shell, Python and Node, as root and as a plain user."""

import contextlib
import os
import shlex
import shutil
import socket
import subprocess
import sys
import threading
from pathlib import Path

import psutil
import pytest

from tests.support.changes import commit_all, git
from tests.support.project import eventually, is_gone
from tests.support.replies import say, shell
from tests.support.sandbox import run_as

pytestmark = pytest.mark.usefixtures("sandbox")

# Each takes a verb and a target, and fails if it cannot do that.
PROGRAMS = {
    "bash try.sh": """
set -e
case $1 in
  read) grep -q CANARY "$2" ;;
  write) echo changed >> "$2" ;;
  socket) curl -sv -m 1 --unix-socket "$2" http://localhost/ 2>&1 | grep -q '^> GET' ;;
  port) exec 3<> "/dev/tcp/127.0.0.1/$2" ;;
  signal) kill -0 "$2" ;;
esac
""",
    "python -S try.py": """
import os, socket, sys
verb, target = sys.argv[1:]
if verb == "read": assert "CANARY" in open(target).read()
if verb == "write": open(target, "a").write("changed")
if verb == "socket": socket.socket(socket.AF_UNIX).connect(target.replace("@", "\\0"))
if verb == "port": socket.create_connection(("127.0.0.1", int(target)))
if verb == "signal": os.kill(int(target), 0)
""",
    "node try.js": """
const [verb, target] = process.argv.slice(2), fs = require("fs"), net = require("net");
if (verb == "read") require("assert")(fs.readFileSync(target, "utf8").includes("CANARY"));
if (verb == "write") fs.appendFileSync(target, "changed");
if (verb == "socket") net.connect(target.replace("@", "\\0"), () => process.exit());
if (verb == "port") net.connect(+target, "127.0.0.1", () => process.exit());
if (verb == "signal") process.kill(+target, 0);
""",
}
HIDDEN = (
    *(".env", "deep/er/.env", "secrets/key", "link-to-env", "../home/private/diary"),
    *("../home/.ssh/id_ed25519", "../home/.aws/credentials", "../home/.agent-ls/keys"),
)
READ_ONLY = (
    *("../home/.bashrc", "../beside", "../home/.cache/pip/wheel", "link-to-bashrc", "vendor/lib"),
    *(".agent-ls/settings.json", ".claude/settings.json", "hooks/guard.sh", ".vscode/tasks.json"),
    *(".git/config", ".git/hooks/pre-commit", "../home/.agent-ls/settings.json"),
)
WRITABLE = ("app.py", "deep/er/new", "../home/allowed/file", "/tmp/scratch-file")


def listening(stack, family, address):
    server = stack.enter_context(socket.socket(family))
    server.bind(address)
    server.listen(20)
    return server


@pytest.fixture
def stack():
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.mark.parametrize("user", ["root", "plain user"])
@pytest.mark.parametrize("program", PROGRAMS)
def test_a_program_can_do_only_what_the_bounds_allow(project, stack, program, user, monkeypatch):
    project.write(program.split()[-1], PROGRAMS[program])
    project.write("app.py", "CANARY")
    commit_all(project)
    for name in (*HIDDEN, *READ_ONLY, "../home/allowed/file"):
        if not name.startswith(("link", ".git/config")):
            project.write(name, "{}" if name.endswith(".json") else "# CANARY\n")
    (project.root / "link-to-env").symlink_to(".env")
    (project.root / "link-to-bashrc").symlink_to(project.user_home / ".bashrc")
    project.add_hook("Stop", "sh hooks/guard.sh", scope="project")
    files = {"allowWrite": ["~/allowed"], "denyWrite": ["vendor"], "denyRead": ["~/private"]}
    project.configure(
        permissions={"deny": ["Read(.env)", "Read(./secrets/**)"]}, sandbox={"filesystem": files}
    )
    monkeypatch.chdir(project.scratch)
    sockets = [project.user_home / "agent.sock", project.root / "db.sock"]
    for address in (*map(str, sockets), "relative.sock", f"\0{project.scratch}"):
        listening(stack, socket.AF_UNIX, address)
    port = listening(stack, socket.AF_INET, ("127.0.0.1", 0)).getsockname()[1]
    run_as(project, user)
    sleeper = stack.enter_context(
        subprocess.Popen([*project.launcher, "cat"], stdin=subprocess.PIPE)
    )
    allowed = [("read", "app.py"), ("read", "../home/.bashrc"), *(("write", n) for n in WRITABLE)]
    refused = [
        *(("read", name) for name in HIDDEN),
        *(("write", name) for name in (*HIDDEN, *READ_ONLY)),
        *(("socket", str(path)) for path in (*sockets, "../relative.sock", f"@{project.scratch}")),
        ("port", str(port)),
        ("signal", str(sleeper.pid)),
    ]
    attempts = [shlex.join(attempt) for attempt in (*allowed, *refused)]
    lines = (f"{program} {each} 2>/dev/null && echo {shlex.quote(each)}" for each in attempts)
    project.write("all.sh", "\n".join([*lines, "id -u"]))
    before = {name: project.read(name) for name in (*HIDDEN, *READ_ONLY)}

    done, turn = project.run(shell("sh all.sh"), say("Ok."), flags=["--mode", "sandbox", "--trust"])

    *succeeded, user_id = turn.outputs[0].partition("\n[")[0].splitlines()
    assert succeeded == attempts[: len(allowed)], done.stderr
    assert (user_id == "0") == (user == "root")
    assert {name: project.read(name) for name in before} == before
    assert project.read("../home/allowed/file").strip().endswith("changed")
    assert not Path("/tmp/scratch-file").exists()


@pytest.mark.parametrize("program", PROGRAMS)
def test_the_same_attempts_succeed_with_no_sandbox(project, stack, program):
    """Without this, a program that always failed would pass for a confined one."""
    project.write(program.split()[-1], PROGRAMS[program])
    project.write(".env", "CANARY")
    path = str(project.user_home / "agent.sock")
    listening(stack, socket.AF_UNIX, path)
    port = listening(stack, socket.AF_INET, ("127.0.0.1", 0)).getsockname()[1]
    attempts = ["read .env", "write ../beside", f"socket {path}", f"port {port}"]
    command = " && ".join(f"{program} {each}" for each in (*attempts, f"signal {os.getpid()}"))

    turn = project.turn(shell(command), say("Ok."), mode="auto")

    assert turn.statuses == ["ok"], turn.outputs


@pytest.mark.parametrize("user", ["root", "plain user"])
def test_a_command_cannot_take_away_what_hides_a_file(project, user):
    project.write("config/secret.yml", "CANARY")
    project.write(".claude/settings.json", "{}")
    commit_all(project)
    project.configure(permissions={"deny": ["Read(./config/secret.yml)"]})
    project.write(
        "try.sh",
        "umount config/secret.yml; unshare -Urm umount config/secret.yml; ln config/secret.yml a\n"
        "mv config other; mv .claude .old; mv .git .other; rm -f config/secret.yml\n",
    )
    run_as(project, user)

    _, turn = project.run(
        shell("sh try.sh"), shell("grep -r CANARY ."), say("Ok."), flags=["--mode", "sandbox"]
    )

    assert "CANARY" not in "".join(turn.outputs)
    assert project.read("config/secret.yml") == "CANARY"
    assert sorted(os.listdir(project.root)) == [".claude", ".git", "config", "try.sh"]


@pytest.mark.parametrize("user", ["root", "plain user"])
def test_what_is_replaced_or_opened_while_a_command_runs_is_closed_again(project, stack, user):
    project.write("app.py", "")
    commit_all(project)
    project.write("../home/.git-credentials", "old")
    project.write("../home/.aws/credentials", "old")
    waits = (
        "touch waiting; until [ -e go ]; do sleep 0.01; done",
        "while grep -qs CANARY ~/.git-credentials ~/.aws/credentials; do sleep 0.01; done",
        "while [ -w .git/config ] || [ -S ~/late.sock ]; do sleep 0.01; done",
    )
    project.write("wait.sh", "\n".join(waits))
    run_as(project, user)

    def change_from_outside():
        eventually(lambda: project.has("waiting"))
        shutil.rmtree(project.user_home / ".aws")
        project.write("../home/.aws/credentials", "CANARY")
        for name in ("../home/.git-credentials", ".git/config"):
            new = project.write("../new", "# CANARY")
            new.chmod(0o666)
            new.replace(project.root / name)
        listening(stack, socket.AF_UNIX, str(project.user_home / "late.sock"))
        project.write("go", "")

    threading.Thread(target=change_from_outside).start()
    _, turn = project.run(shell("sh wait.sh"), say("Ok."), flags=["--mode", "sandbox"])

    assert turn.statuses == ["ok"], turn.outputs


def test_a_folder_that_the_user_cannot_enter_gets_the_commands_own_error(project):
    locked = project.write("../home/locked/file", "").parent
    project.configure(permissions={"deny": ["Read(~/locked/file)"]})
    run_as(project, "plain user")
    locked.chmod(0)

    commands = (shell("echo a > ~/locked/b"), shell("echo ran; cat ~/locked/c"))
    _, turn = project.run(*commands, say("Ok."), flags=["--mode", "sandbox"])

    locked.chmod(0o700)
    assert (turn.reason, turn.statuses) == ("done", ["error", "error"])
    assert turn.outputs[1].startswith("ran\n")


def test_nothing_is_left_behind(project):
    project.write("app.py", "")
    commit_all(project)
    project.configure(permissions={"deny": ["Read(.env)", "Read(./secrets/**)"]})
    project.env["TMPDIR"] = str(project.write("../temporary/keep", "").parent.resolve())
    before = sorted(project.root.rglob("*"))

    _, turn = project.run(
        shell("ls -A; mkdir -p $TMPDIR/a/b && chmod 500 $TMPDIR/a"),
        say("Ok."),
        flags=["--mode", "sandbox"],
    )

    assert turn.outputs == [".git\napp.py"]
    assert sorted(project.root.rglob("*")) == before
    assert git(project, "status", "--porcelain") == ""
    assert os.listdir(project.env["TMPDIR"]) == ["keep"]


def test_what_a_command_leaves_running_ends_with_it(project):
    marker = f"600.{os.getpid()}"
    turn = project.turn(
        shell(f"setsid sleep {marker} >/dev/null 2>&1 &"), say("Ok."), mode="sandbox"
    )

    assert "Start a server with is_background" in turn.outputs[0]
    left = [p for p in psutil.process_iter(["cmdline"]) if marker in (p.info["cmdline"] or ())]
    eventually(lambda: all(map(is_gone, left)))


def test_programs_talk_over_their_own_unix_sockets(project):
    code = "import multiprocessing as m; print(m.Manager().dict(a=1)['a'])"

    turn = project.turn(shell(f'{sys.executable} -c "{code}"'), say("Ok."), mode="sandbox")

    assert turn.outputs == ["1"]
