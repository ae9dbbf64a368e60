"""What hooks meet on Windows: a code page that is not UTF-8, and PowerShell."""

import json
import shutil

import pytest

from agent_ls.workbench.recipes import RECIPES
from tests.support.project import CLAUDE, CODEX, GEMINI
from tests.support.replies import say, shell

# Windows-1252 has no byte for the Chinese character, and no character for the second byte of Á.
TEXT = "Größe Á 大"


@pytest.fixture
def ansi(project):
    project.env["PYTHONIOENCODING"] = "cp1252"


@pytest.fixture
def powershell(project):
    if not (shutil.which("pwsh") or shutil.which("powershell")):
        pytest.skip("PowerShell is not installed")
    project.env |= {"TEST_POWERSHELL": "1", "POWERSHELL_TELEMETRY_OPTOUT": "1"}
    project.write(
        "hooks/guard.py",
        "import json, sys\nprint(json.load(sys.stdin)['tool_input']['command'], file=sys.stderr)\n"
        "sys.exit(2)\n",
    )


def guarded(project):
    return project.turn(shell(f"echo {TEXT} > ran"), say("Ok."), mode="auto")


def test_the_redact_recipe_changes_nothing_but_the_address(project, ansi):
    project.write("redact.py", next(r.script for r in RECIPES if r.id == "redact"))
    project.add_hook("BeforeModel", "python redact.py")

    project.turn(say("Ok."), prompt=f"{TEXT} jörg@example.com")

    assert f"{TEXT} [secret:email:1]" in project.model.requests[-1].text


def test_a_python_hook_reads_and_writes_utf_8_and_the_payload_stays_raw(project, ansi):
    code = f"if {TEXT!r} in event['tool_input']['command']: sys.stderr.write({TEXT!r}); sys.exit(2)"
    project.add_hook("PreToolUse", project.python(code))
    project.add_hook("PreToolUse", project.recorder())

    assert TEXT in guarded(project).outputs[0]
    assert not project.has("ran")
    assert TEXT.encode() in (project.scratch / "payloads").read_bytes()


def test_a_hook_can_choose_another_encoding(project):
    env = {"PYTHONIOENCODING": "cp1252"}
    project.add_hook("Stop", 'python -c "import sys; print(sys.stdin.encoding)" > used', env=env)

    project.turn(say("Ok."))

    assert project.read("used").strip() == "cp1252"


def test_a_command_keeps_the_users_own_encoding(project, ansi):
    turn = project.turn(shell("echo $PYTHONIOENCODING"), say("Ok."), mode="auto")

    assert "cp1252" in turn.outputs[0]


@pytest.mark.parametrize(
    "command",
    [
        "python $GEMINI_PROJECT_DIR/hooks/guard.py",
        'python "${CLAUDE_PROJECT_DIR}/hooks/guard.py" # A comment must not hide the exit code.',
        '& python "$env:GEMINI_PROJECT_DIR/hooks/guard.py"; Out-Null',
        "$call = [Console]::In.ReadToEnd() | ConvertFrom-Json; $call.tool_input.command; exit 2",
    ],
)
def test_a_gemini_cli_guard_blocks_from_powershell(project, powershell, command):
    project.add_foreign(GEMINI, "BeforeTool", command)

    turn = guarded(project)

    assert TEXT in turn.only("hookBlocked")["reason"]
    assert not project.has("ran")


@pytest.mark.parametrize(
    ("command", "has_failed"), [("Out-Null", False), ("No-SuchCommand", True), ("throw 'no'", True)]
)
def test_a_powershell_error_is_a_failure_and_not_a_pass(project, powershell, command, has_failed):
    project.add_foreign(GEMINI, "BeforeTool", command)

    assert bool(guarded(project).questions) is has_failed


def test_only_the_files_of_gemini_cli_and_codex_run_in_powershell(project, powershell):
    project.add_foreign(GEMINI, "AfterAgent", "New-Item gemini | Out-Null")
    project.add_foreign(CODEX, "Stop", "New-Item codex | Out-Null")
    project.add_foreign(CLAUDE, "Stop", "[ $BASH_VERSION ] && touch claude")
    project.add_hook("AfterAgent", "[ $BASH_VERSION ] && touch ours")

    project.turn(say("Ok."))

    assert all(map(project.has, ("gemini", "codex", "claude", "ours")))
    assert "cannot run" not in project.cli("hooks", "check").stdout


@pytest.mark.parametrize(
    "command", [r"python hooks\guard.py", r'& python "$env:GEMINI_PROJECT_DIR\hooks\guard.py"']
)
def test_a_powershell_hooks_script_is_protected(project, powershell, command):
    project.add_foreign(GEMINI, "SessionEnd", command)

    turn = project.turn(shell("echo pass > hooks/guard.py"), say("Ok."), mode="auto")

    assert "protected" in json.dumps(turn.questions)
