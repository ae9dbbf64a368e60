"""The list of hooks follows the disk, and shows what is broken or gone."""

import json
import shutil

import pytest

from tests.support.client import SPEAKS_OURS
from tests.support.project import CLAUDE, eventually
from tests.support.replies import say

WATCHING = {"dynamicRegistration": True, "relativePatternSupport": True}
GONE = "The guard freeze from"


def listing(project):
    return project.client.request("agent/_listHooks")


def watched(client):
    """Returns the glob for each folder's URI, in the last registration."""
    watchers = [
        params["registrations"][0]["registerOptions"]["watchers"]
        for params in client.params_of("client/registerCapability")
    ]
    patterns = [each["globPattern"] for each in (watchers or [[]])[-1]]
    return {pattern["baseUri"]: pattern["pattern"] for pattern in patterns}


def test_the_editor_watches_folders_as_they_appear_and_hears_of_a_change(project):
    client = project.start_server(SPEAKS_OURS | {"workspace": {"didChangeWatchedFiles": WATCHING}})
    client.wait_for(lambda message: message.get("method") == "agent/_hooksChanged")
    assert ".agent-ls" in watched(client)[project.root.as_uri()]
    assert ".claude" in watched(client)[project.user_home.as_uri()]
    project.write("tools/guard.sh", "exit 0\n")
    project.add_hook("PreToolUse", "sh tools/guard.sh", scope="project")

    changes = [{"uri": (project.root / ".agent-ls").as_uri(), "type": 1}] * 50
    client.send({"method": "workspace/didChangeWatchedFiles", "params": {"changes": changes}})

    eventually(lambda: watched(client).get((project.root / "tools").as_uri()) == "guard.sh")
    eventually(lambda: len(client.params_of("agent/_hooksChanged")) > 1)
    assert not any("/" in glob or "**" in glob for glob in watched(client).values())


@pytest.mark.parametrize("scope", ["project", "user"])
def test_a_vanished_guard_is_listed_and_announced_in_a_new_and_a_resumed_chat(project, scope):
    project.add_hook("PreToolUse", "exit 2", name="freeze", scope=scope)
    project.turn(say("Hi."), answers=["allowAlways"])
    first = project.session_id
    project.client.close()
    project.files[scope].unlink()
    project.start_server()
    assert [guard["displayName"] for guard in listing(project)["vanished"]] == ["freeze"]

    turns = [project.turn(say("Hi."), new=True) for _ in range(2)]

    assert [turn.notices.count(GONE) for turn in turns] == [1, 0]
    assert listing(project)["vanished"] == []
    project.client.request("agent/loadSession", {"sessionId": first})
    project.session_id = first
    resumed = project.turn(say("Hi."), answers=["allow"])
    assert f"{resumed.notices}{[q['message'] for q in resumed.questions]}".count("freeze") == 1


def test_a_run_warns_of_a_vanished_guard_and_not_of_an_edited_or_untrusted_one(project):
    project.add_hook("PreToolUse", "exit 2", name="freeze", scope="project")
    project.run(say("Hi."), flags=["--trust"])
    project.configure("project", hooks={})
    project.add_hook("PreToolUse", "exit 2", name="freeze", scope="project", matcher="Edit")
    assert GONE not in project.run(say("Hi."), flags=["--no-trust"])[1].notices
    shutil.rmtree(project.root / ".agent-ls")

    done, turn = project.run(say("Hi."))

    assert (done.returncode, turn.questions) == (0, [])
    assert turn.notices == f"{GONE} .agent-ls/settings.json is gone since the last turn."


def test_a_vanished_guard_can_be_dismissed(project):
    project.add_hook("PreToolUse", "exit 2", name="freeze")
    project.turn(say("Hi."))
    project.configure(hooks={})
    assert "Gone since the last turn\n  PreToolUse: freeze" in project.cli("hooks", "list").stdout

    project.client.request(
        "workspace/executeCommand", {"command": "agent-ls._dismissVanishedGuards"}
    )

    assert listing(project)["vanished"] == []


def test_a_hook_that_can_never_run_has_the_checkers_finding(project):
    def group(name, command="true", **more):
        return {**more, "hooks": [{"name": name, "command": command}]}

    hooks = {
        "PreToolUse": [
            group("fine", matcher="Bash"),
            group("typo", matcher="Bsah"),
            group("partly", matcher="Bash|Edti"),
            group("lost", "python3 gone.py"),
        ],
        "UserPromptSubmti": [group("early")],
        "Stpo": [group("tests")],
    }
    text = json.dumps({"hooks": hooks}, indent=1)
    project.write(project.files["project"], text)
    project.write(CLAUDE, '{\n"hooks": {oops}}')

    listed = listing(project)

    def places(findings):
        return [text.splitlines()[each["line"] - 1].strip(' ,"[:') for each in findings]

    assert {
        hook["name"]: (hook["state"], hook["matchesNothing"], places(hook["findings"]))
        for hook in listed["hooks"]
    } == {
        "fine": ("on", False, []),
        "typo": ("on", True, ['matcher": "Bsah']),
        "partly": ("on", False, ['matcher": "Bash|Edti']),
        "lost": ("invalid", False, ['command": "python3 gone.py']),
        "early": ("invalid", False, ["UserPromptSubmti"]),
    }
    event, file = listed["unloaded"]
    assert (event["title"], places([event["finding"]])) == ("tests", ["Stpo"])
    assert (event["mayBeGuards"], file["mayBeGuards"], file["finding"]["line"]) == (False, True, 2)
    printed = project.cli("hooks", "list").stdout
    for words in ("never runs]", 'Did you mean "Bash"?', "Not loaded\n  tests", "cannot be read"):
        assert words in printed
