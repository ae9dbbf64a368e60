"""A recipe that cannot do its job says why in one sentence."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.support.client import RpcError
from tests.support.project import REPOSITORY
from tests.support.replies import call, say, shell
from tests.support.systems import skip_on_windows

RECIPES = REPOSITORY / "agent_ls/workbench/recipes"
READ_A_PAYLOAD = [
    *(RECIPES / f"{name}.py" for name in ("guard", "redact", "format")),
    *sorted(REPOSITORY.glob("examples/*/.agent-ls/hooks/*.py")),
]


def with_only(project, **programs):
    """Leaves only bash and these programs on the PATH."""
    skip_on_windows("It links to programs")
    folder = project.scratch / "bin"
    folder.mkdir()
    for name, target in {"bash": shutil.which("bash"), **programs}.items():
        (folder / name).symlink_to(target)
    project.env["PATH"] = str(folder)


def new_hook(project, recipe):
    project.client.request("agent/_addHook", {"recipeId": recipe, "scope": "project"})


@pytest.mark.parametrize("script", READ_A_PAYLOAD, ids=lambda path: path.stem)
@pytest.mark.parametrize("payload", [{"prompt": "Hello"}, {"tool_input": {"pattern": "*"}}])
def test_a_payload_without_the_field(script, payload, tmp_path):
    done = subprocess.run(
        [sys.executable, "-S", script],
        input=json.dumps(payload),
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )

    (sentence,) = done.stderr.splitlines()
    assert (done.returncode, "put it under" in sentence) == (1, True)


def test_a_missing_formatter_with_python_under_another_name(project):
    with_only(project, python=sys.executable)
    new_hook(project, "format")

    turn = project.turn(call("write_file", file_path="a.py", content="x"), say("Ok."), mode="edit")

    assert "ruff is not on the PATH: run `pip install ruff`" in turn.notices
    assert "Traceback" not in turn.notices


def test_no_python_at_all(project):
    with_only(project)

    with pytest.raises(RpcError, match="python3 is not on the PATH: install Python 3"):
        new_hook(project, "guard")

    assert not project.has(".agent-ls")
    project.add_hook("PreToolUse", f"python3 {project.write('../guard.py', '')}")
    turn = project.turn(shell("true"), say("Ok."), answers=["deny"])
    assert "install it, or add its folder to the PATH" in turn.questions[0]["message"]
    assert "python3: command not found" in turn.questions[0]["message"]
