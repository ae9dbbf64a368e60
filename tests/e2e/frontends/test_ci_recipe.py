"""The job in docs/guides/ci.md, run as it is printed there."""

import json
import subprocess

from tests.support.client import TIMEOUT_SECONDS
from tests.support.project import snippet
from tests.support.systems import skip_on_windows


def test_the_job_passes_a_clean_branch_and_fails_a_bug_or_an_unfinished_review(project):
    skip_on_windows("the job is a bash script")
    env = project.with_command() | {
        "MODEL": "script/../replies.json",
        "TMPDIR": str(project.scratch),
    }

    def git(*arguments):
        author = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        subprocess.run(["git", *author, *arguments], cwd=project.root, env=env, check=True)

    def job(*replies, base="main"):
        project.write("../replies.json", json.dumps({"version": 1, "replies": replies}))
        return subprocess.run(
            ["bash", "-c", snippet("guides/ci.md", "Review a branch")],
            cwd=project.root,
            env=env | {"BASE": base},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=TIMEOUT_SECONDS,
        )

    git("init", "-q", "-b", "main")
    git("commit", "-q", "--allow-empty", "-m", "Start")
    git("checkout", "-q", "-b", "change")
    project.write("cart.py", "total = price - count\n")
    project.add_hook("UserPromptSubmit", "touch hook-ran", scope="project")
    project.add_hook("PostToolUse", project.recorder(), matcher="Read")
    git("add", ".")
    git("commit", "-q", "-m", "Add a total")
    bug = {"file": "cart.py", "line": 1, "problem": "It subtracts."}
    edit = {"name": "write_file", "args": {"file_path": "new.py", "content": ""}}

    found = job({"calls": [edit]}, {"text": json.dumps({"bugs": [bug]})})
    clean = job({"text": '{"bugs": []}'})
    unfinished = job(*[{"text": "Looks good!"}] * 3)
    empty = job(base="change")

    assert (found.returncode, found.stdout) == (1, "cart.py:1: It subtracts.\n")
    assert "+total = price - count" in json.dumps(project.payloads()[0])
    assert (project.has("new.py"), project.has("hook-ran")) == (False, False)
    assert (clean.returncode, clean.stdout) == (0, "")
    assert (unfinished.returncode, "Gave up after 3 tries" in unfinished.stderr) == (1, True)
    assert (empty.returncode, empty.stdout) == (0, "Nothing to review.\n")
