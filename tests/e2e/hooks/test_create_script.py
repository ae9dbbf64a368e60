"""The fix that creates a hook's missing script."""

import json
import shutil

import pytest

from tests.e2e.hooks.quick_fixes import offered
from tests.e2e.hooks.test_hook_files import OURS, fixes, hooks
from tests.support.client import SPEAKS_OURS, RpcError
from tests.support.project import eventually
from tests.support.replies import say, shell
from tests.support.systems import skip_on_windows


def create(project, text, name=OURS):
    everything = {"start": {"line": 0, "character": 0}, "end": {"line": 99, "character": 0}}
    actions = fixes(project, project.open(name, text), {"range": everything})
    (command,) = [each["command"] for each in actions if each["title"].startswith("Create")]
    project.client.request("workspace/executeCommand", command)
    return command


def test_a_new_guard_is_opened_and_trusted_and_fails_until_it_is_written(project):
    text = hooks(command="python3 .agent-ls/hooks/guard.py")
    project.write(OURS, text)
    client = project.start_server(SPEAKS_OURS | {"window": {"showDocument": {"support": True}}})
    client.handlers["window/showDocument"] = {"success": True}
    project.turn(say("Hello."), answers=["allowAlways"])

    command = create(project, text)

    script = project.root / ".agent-ls/hooks/guard.py"
    assert command["title"] == "Create .agent-ls/hooks/guard.py"
    assert [each["uri"] for each in client.params_of("window/showDocument")] == [script.as_uri()]
    client.wait_for(lambda message: "is still the starter" in str(message))
    turn = project.turn(shell("touch ran"), say("Oh."), mode="auto", answers=["deny"], new=True)
    assert ([each["kind"] for each in turn.questions], project.has("ran")) == (
        ["hookFailure"],
        False,
    )
    assert "checks nothing yet" in turn.questions[0]["message"]

    script.write_text("print()\n")
    with pytest.raises(RpcError, match="was not created"):
        client.request("workspace/executeCommand", command)
    assert script.read_text() == "print()\n"
    eventually(lambda: not client.params_of("textDocument/publishDiagnostics")[-1]["diagnostics"])


def test_each_starter_runs(project):
    skip_on_windows("a script cannot be run by its #! line")
    lines = ["./hooks/%s", "./a/b/%s.py", "sh %s.sh", "./%s.cjs", "node %s.mjs", "perl %s.pl"]
    optional = {"ruby": "./%s.rb", "php": "./%s.php", "pwsh": "pwsh %s.ps1"}
    lines += [line for program, line in optional.items() if shutil.which(program)]
    for event in ("PreToolUse", "PostToolUse"):
        for line in lines:
            create(project, hooks(event, command=line % event), project.files["user"])
            project.add_hook(event, line % event)
    case = {"tool": "Bash", "input": {"command": "ls"}}
    cases = [
        case | {"event": "PreToolUse", "expect": {"verdict": "failed"}},
        case | {"event": "PostToolUse", "expect": {"verdict": "allow"}},
    ]
    project.write("cases.json", json.dumps({"cases": cases}))

    done = project.cli("hooks", "test", "--trust", "--json", "cases.json")

    assert done.returncode == 0, done.stdout + done.stderr
    guards, others = json.loads(done.stdout)["cases"]
    assert ["checks nothing yet" in run["stderr"] for run in guards["runs"]] == [True] * len(lines)
    assert [run["exitCode"] for run in others["runs"]] == [0] * len(lines)


def test_a_script_that_a_guard_shares_gets_the_guards_starter(project):
    entry = [{"hooks": [{"command": "sh both.sh"}]}]
    document = project.open(OURS, json.dumps({"hooks": {"Stop": entry, "PreToolUse": entry}}))
    arguments = [document["uri"], str(project.root / "both.sh")]

    project.client.request(
        "workspace/executeCommand", {"command": "agent-ls._createScript", "arguments": arguments}
    )

    assert "exit 1" in project.read("both.sh")


def test_only_a_script_in_the_project_is_offered(project):
    skip_on_windows("making a link needs a privilege")
    (project.root / "link").symlink_to(project.user_home)
    (project.root / "dangling.py").symlink_to(project.user_home / "new.py")
    project.write("guard.py", "")

    def titles(command):
        return [*offered(project, OURS, hooks(command=command), "There is no script")]

    for command in (
        *("python3 ../new.py", "python3 ~/new.py", "python3 link/new.py", "python3 dangling.py"),
        *("./.git/hooks/pre-commit", "./node_modules/.bin/lint.js", "./bin/ruff", "./new.go"),
    ):
        assert titles(command) == [], command
    assert titles("python3 guard2.py") == ['Change to "guard.py"', "Create guard2.py"]
    assert titles('python3 "$CLAUDE_PROJECT_DIR"/new.py') == ["Create new.py"]

    outside = project.user_home / "new.py"
    document = project.open(OURS, hooks(command="python3 ~/new.py"))
    forced = {"command": "agent-ls._createScript", "arguments": [document["uri"], str(outside)]}
    with pytest.raises(RpcError, match="was not created"):
        project.client.request("workspace/executeCommand", forced)
    assert not outside.exists()


def test_a_folder_that_cannot_be_made_is_explained(project):
    project.write("taken", "")

    with pytest.raises(RpcError, match=r"new\.py was not created: \w"):
        create(project, hooks(command="python3 taken/new.py"))


def test_the_error_goes_when_another_program_makes_the_script(project):
    text = hooks(command="python3 guard.py")
    project.write(OURS, text)
    watching = {"didChangeWatchedFiles": {"dynamicRegistration": True}}
    client = project.start_server(SPEAKS_OURS | {"workspace": watching})
    document = project.open(OURS, text)
    client.wait_for(lambda message: "There is no script" in str(message))

    changes = [{"uri": project.write("guard.py", "").as_uri(), "type": 1}]
    client.send({"method": "workspace/didChangeWatchedFiles", "params": {"changes": changes}})

    client.wait_for(lambda message: message.get("params") == document | {"diagnostics": []})
