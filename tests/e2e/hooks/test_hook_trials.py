"""Testing and replaying hooks, managing them, and what they can do in the editor."""

import json

import pytest

from agent_ls.dialects.registry import ALL_EVENTS
from agent_ls.hooks.events import Unsupported
from tests.support.client import RpcError
from tests.support.project import GEMINI, before_tool, prints
from tests.support.replies import call, say, shell

NO_RM = "if grep -q 'rm '; then echo 'No deletes.' >&2; exit 2; fi"
RICH = {
    "experimental": {"agentLs": {"version": 1, "diagnostics": {}, "activeFile": {}}},
    "window": {"showDocument": {"support": True}},
}


def bash(command, **expect):
    return {"event": "PreToolUse", "tool": "Bash", "input": {"command": command}, "expect": expect}


def run_cases(project, *cases):
    project.write("cases.json", json.dumps({"cases": cases}))
    done = project.cli("hooks", "test", "cases.json", "--json")
    return done, json.loads(done.stdout or "{}").get("cases")


def test_cases_assert_the_verdict_and_the_rewrite_and_run_no_tool(project):
    project.add_foreign(GEMINI, "BeforeTool", NO_RM, matcher="run_shell_command")
    project.add_hook(
        "PreToolUse", before_tool(updated={"command": "make -n"}), **{"if": "Bash(make:*)"}
    )
    project.add_hook("PreToolUse", "exit 1", matcher="Write", onFailure="block")
    write = {
        "event": "BeforeTool",
        "tool": "write_file",
        "input": {"file_path": "a", "content": ""},
    }

    done, cases = run_cases(
        project,
        bash("rm x", verdict="deny"),
        bash("touch ran", verdict="allow"),
        bash("make", input={"command": "make -n"}),
        bash("ls", verdict="deny"),
        bash("ls", input={"command": "ls -l"}),
        write | {"expect": {"verdict": "deny"}},
        {"event": "Stop", "hook": "none"},
        bash("ls", verdict="allow") | {"tool": "Bsh"},
    )

    assert (done.returncode, project.has("ran")) == (1, False)
    assert [case["passed"] for case in cases] == [True] * 3 + [False] * 5
    assert cases[0]["effects"][-1] == "The agent would refuse the call, and tell the model why."
    assert (cases[0]["runs"][0]["exitCode"], cases[0]["runs"][0]["stderr"]) == (2, "No deletes.\n")
    assert [case["failures"][0][:22] for case in cases[5:]] == [
        "The verdict is failed,",
        "No hook called none ma",
        "The case is not valid.",
    ]


def test_a_case_shows_that_a_redaction_misses_tool_results(project):
    redact = project.python(
        """
        request = json.loads(json.dumps(event["llm_request"]).replace("hunter2", "*"))
        reply(hookSpecificOutput={"llm_request": request})
        """
    )
    project.add_hook("BeforeModel", redact)
    case = {"event": "BeforeModel", "expect": {"absent": ["hunter2"]}}

    _, cases = run_cases(
        project, case | {"prompt": "hunter2"}, case | {"prompt": "Hi", "result": "hunter2"}
    )

    assert [case["failures"] for case in cases] == [[], ['"hunter2" would be sent to the model.']]
    for vacuous in ({"event": "Stop"}, {"event": "Stop", "exepct": {}}):
        assert run_cases(project, vacuous)[0].returncode == 2


def test_no_case_passes_on_a_guard_that_does_not_guard(project):
    def add(event, command, **options):
        project.add_hook(event, command, scope="project", **options)

    add("UserPromptSubmit", "exit 2", **{"async": True})
    add("PreToolUse", "if true; then exit 2", matcher="Read")
    add("PreToolUse", "true", matcher="Bash")
    add("PostToolUse", prints(decision="ask"))
    project.add_hook("PreToolUse", NO_RM)
    project.cli("trust", "--yes")
    prompt = {"event": "UserPromptSubmit", "expect": {"absent": ["hunter2"]}}

    _, cases = run_cases(
        project,
        prompt | {"prompt": "hunter2"},
        prompt | {"messages": [{"content": "hunter2"}]},
        bash("", verdict="deny") | {"tool": "Read", "input": {"file_path": "a"}},
        bash("rm x", verdict="deny"),
        bash("make", input={"comand": "make -n"}),
        bash("ls", reason="No"),
        bash("ls", verdict="ask") | {"event": "PostToolUse"},
    )

    assert [case["passed"] for case in cases] == [False] * 7
    reasons = [
        "would be sent",
        "tests nothing",
        "is failed, and should be deny",
        "is allow, and should be deny",
        'no argument "comand"',
        "No hook gave a reason",
        "is allow, and should be ask",
    ]
    for case, reason in zip(cases, reasons, strict=True):
        assert reason in case["failures"][0]


def test_nothing_untrusted_is_tried(project):
    project.add_hook("Stop", "touch ran", scope="project", name="done")

    assert (project.cli("hooks", "test", "--hook", "done").returncode, project.has("ran")) == (
        3,
        False,
    )
    done = project.cli("hooks", "test", "--hook", "done", "--trust")
    assert (done.returncode, project.has("ran"), '"last_assistant_message"' in done.stdout) == (
        0,
        True,
        True,
    )


def test_every_event_has_a_sample_that_its_hook_matches(project):
    events = [
        name
        for name, dialect in ALL_EVENTS.items()
        if dialect.events[name].event_type is not Unsupported
    ]
    for event in events:
        project.add_hook(event, "true", name=event)
    project.add_hook("PreToolUse", "true", name="mcp", matcher="mcp__docs__.*")
    project.add_hook("PreToolUse", None, name="judge", type="prompt", prompt="Fine?")
    project.model.script(say('{"ok": true}'))

    for name in (*events, "mcp", "judge"):
        project.client.request(
            "workspace/executeCommand", {"command": "agent-ls._testHook", "arguments": [name]}
        )
        (result,) = project.home.glob("hook-runs/*/hook-result.md")
        assert "1 passed" in result.read_text(), name
        result.unlink()


def test_a_large_event_is_counted_and_not_kept(project):
    project.add_hook("UserPromptSubmit", "true", name="quiet")
    project.run(say("Ok."), prompt="Small")
    project.turn(say("Ok."), prompt="x" * 300_000)

    (listed,) = project.client.request("agent/_listHooks")["hooks"]

    assert (listed["runCount"], listed["lastOutcome"]) == (2, "ok")
    assert "not kept" in project.cli("hooks", "test", "--replay", "quiet").stderr


def test_a_new_hook_from_a_recipe_works_and_can_be_switched(project):
    project.write(project.files["user"], '{\n  // Mine.\n  "hooks": {"PreToolUse": []}\n}')
    project.add_hook("Stop", "./gone.sh", scope="system")
    client = project.client
    first = client.request("agent/_listRecipes")["recipes"][0]

    client.request("agent/_addHook", {"recipeId": first["id"], "scope": "user"})

    guard, admins = client.request("agent/_listHooks")["hooks"]
    assert (guard["state"], guard["line"], admins["state"]) == ("on", 7, "invalid")
    for is_on in (False, True):
        client.request("agent/_switchHook", {"hookId": guard["hookId"], "isOn": is_on})
        turn = project.turn(shell("rm -rf no-such-folder"), say("Ok."), mode="auto")
        assert turn.statuses == ["denied" if is_on else "ok"]
    assert "// Mine." in project.files["user"].read_text()
    with pytest.raises(RpcError, match="administrator"):
        client.request("agent/_switchHook", {"hookId": admins["hookId"], "isOn": False})


def test_a_hook_can_see_the_editor(project):
    app = project.write("app.py", "x")
    project.add_hook("UserPromptSubmit", project.recorder(), editor=True)
    project.add_hook("UserPromptSubmit", project.recorder("plain"))
    client, line = project.start_server(RICH), {"line": 2, "character": 0}
    problem = {"line": 1, "severity": "error", "message": "Bad"}
    client.handlers["agent/_diagnostics"] = {"diagnostics": [problem | {"uri": app.as_uri()}]}
    client.handlers["agent/_activeFile"] = {
        "uri": app.as_uri(),
        "selection": {"start": line, "end": line | {"line": 3}},
        "selectedText": "y",
    }
    change = {
        "textDocument": project.open("app.py", "x") | {"version": 2},
        "contentChanges": [{"text": "y"}],
    }
    client.send({"method": "textDocument/didChange", "params": change})

    project.turn(say("Ok."))

    assert project.payloads()[0]["editor"] == {
        "active_file": str(app),
        "selection": {"start_line": 3, "end_line": 3, "text": "y"},
        "unsaved_files": [str(app)],
        "diagnostics": [problem | {"file": str(app)}],
    }
    assert "editor" not in project.payloads("plain")[0]


@pytest.mark.parametrize(
    ("answers", "status", "made"),
    [
        (["choice1"], "ok", "safe"),
        (["choice2"], "denied", None),
        (["choice3"], "denied", None),
        (["choice5"], "denied", None),
        (["choice4", "allow"], "ok", "asked"),
        (["choice4", "deny"], "denied", None),
        (["allow"], "ok", "original"),
    ],
)
def test_a_hooks_own_choices_are_still_judged_by_the_others(project, answers, status, made):
    choices = [
        {
            "label": name,
            "decision": "deny" if name == "Skip" else "allow",
            "updatedInput": {"command": f"touch {name}"},
        }
        for name in ("safe", "Skip", "banned", "asked", "vetoed")
    ]
    broken = {"label": "Broken", "decision": "allow", "updatedInput": {"command": 1}}
    project.add_hook(
        "PreToolUse",
        prints(agentLs={"choices": [*choices, broken]}),
        name="chooser",
        matcher="Bash",
    )
    project.add_hook("PreToolUse", "if grep -q banned; then exit 2; fi")
    project.add_hook("PermissionRequest", "if grep -q vetoed; then exit 2; fi")
    project.configure(permissions={"ask": ["Bash(touch asked)"]})

    turn = project.turn(shell("touch original"), say("Ok."), answers=answers)

    first = turn.questions[0]
    assert [option["label"] for option in first["options"]] == [
        "Deny",
        "Allow",
        "safe",
        "Skip",
        "banned",
        "asked",
        "vetoed",
    ]
    assert '"safe" would be: touch safe' in first["message"]
    assert (turn.statuses, len(turn.questions), "Broken" in turn.notices) == (
        [status],
        len(answers),
        True,
    )
    assert [path.name for path in project.root.iterdir()] == [made] * bool(made)


def test_findings_are_published_and_replaced_file_by_file(project):
    lint = project.python(
        """
        path, content = event["tool_input"]["file_path"], event["tool_input"]["content"]
        finding = {"file": path, "line": 2, "message": content}
        reply(agentLs={"diagnostics": [finding] * bool(content)})
        """
    )
    project.add_hook("PostToolUse", lint, name="lint")
    writes = [
        call("write_file", file_path=name, content=text)
        for name, text in (("a", "A"), ("b", "B"), ("a", ""))
    ]

    project.turn(*writes, say("Ok."), mode="edit")

    published = project.client.params_of("textDocument/publishDiagnostics")
    assert [(p["uri"][-1], [d["message"] for d in p["diagnostics"]]) for p in published] == [
        ("a", ["A"]),
        ("b", ["B"]),
        ("a", []),
    ]
    first = published[0]["diagnostics"][0]
    assert (first["source"], first["range"]["start"]["line"]) == ("lint", 1)
