"""When the diagnostics that hooks report are shown, and when they go."""

import pytest

from tests.support.client import SPEAKS_OURS
from tests.support.project import eventually, prints
from tests.support.replies import call, say, shell

BAD = "good\nbad\n"
WRITE = call("write_file", file_path="app.py", content=BAD)
FINDING = {"diagnostics": [{"file": "app.py", "line": 2, "message": "Bad."}]}
LINT = f"if grep -q bad app.py; then {prints(agentLs=FINDING)}; fi"


def history(project):
    """How many diagnostics app.py had after each update."""
    updates = project.client.params_of("textDocument/publishDiagnostics")
    return [len(each["diagnostics"]) for each in updates if each["uri"].endswith("app.py")]


def until(project, *counts):
    eventually(lambda: len(history(project)) >= len(counts))
    assert history(project) == list(counts)


def notify(project, what, text=None):
    params = {"textDocument": {"uri": (project.root / "app.py").as_uri(), "version": 2}}
    params |= {} if text is None else {"contentChanges": [{"text": text}]}
    project.client.send({"method": f"textDocument/{what}", "params": params})


def linted(project, **options):
    project.add_hook("PostToolUse", LINT, matcher="Write", name="lint", **options)
    if options.get("scope") == "project":
        project.cli("trust", "--yes")
    turn = project.turn(WRITE, say("Ok."), mode="auto")
    until(project, 1)
    return {"sessionId": project.session_id, "turnId": turn.events[0]["turnId"]}


@pytest.mark.parametrize("capabilities", [SPEAKS_OURS, {}], ids=["ours", "plain"])
def test_they_show_only_over_the_text_that_the_hook_saw(project, capabilities):
    project.add_hook("PostToolUse", LINT)
    project.configure(mode="auto")
    project.write("app.py", "good\nfine\n")
    client = project.start_server(capabilities)
    project.open("app.py", "good\nfine\n")
    project.model.script(shell("printf 'good\\nbad\\n' > app.py"), say("All done."))

    client.request("agent/prompt", {"content": [{"type": "text", "text": "Go."}]})

    eventually(lambda: len(project.model.requests) == 2)
    assert history(project) == []
    # The editor's late report of that edit.
    notify(project, "didChange", BAD)
    until(project, 1)
    notify(project, "didChange", f"new\n{BAD}")
    until(project, 1, 0)
    notify(project, "didClose")
    until(project, 1, 0, 1)
    project.write("app.py", "good\nfine\n")
    until(project, 1, 0, 1, 0)


def test_they_outlast_a_save_of_the_same_text_and_go_with_the_file(project):
    linted(project)
    project.open("app.py", "")
    until(project, 1, 0)
    # In one step, since a file that is half written has changed.
    project.write("saved", BAD).replace(project.root / "app.py")
    notify(project, "didSave")
    notify(project, "didChange", "\ufeff" + BAD.replace("\n", "\r\n"))
    until(project, 1, 0, 1)

    (project.root / "app.py").unlink()

    until(project, 1, 0, 1, 0)


def test_they_go_when_a_command_changes_the_file(project):
    linted(project)

    project.turn(shell("touch other"), say("Ok."))
    assert history(project) == [1]
    project.turn(shell("echo more >> app.py"), say("Ok."))
    assert history(project) == [1, 0]


def test_they_go_when_the_file_is_reverted(project):
    turn = linted(project)

    project.client.request("agent/_revertFile", turn | {"uri": (project.root / "app.py").as_uri()})

    assert history(project) == [1, 0]


def test_they_go_with_their_turn_even_if_it_changed_nothing(project):
    project.write("app.py", BAD)
    project.add_hook("PostToolUse", LINT)
    turns = [project.turn(shell("true"), say("Ok."), mode="auto"), project.turn(say("Ok."))]

    for turn, expected in zip(reversed(turns), ([1], [1, 0]), strict=True):
        undone = {"sessionId": project.session_id, "turnId": turn.events[0]["turnId"]}
        project.client.request("agent/undo", undone)
        assert history(project) == expected


@pytest.mark.parametrize("change", [{"disabledHooks": ["lint"]}, {"hooks": {}}, None])
def test_they_go_when_the_hook_is_off_removed_or_untrusted(project, change):
    linted(project, scope="user" if change else "project")

    if change:
        project.configure(**change)
    else:
        assert project.cli("trust", "--revoke").returncode == 0

    until(project, 1, 0)


def test_a_slow_hook_says_nothing_of_a_file_that_has_changed_since_it_began(project):
    wait = f"touch ../began; until [ -e ../go ]; do sleep 0.05; done; {prints(agentLs=FINDING)}"
    project.add_hook("PostToolUse", wait, matcher="Write", **{"async": True})
    mend = shell("until [ -e ../began ]; do sleep 0.05; done; echo fine > app.py")
    project.turn(WRITE, mend, say("Ok."), mode="auto")

    project.write("../go", "")

    assert project.client.wait_for_event(type="hookRun")["diagnostics"]
    assert history(project) == []


def test_a_hook_that_changes_the_file_itself_keeps_its_findings(project):
    project.add_hook("PostToolUse", f"echo formatted >> app.py; {LINT}", matcher="Write")
    project.turn(WRITE, shell("true"), say("Ok."), mode="auto")

    project.open("app.py", "")
    until(project, 1, 0)
    notify(project, "didChange", f"{BAD}formatted\n")
    until(project, 1, 0, 1)
