"""What the user selected or chose reaches the model as it was then, and only past the guards."""

import pytest

from tests.support.changes import PAUSE, let_go, wait_for_pause
from tests.support.client import RpcError
from tests.support.project import before_tool, prints
from tests.support.replies import call, say, shell

TEXT = "one\nPICKED two\nPICKED three\nfour\n"
PICKED = "PICKED two\nPICKED three\n"
DIFFERS = "[Lines 2 to 3, as the user selected. The file differs there now.]"
IS_GONE = "[Lines 2 to 3, as the user selected. The file can no longer be read.]"
HAS_DIAGNOSTICS = {"experimental": {"agentLs": {"version": 1, "diagnostics": {}}}}


def selection(project, lines=None, name="app.py"):
    """A prompt about lines 2 and 3."""
    span = {"start": {"line": 1, "character": 2}, "end": {"line": 3, "character": 0}}
    block = {"type": "file", "uri": (project.root / name).as_uri(), "range": span}
    block |= {} if lines is None else {"_selectedLines": lines}
    return [{"type": "text", "text": "Explain"}, block]


def queued_behind(project, command, prompt, **options):
    """The prompt's turn, which waits while another turn runs the command."""
    first = project.begin(shell(f"{PAUSE}; {command}"), say("Ran."), mode="auto")
    wait_for_pause(project)
    second = project.begin(say("Seen."), prompt=prompt, **options)
    let_go(project)
    project.finish(first)
    return project.finish(second)


def stored(project):
    return (project.home / "sessions" / project.session_id / "log.jsonl").read_text()


@pytest.mark.parametrize("lines", [None, PICKED], ids=["kept", "sent"])
@pytest.mark.parametrize(
    ("command", "note"),
    [
        ("printf 'a\\nb\\nc\\nd\\n' > app.py", DIFFERS),
        (": > app.py", DIFFERS),
        ("rm app.py; mkdir app.py", IS_GONE),
        ("rm app.py", IS_GONE),
    ],
)
def test_a_queued_selection_is_what_the_user_selected(project, lines, command, note):
    project.write("app.py", TEXT.replace("\n", "\r\n"))
    prompt = selection(project, lines)

    turn = queued_behind(project, command, prompt)

    assert (turn.only("toolCall")["name"], turn.outputs) == ("read_file", [f"{PICKED}\n{note}"])
    assert "PICKED three" in project.model.requests[-1].text
    assert turn.only("turnStarted")["content"][1]["range"] == prompt[1]["range"]


def test_a_steering_prompt_keeps_the_lines_of_an_unsaved_buffer(project):
    project.write("app.py", "saved\n")
    document = project.open("app.py", TEXT)
    first = project.begin(shell(PAUSE), say("Seen."), mode="auto")
    wait_for_pause(project)

    project.begin(prompt=selection(project), steer=True)
    project.client.send({"method": "textDocument/didClose", "params": {"textDocument": document}})
    let_go(project)

    assert project.finish(first).outputs[-1] == f"{PICKED}\n{DIFFERS}"


def test_retry_sends_the_lines_that_the_server_kept_without_storing_them(project):
    project.write("app.py", TEXT)
    project.add_hook("UserPromptSubmit", "test -e ../open || exit 2")
    assert project.turn(prompt=selection(project)).reason == "blocked"
    assert "PICKED" not in stored(project)
    project.write("app.py", "other\n")
    project.write("../open", "")

    assert project.turn(say("Ok."), prompt="/retry").outputs == [f"{PICKED}\n{DIFFERS}"]


@pytest.mark.parametrize(
    ("lines", "status"), [("b\nc\n", "ok"), ("b\r\nc", "ok"), ("x\ny\n", "error")]
)
def test_selected_lines_count_as_read_only_if_the_file_still_has_them(project, lines, status):
    project.write("app.py", "a\nb\nc\n")

    turn = project.turn(
        call("read_file", file_path="app.py", end_line=1),
        call("write_file", file_path="app.py", content="new"),
        say("Ok."),
        prompt=selection(project, lines),
        mode="edit",
    )

    assert turn.statuses == ["ok", "ok", status]
    assert ("differs" in turn.outputs[0]) == (status == "error")


@pytest.mark.parametrize("guard", ["deny rule", "ask rule", "deny", "ask", "result"])
def test_guards_keep_selected_lines_from_the_model_and_from_other_hooks(project, guard):
    project.write("app.py", "changed\n")
    for event in ("UserPromptSubmit", "user.prompt_submit", "PreToolUse", "BeforeModel"):
        project.add_hook(event, project.recorder(event))
    if guard.endswith("rule"):
        project.configure(permissions={guard.split()[0]: ["Read(app.py)"]})
    elif guard == "result":
        project.add_hook("PostToolUse", prints(hookSpecificOutput={"updatedToolOutput": "masked"}))
    else:
        project.add_hook("PreToolUse", before_tool(guard, "No."))
    project.add_hook("user.prompt_submit", 'printf %s "$CODE_HOOK_PAYLOAD" > ../variable')

    turn = project.turn(say("Ok."), prompt=selection(project, PICKED), answers=["deny"])

    assert turn.statuses == ["ok" if guard == "result" else "denied"]
    assert "attachments" in project.read("../variable")
    seen = [project.read(f"../{name}") for name in ("variable", "PreToolUse", "BeforeModel")]
    seen += [project.read("../UserPromptSubmit"), project.model.requests[0].text]
    seen += [path.read_text() for path in project.home.glob("sessions/*/transcript.jsonl")]
    assert "PICKED" not in "".join(seen)


@pytest.mark.parametrize(
    ("change", "start"),
    [
        ({"file_path": "other.py"}, "B\nC\n"),
        ({"limit": 1}, "PICKED two\n\n"),
        ({"offset": 1}, "a\n"),
    ],
)
def test_a_hooks_rewrite_of_the_read_holds(project, change, start):
    project.write("app.py", "a\nb\nc\n")
    project.write("other.py", "A\nB\nC\n")
    code = f"reply(hookSpecificOutput={{'updatedInput': event['tool_input'] | {change!r}}})"
    project.add_hook("PreToolUse", project.python(code))

    (output,) = project.turn(say("Ok."), prompt=selection(project, PICKED)).outputs

    assert output.startswith(start)


def test_a_link_that_is_gone_does_not_take_a_denied_files_lines_past_the_rule(project):
    project.write(".env", TEXT)
    (project.root / "link").symlink_to(".env")
    project.configure(permissions={"deny": ["Read(.env)"]})
    first = project.begin(shell(PAUSE), say("Ran."), mode="auto", answers=["allow"])
    wait_for_pause(project)
    second = project.begin(say("Seen."), prompt=selection(project, name="link"))

    (project.root / "link").unlink()
    let_go(project)

    project.finish(first)
    assert project.finish(second).statuses == ["error"]
    assert "PICKED" not in project.model.requests[-1].text


def test_lines_and_problems_that_a_rule_withholds_are_not_stored_for_a_later_read(project):
    project.configure(permissions={"deny": ["Read(*.py)"]})
    problem = {"uri": (project.root / "a.py").as_uri(), "line": 1, "severity": "error"}
    chosen = {"type": "problems", "_chosen": [problem | {"message": "PICKED"}]}

    turn = project.turn(say("Ok."), prompt=[*selection(project, "PICKED\n"), chosen])

    assert turn.statuses[0] == "denied"
    assert "PICKED" not in stored(project)


def test_a_long_selection_is_cut_to_a_page_and_a_huge_one_is_refused(project):
    text, block = selection(project, "x\n" * 2500)
    block["range"]["end"]["line"] = 2501

    (output,) = project.turn(say("Ok."), prompt=[text, block]).outputs

    assert "[Lines 2 to 2001, the start of what the user selected." in output
    with pytest.raises(RpcError, match="selected lines are over 4,000,000 characters"):
        project.begin(prompt=selection(project, "x" * 4_000_001))


def chosen(project, *names):
    problems = [
        {"uri": (project.root / name).as_uri(), "line": 7, "severity": "error", "message": "FAULT"}
        for name in names
    ]
    return [{"type": "problems", "_chosen": problems}]


def test_the_model_gets_exactly_the_chosen_problems(project):
    client = project.start_server(HAS_DIAGNOSTICS)

    turn = project.turn(say("Ok."), prompt=chosen(project, "src/app.py"))

    assert turn.only("toolCall")["title"] == "Check the problems in src/app.py"
    assert turn.outputs == ["src/app.py:7: error: FAULT"]
    assert "src/app.py:7: error: FAULT" in project.model.requests[0].text
    assert client.params_of("agent/_diagnostics") == []
    with pytest.raises(RpcError, match="at most 200 problems"):
        project.begin(prompt=chosen(project, *["app.py"] * 201))


def test_rules_and_hooks_judge_chosen_problems(project):
    project.configure(permissions={"deny": ["Read(.env)"], "ask": ["Read(asked.py)"]})
    project.start_server(HAS_DIAGNOSTICS)

    def outcome(*names, answers=()):
        turn = project.turn(say("Ok."), prompt=chosen(project, *names), answers=answers, new=True)
        return turn.statuses[0], project.model.requests[-1].text.count("FAULT")

    assert outcome(".env") == ("denied", 0)
    assert outcome(".env", "app.py", "asked.py") == ("ok", 1)
    assert outcome("asked.py", answers=["deny"]) == ("denied", 0)
    assert outcome("asked.py", answers=["allow"]) == ("ok", 1)
    project.add_hook("PreToolUse", before_tool("deny", "No."))
    assert outcome("app.py") == ("denied", 0)
