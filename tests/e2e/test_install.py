"""What a new user runs: an install outside the checkout, and scripts/try in a fresh clone."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.support.project import REPOSITORY
from tests.support.replies import call, say
from tests.support.systems import VENV_BIN

pytestmark = pytest.mark.skipif(
    not shutil.which("uv"), reason="needs uv, which scripts/test installs"
)


def sh(*command, cwd=None, env=None):
    done = subprocess.run(
        command,
        cwd=cwd,
        env=env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stderr
    return done


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A repository of the work tree as it is now, committed or not."""
    folder = tmp_path_factory.mktemp("clone")
    for name in sh(
        "git", "ls-files", "-co", "--exclude-standard", cwd=REPOSITORY
    ).stdout.splitlines():
        if (REPOSITORY / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPOSITORY / name, folder / name)
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for arguments in (["init"], ["add", "."], [*identity, "commit", "-m", "Copy"]):
        sh("git", *arguments, cwd=folder, env={"PATH": os.environ["PATH"]})
    return folder


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_does_the_main_job(project, clone, installer_env, source):
    env, venv = project.env | installer_env, project.scratch / "venv"
    target = f"git+{clone.as_uri()}"
    if source == "wheel":
        sh("uv", "build", "--wheel", "--out-dir", project.scratch, clone, env=env)
        (target,) = project.scratch.glob("*.whl")
    sh("uv", "venv", venv, env=env)
    sh("uv", "pip", "install", "-p", venv, "-c", clone / "requirements.lock", target, env=env)
    project.write("app.py", "x = 1\n")
    project.write("json.py", "raise SystemExit('the project shadowed a module')")
    project.add_hook("PostToolUse", "echo ran > hook")
    project.model.script(
        call("replace", file_path="app.py", old_string="1", new_string="2"), say("Fixed.")
    )

    done = sh(
        venv / VENV_BIN / "agent-ls",
        "run",
        "--mode",
        "edit",
        "Fix it",
        cwd=project.root,
        env=project.env,
    )

    assert (done.stdout, project.read("app.py"), project.has("hook")) == (
        "Fixed.\n",
        "x = 2\n",
        True,
    )


def test_the_tour_plays_in_a_fresh_clone(project, clone, installer_env):
    env = project.env | installer_env | {"GEMINI_API_KEY": "", "TMPDIR": str(project.scratch)}
    del env["UV_PYTHON"]

    done = sh(clone / "scripts/try", "--terminal", env=env)

    for text in (
        "The model is SCRIPTED",
        "Context from house-rules",
        "Blocked by command-guard",
        "command-guard asks: Run cp",
        "Only the shop's owner may change prices.",
        "Message from edit-note",
        "Sent back to work by tests-must-pass (1 of 8)",
    ):
        assert text in done.stderr
    shop = re.search(r'pass\." in (.*)', done.stderr)[1]
    assert "OK" in sh(sys.executable, "-m", "unittest", cwd=shop).stderr
