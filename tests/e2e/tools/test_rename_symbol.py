"""`rename_symbol`: one question, the guards of edits on each file, and all files or none."""

import pytest

from tests.support.buffer import Buffer
from tests.support.language_server import WordServer
from tests.support.project import CODEX, GEMINI, before_tool, prints
from tests.support.replies import call, say
from tests.support.systems import skip_on_windows

FILES = {
    "cart.code": "def total\n",
    "frozen/old.code": "\ufeff😀 total\r\nsubtotal\r\n",
    "shop.code": "open\nshow total, and total again\n",
}
RENAMED = {
    "cart.code": "def sum\n",
    "frozen/old.code": "\ufeff😀 sum\r\nsubtotal\r\n",
    "shop.code": "open\nshow sum, and sum again\n",
}


@pytest.fixture
def server(project):
    for name, text in FILES.items():
        project.write(name, text)
    return WordServer(project)


def rename(project, **options):
    renaming = call("rename_symbol", file_path="shop.code", symbol="total", new_name="sum")
    return project.turn(renaming, say("Done."), **options)


def files(project):
    return {name: project.read(name) for name in FILES}


def undo(project, turn):
    ids = {key: turn.events[0][key] for key in ("sessionId", "turnId")}
    project.client.request("agent/undo", ids)


def for_frozen(command):
    """A hook's command that runs this one for the frozen file only."""
    return f"if grep -q 'frozen.*old.code'; then {command}; fi"


def test_a_rename_is_one_question_with_one_diff_and_can_be_undone(project, server):
    project.write("README.md", "Call\ntotal.\n")

    turn = rename(project, answers=["allow"])

    (question,) = turn.questions
    assert question["title"] == "Rename total to sum in 3 files?"
    assert all(f"+++ {name}\n" in question["diff"] for name in FILES)
    assert [option["id"] for option in question["options"]] == ["deny", "allow", "allowEdits"]
    assert files(project) == RENAMED
    assert turn.outputs == [
        "Renamed total to sum in 3 files: cart.code, frozen/old.code, shop.code.\n"
        "The word total remains at README.md:2."
    ]
    assert "+def sum" in turn.only("toolResult")["changes"][0]["diff"]
    # At a use, a real server would only make an alias.
    assert server.requests[-1]["uri"] == (project.root / "cart.code").as_uri()

    undo(project, turn)
    assert files(project) == FILES


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ({"mode": "edit"}, "ok"),
        ({"mode": "plan"}, "denied"),
        ({"answers": ["deny"]}, "denied"),
    ],
)
def test_the_mode_holds_as_for_any_edit(project, server, options, status):
    assert rename(project, **options).statuses == [status]
    assert files(project) == (RENAMED if status == "ok" else FILES)


@pytest.mark.parametrize(
    ("settings", "event", "matcher"),
    [
        (None, "PreToolUse", "Edit|Write"),
        (None, "PermissionRequest", "Edit"),
        (GEMINI, "BeforeTool", "replace"),
        (CODEX, "PreToolUse", "apply_patch"),
    ],
)
def test_a_guard_that_denies_one_file_stops_them_all(project, server, settings, event, matcher):
    denial = prints(hookSpecificOutput={"decision": {"behavior": "deny", "message": "Frozen"}})
    denial = denial if event == "PermissionRequest" else "echo Frozen >&2; exit 2"
    project.add_foreign(
        settings or project.files["user"], event, for_frozen(denial), matcher=matcher
    )

    turn = rename(project, answers=["allow"])

    assert (turn.statuses, turn.questions, files(project)) == (["denied"], [], FILES)
    assert "No file was changed, because the edit of frozen/old.code is denied" in turn.outputs[0]
    assert "Frozen" in turn.outputs[0]
    assert turn.only("hookBlocked")["callId"] == turn.only("toolCall")["callId"]


@pytest.mark.parametrize(
    ("rule", "named"),
    [("Edit(frozen/**)", "frozen/old.code"), ("Read(frozen/**)", "a file that you may not read")],
)
def test_a_rule_that_denies_one_file_stops_them_all(project, server, rule, named):
    project.configure(permissions={"deny": [rule]})

    turn = rename(project, mode="auto")

    assert (turn.statuses, files(project)) == (["denied"], FILES)
    assert f"because {named} is among them" in turn.outputs[0]


def test_all_reasons_to_ask_are_in_the_one_question(project, server):
    project.configure(permissions={"ask": ["Edit(cart.code)"]})
    project.add_hook("PreToolUse", before_tool("ask", "Sure?"), name="always")
    rewrite = before_tool("allow", updated={"file_path": "x", "old_string": "a", "new_string": "b"})
    project.add_hook("PreToolUse", for_frozen(rewrite), matcher="Edit", name="fixer")

    turn = rename(project, mode="auto", answers=["allow"])

    (question,) = turn.questions
    assert question["message"].count("Sure?") == 1
    assert "cart.code: The rule Edit(cart.code)" in question["message"]
    assert "frozen/old.code: fixer would rewrite this" in question["message"]
    assert files(project) == RENAMED


@pytest.mark.parametrize("event", ["PreToolUse", "PermissionRequest"])
def test_a_hooks_allow_counts_only_for_the_files_that_it_allowed(project, server, event):
    allow = prints(hookSpecificOutput={"hookEventName": event, "decision": {"behavior": "allow"}})
    allow = before_tool("allow") if event == "PreToolUse" else allow
    project.add_hook(event, f"if ! grep -q 'frozen.*old.code'; then {allow}; fi")
    assert rename(project, answers=["deny"]).statuses == ["denied"]

    project.add_hook(event, allow, matcher="Edit")
    assert (rename(project).questions, files(project)) == ([], RENAMED)


def test_a_guard_that_crashes_on_one_file_asks(project, server):
    project.add_hook("PreToolUse", for_frozen("exit 1"), matcher="Edit")

    turn = rename(project, mode="auto", answers=["deny"])

    assert ([q["kind"] for q in turn.questions], files(project)) == (["hookFailure"], FILES)


def test_a_file_outside_the_project_asks_in_edit_mode(project, server):
    project.write("../library.code", "total\n")

    (question,) = rename(project, mode="edit", answers=["deny"]).questions

    assert "library.code: This is outside the project." in question["message"]


def test_the_hooks_after_an_edit_run_for_each_file_and_undo_covers_them(project, server):
    formatter = "open(event['tool_input']['file_path'], 'ab').write(b'formatted')"
    project.add_hook("PostToolUse", project.python(formatter), matcher="Edit")
    project.add_hook("PostToolUse", for_frozen("echo Lint >&2; exit 2"), matcher="Edit")

    turn = rename(project, mode="edit")

    assert files(project) == {name: f"{text}formatted" for name, text in RENAMED.items()}
    assert "Lint" in project.model.requests[-1].text
    undo(project, turn)
    assert files(project) == FILES


def test_a_file_that_changes_during_the_question_stops_them_all(project, server):
    def change_then_allow(_):
        project.write("shop.code", "mine total\n")
        return "allow"

    turn = rename(project, answers=[change_then_allow])

    assert "shop.code changed while this edit was waiting" in turn.outputs[0]
    assert files(project) == FILES | {"shop.code": "mine total\n"}


def test_if_the_last_file_cannot_be_written_the_others_are_put_back(project, server):
    typed = Buffer(project, "shop.code").change("typed total\n")
    server.texts[typed.document["uri"]] = typed.text
    project.client.handlers["workspace/applyEdit"] = lambda _: {"applied": False}

    turn = rename(project, mode="edit")

    assert (turn.statuses, files(project)) == (["error"], FILES)
    assert turn.outputs[0].endswith("No file changed.")


def test_edits_for_an_older_text_are_refused(project, server):
    server.texts[(project.root / "frozen/old.code").as_uri()] = "\ntotal\n"

    turn = rename(project, mode="edit")

    assert "edits to frozen/old.code do not fit the file" in turn.outputs[0]
    assert files(project) == FILES


@pytest.mark.parametrize("line", [{}, {"line": 2}])
def test_a_symbol_of_another_owner_is_not_renamed(project, server, line):
    def in_order(params):
        answer = server.answer(params)
        return answer | {"symbols": [s | {"parents": ["Order"]} for s in answer.get("symbols", ())]}

    project.client.handlers["agent/_language"] = in_order
    args = {"file_path": "shop.code", "new_name": "sum", **line}
    calls = (call("rename_symbol", symbol=name, **args) for name in ("Cart.total", "Order.total"))

    turn = project.turn(*calls, say("Done."), mode="edit")

    assert (turn.statuses, files(project)) == (["error", "ok"], RENAMED)
    assert "None of these is known as Cart.total" in turn.outputs[0]


@pytest.mark.parametrize(("symbol", "status"), [("cart.total", "ok"), ("Nonsense.total", "error")])
def test_a_top_level_symbols_owner_is_its_module(project, server, symbol, status):
    renaming = call("rename_symbol", file_path="shop.code", symbol=symbol, new_name="sum")

    assert project.turn(renaming, say("Done."), mode="edit").statuses == [status]


def test_a_link_does_not_hide_a_file_from_its_guard(project, server):
    skip_on_windows("links need a privilege there")
    (project.root / "alias.code").symlink_to("frozen/old.code")
    project.add_hook("PreToolUse", for_frozen("exit 2"), matcher="Edit")

    assert (rename(project, mode="edit").statuses, files(project)) == (["denied"], FILES)


def test_a_clash_and_a_move_are_reported(project, server):
    project.write("cart.code", "def total\ndef sum\n")
    move = {
        "oldUri": (project.root / "cart.code").as_uri(),
        "newUri": (project.root / "sum.code").as_uri(),
    }
    project.client.handlers["agent/_language"] = lambda p: server.answer(p) | {"moves": [move]}

    (output,) = rename(project, mode="edit").outputs

    assert "cart.code already had sum" in output
    assert output.endswith("The word total is in no searched file now.")
    assert "move cart.code to sum.code" in output


def test_a_sub_agent_that_may_not_edit_may_not_rename(project, server):
    agent = "---\ndescription: Reads\ndisallowedTools: Edit, Write\n---\nRead."
    project.write("../home/.claude/agents/reader.md", agent)

    project.turn(call("reader", request="Look"), say("Seen."), say("Done."))

    offered = project.model.requests[1].tools
    assert ("navigate_code" in offered, "rename_symbol" in offered) == (True, False)
