"""Diagnostics, fixes and completion in files of test cases."""

import json

import pytest

from tests.e2e.hooks.quick_fixes import fixes_of, marked, offered
from tests.e2e.hooks.test_hook_files import at_caret, diagnose, edited
from tests.support.project import snippet

CASES = ".agent-ls/hook-tests.json"
DENY = {"verdict": "deny"}


@pytest.fixture(autouse=True)
def some_hooks(project):
    project.add_hook("PreToolUse", "exit 2", matcher="Bash|Edit|Grep|mcp__.*", name="guard")
    project.add_hook("Stop", "true", name="twin")
    project.add_hook("Stop", "exit 0", name="twin")
    project.add_hook("SessionStart", "true", name="greeter")


def case(**fields):
    usual = {"event": "PreToolUse", "tool": "Bash", "input": {"command": "ls"}, "expect": DENY}
    return json.dumps({"cases": [{k: v for k, v in (usual | fields).items() if v is not None}]})


def start(**fields):
    return case(**{"event": "SessionStart", "tool": None, "input": None} | fields)


# The text, what is marked, the severity, and the text after the first fix.
FAULTS = [
    ('{"cases": [\n{} {}]}', "{", 1, None),
    ("{}", "{}", 1, None),
    ('{"cases": []}', "[]", 1, None),
    ('{"cases": [3]}', "3", 1, None),
    (case().replace("cases", "case"), '"case"', 1, case()),
    (case().replace("expect", "expcet"), '"expcet"', 1, case()),
    (case().replace('"tool"', '"tool_name"'), '"tool_name"', 1, case()),
    (case(expect=None, verdict="deny"), '"verdict"', 1, None),
    (case(expect={"decision": "deny"}), '"decision"', 1, case()),
    (case(expect={"verdict": "block"}), '"block"', 1, case()),
    (case(expect={}), "{}", 1, case()),
    (case(expect=None), case(expect=None)[11:-2], 1, case()),
    (case(event="PreTolUse"), '"PreTolUse"', 1, case()),
    (case(event="\ud800"), '"\\ud800"', 1, None),
    (case(event=3), "3", 1, None),
    (case(tool="bash"), '"bash"', 1, case()),
    (case(tool=None), case(tool=None)[11:-2], 1, None),
    (case(input={"comand": "ls"}), '"comand"', 1, case()),
    (case(input={"command": 3}), '{"command": 3}', 1, None),
    (case(input={"command": "ls", "zzz": 1}), '"zzz"', 2, None),
    (
        case(expect={"input": {"comand": "x"}}),
        '"comand"',
        1,
        case(expect={"input": {"command": "x"}}),
    ),
    (case(hook="gaurd"), '"gaurd"', 1, case(hook="guard")),
    (case(result="x"), '"result"', 2, case()),
    (case(prompt="x"), '"prompt"', 4, None),
    (case(expect=DENY | {"absent": ["x"]}), '"absent"', 2, case()),
    (
        case(expect={"verdict": "allow", "reason": "x"}),
        '"reason"',
        2,
        case(expect={"verdict": "allow"}),
    ),
    (case(tool="Read", input={"file_path": "a"}), '"Read"', 2, None),
    (start(source="resum"), '"resum"', 2, start(source="resume")),
    (start(tool="Bash"), '"tool"', 2, start()),
    (start(event="Stop", hook="greeter"), '"Stop"', 2, start(hook="greeter")),
    (case().replace('"tool"', '"tool": "Read", "tool"'), '"tool"', 2, case()),
]


def test_each_fault_is_marked_exactly_and_its_fix_mends_it(project):
    for text, place, severity, mended in FAULTS:
        document, diagnostics = diagnose(project, CASES, text)
        found = [(marked(text, each), each["severity"]) for each in diagnostics]
        assert found == [(place, severity)], (text, diagnostics)

        after = [*fixes_of(project, document, text, diagnostics[0]).values()][:1]
        assert list(map(json.loads, after)) == ([json.loads(mended)] if mended else []), text


def test_a_name_of_several_hooks_is_changed_to_an_id(project):
    fixed = offered(project, CASES, start(event="Stop", hook="twin"), "Several hooks")

    assert len(set(fixed.values())) == 2
    assert [diagnose(project, CASES, text)[1] for text in fixed.values()] == [[], []]


def test_correct_cases_have_no_finding(project):
    edit = {"file_path": "a", "old_string": "b", "new_string": "c"}
    for text in (
        "\ufeff// A comment.\r\n" + snippet("guides/workbench.md", "Testing guards in CI"),
        case(input={"command": "ls", "timeout": 5000, "run_in_background": False}),
        case(event="BeforeTool", tool="replace", input=edit | {"allow_multiple": True}),
        case(tool="Grep", input={"pattern": "a", "output_mode": "count", "-i": True}),
        case(tool="mcp__docs__search", input={"anything": 1}),
        start(hook="greeter", expect=None, source="resume"),
    ):
        assert diagnose(project, "my.hook-tests.json", text)[1] == [], text


def test_findings_follow_the_hooks(project):
    document, (unknown,) = diagnose(project, CASES, case(hook="new"))
    assert "save its file" in unknown["message"]

    project.add_hook("PreToolUse", "true", name="new")
    saved = {"textDocument": {"uri": project.files["user"].as_uri()}}
    project.client.send({"method": "textDocument/didSave", "params": saved})

    project.client.wait_for(lambda m: m.get("params") == document | {"diagnostics": []})


def test_completion_knows_the_cases_event_and_tool(project):
    def labels(inside):
        items = at_caret(project, "completion", CASES, '{"cases": [{' + inside)
        return {item["label"]: item for item in items}

    assert {"event", "tool", "answer", "expect"} < labels("^").keys()
    assert [*labels('"event": "PreToolUse", ^')] == ["name", "hook", "tool", "input", "expect"]
    assert {"PreToolUse", "BeforeModel"} < labels('"event": "Pre^"').keys()
    assert {"Bash", "Agent", "write_file"} < labels('"tool": ^').keys()
    assert "replace_all" in labels('"input": {"^"}, "tool": "Edit"')
    assert "allow_multiple" in labels('"tool": "replace", "expect": {"input": {^')
    assert [*labels('"event": "PreToolUse", "hook": "^"')] == ["guard"]
    assert [len(name) for name in labels('"event": "Stop", "hook": "^"')] == [12, 12]
    assert "resume" in labels('"event": "SessionStart", "source": ^')
    verdicts = labels('"expect": {"verdict": "d^"')
    assert [*verdicts] == ["deny", "ask", "allow", "failed"]
    typed = '{"cases": [{"expect": {"verdict": "d"'
    assert edited(typed, verdicts["deny"]["textEdit"]) == typed.replace('"d"', '"deny"')


def test_hooks_check_warns_of_the_projects_cases(project):
    project.write(CASES, case(event="PreTolUse").encode("utf-16"))

    done = project.cli("hooks", "check")

    assert done.returncode == 0
    assert done.stdout.startswith(f'{CASES}:1:22: warning: There is no event "PreTolUse".')
