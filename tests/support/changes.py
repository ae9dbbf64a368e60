"""Helpers for the tests of what commands change, and of undoing it."""

import os
import stat
import subprocess
from urllib.parse import unquote

from tests.support.project import eventually
from tests.support.replies import call, say, shell

# A command's part that tells the test that it is running, and waits for `let_go`.
PAUSE = "touch ../waiting; until [ -e ../go ]; do sleep 0.01; done"


def edit(path, old, new):
    return call("replace", file_path=path, old_string=old, new_string=new)


def run(project, command, *answers, **options):
    """A turn of one command. The reply after it is left over if the turn is stopped."""
    return project.turn(shell(command), say("Ok."), mode="auto", answers=answers, **options)


def wait_for_pause(project):
    eventually(lambda: project.has("../waiting"))


def let_go(project):
    # The server has read all that was sent to it once it answers.
    project.client.request("agent/_status")
    project.write("../go", "")


def git(project, *arguments, folder="."):
    project.write("../home/.gitconfig", "[user]\nname = Test\nemail = test@example.invalid\n")
    return subprocess.check_output(
        ["git", "-c", "init.defaultBranch=main", *arguments],
        cwd=project.root / folder,
        env=project.env,
        text=True,
    )


def commit_all(project, folder="."):
    for arguments in (("init", "-q"), ("add", "-A"), ("commit", "-qm", "Work")):
        git(project, *arguments, folder=folder)


def name_of(project, path_or_uri):
    return unquote(path_or_uri).removeprefix("file://").removeprefix(f"{project.root}/")


def listed(project, turn):
    """What the turn's rows list, by the file's name."""
    files = (file for result in turn.all("toolResult") for file in result.get("changes", ()))
    return {name_of(project, file["uri"]): file for file in files}


def kinds(project, turn):
    return {name: file["kind"] for name, file in listed(project, turn).items()}


def review(project, method, turn=None, file=None):
    """Sends a request about a past turn. Returns what it restores, and why it skips the rest."""
    params = {"sessionId": project.session_id}
    params |= {"turnId": turn.events[0]["turnId"]} if turn else {}
    params |= {"uri": (project.root / file).as_uri()} if file else {}
    report = project.client.request(f"agent/_{method}", params)
    return (
        sorted(name_of(project, path) for path in report["restored"]),
        {name_of(project, each["path"]): each["reason"] for each in report["skipped"]},
    )


def undo(project, turn):
    params = {"sessionId": project.session_id, "turnId": turn.events[0]["turnId"]}
    result = project.client.request("agent/undo", params)
    return {key: sorted(name_of(project, path) for path in paths) for key, paths in result.items()}


def tree(folder):
    """All that is in a folder: each link's target, and each other path's mode and bytes."""
    return {
        str(path.relative_to(folder)): os.readlink(path)
        if path.is_symlink()
        else (stat.S_IMODE(path.stat().st_mode), path.read_bytes() if path.is_file() else None)
        for path in folder.rglob("*")
    }
