"""`navigate_code`: what the model is shown of a language server's answers."""

import pytest

from tests.support.client import WAIT
from tests.support.language_server import WordServer
from tests.support.project import CLAUDE, CODEX, GEMINI, before_tool
from tests.support.replies import call, say


@pytest.fixture
def server(project):
    project.write("cart.code", "def total\n  adds the prices\ndef tax\n")
    project.write("shop.code", "open\nshow total, and total again\n")
    return WordServer(project)


def navigate(project, action, **args):
    return project.turn(call("navigate_code", action=action, **args), say("Done."))


def test_the_tools_are_offered_only_where_an_editor_serves_them(project):
    project.turn(say("Hello."))
    WordServer(project)
    project.turn(say("Hello."), new=True)

    without, served = ({*request.tools} for request in project.model.requests)
    assert served - without == {"navigate_code", "rename_symbol"}


@pytest.mark.parametrize(
    "file", [{}, {"file_path": "shop.code"}, {"file_path": "shop.code", "line": 9}]
)
def test_a_symbol_is_found_by_its_name(project, server, file):
    references = navigate(project, "references", symbol="total", **file)
    definition = navigate(project, "definition", symbol="total", **file)

    assert references.outputs == [
        "cart.code:1: def total\nshop.code:2: show total, and total again"
    ]
    assert definition.outputs[0].startswith("def total\n  adds the prices\n")
    assert project.model.requests[-1].results[-1].startswith("1\tdef total\n2\t  adds")
    assert project.model.requests[-1].results[-1].endswith("cart.code:1: def total")


def test_references_say_where_else_the_name_is(project, server):
    project.write("README.md", "See\ntax.\n")

    (output,) = navigate(project, "references", symbol="tax", file_path="shop.code").outputs

    assert output == "cart.code:3: def tax\n[Other text with that word: README.md:2.]"


def test_a_server_that_cannot_search_the_project_still_finds_a_declaration(project, server):
    handlers = project.client.handlers
    handlers["agent/_language"] = lambda p: {} if p["action"] == "symbols" else server.answer(p)

    assert navigate(project, "symbols", symbol="tot").outputs == ["cart.code:1: function total"]


def test_a_name_that_is_not_there_gets_the_nearest(project, server):
    turn = navigate(project, "definition", symbol="totl", file_path="cart.code")

    assert turn.outputs == ['cart.code does not have the name totl. Did you mean "total"?']


def test_a_name_with_two_declarations_gets_the_choices(project, server):
    project.write("other.code", "def total\n")

    def two_symbols(params):
        answer = server.answer(params)
        own = [each for each in answer.get("locations", ()) if each["uri"] == params["uri"]]
        return answer | {"locations": own}

    project.client.handlers["agent/_language"] = two_symbols
    turn = navigate(project, "references", symbol="total")

    assert turn.statuses == ["error"]
    assert turn.outputs[0].endswith("cart.code:1: function total\nother.code:1: function total")


def test_results_leave_out_what_may_not_be_read(project, server):
    project.write("secret.code", "def key = hunter2\nuse total\n")
    project.write("shop.code", "key total\n")
    project.write("../library.code", "total of outside\n")
    project.configure(permissions={"deny": ["Read(secret.code)"]})

    turns = [
        navigate(project, "references", symbol="total", file_path="cart.code"),
        navigate(project, "symbols", symbol="key"),
        *(
            navigate(project, a, symbol="key", file_path="shop.code")
            for a in ("definition", "type")
        ),
        navigate(project, "type", symbol="key"),
        navigate(project, "outline", file_path="secret.code"),
    ]

    sent = project.model.requests[-1].text
    assert "hunter2" not in sent
    assert not any("secret.code" in turn.outputs[0] for turn in turns[:-1])
    assert "secret.code" in turns[0].notices
    assert turns[-1].statuses == ["denied"]
    # Reading outside the project asks, so the model gets only the place.
    assert "library.code:1:\n" in turns[0].outputs[0]
    assert "of outside" not in sent


def test_hooks_see_claude_codes_lsp_tool_and_the_whole_result(project, server):
    project.add_hook("PostToolUse", project.recorder(), matcher="LSP")

    turn = navigate(project, "references", symbol="tax", file_path="cart.code")

    (payload,) = project.payloads()
    assert payload["tool_input"]["operation"] == "findReferences"
    assert payload["tool_input"]["filePath"] == str(project.root / "cart.code")
    assert payload["tool_response"]["content"][0]["text"] == turn.outputs[0]


@pytest.mark.parametrize(
    ("settings", "event", "matcher"),
    [
        (CLAUDE, "PreToolUse", "Read"),
        (CLAUDE, "PreToolUse", "Grep"),
        (GEMINI, "BeforeTool", "read_file"),
        (CODEX, "PreToolUse", "Bash"),
    ],
)
def test_the_guards_of_reads_and_searches_hold(project, server, settings, event, matcher):
    project.add_foreign(settings, event, "echo Private >&2; exit 2", matcher=matcher)

    turn = navigate(project, "definition", symbol="total", file_path="cart.code")

    assert (turn.statuses, server.requests) == (["denied"], [])
    assert "Private" in turn.outputs[0]


@pytest.mark.parametrize(
    ("matcher", "holder"), [("Read", "response['file']"), ("Grep", "response")]
)
def test_the_masks_of_reads_and_searches_hold(project, server, matcher, holder):
    mask = f"""
        response = event["tool_response"]
        {holder}["content"] = {holder}["content"].replace("prices", "[masked]")
        reply(hookSpecificOutput={{"hookEventName": "PostToolUse", "updatedToolOutput": response}})
    """
    project.add_hook("PostToolUse", project.python(mask), matcher=matcher)
    project.add_hook("PostToolUse", project.recorder(), matcher="LSP")

    turn = navigate(project, "references", symbol="adds", file_path="cart.code")

    assert turn.outputs == ["cart.code:2: adds the [masked]"]
    assert "prices" not in project.model.requests[-1].text + str(project.payloads())


@pytest.mark.parametrize(
    ("changed", "asks"), [({"limit": 5}, False), ({"file_path": "safe"}, True)]
)
def test_a_reads_rewrite_asks_only_if_it_names_another_file(project, server, changed, asks):
    updated = {"file_path": str(project.root / "cart.code")} | changed
    project.add_hook("PreToolUse", before_tool("allow", updated=updated), matcher="Read")

    assert bool(navigate(project, "outline", file_path="cart.code").questions) == asks


def test_a_definitions_text_passes_the_guards_of_its_own_file(project, server):
    project.add_hook("PreToolUse", "if grep -q cart.code; then exit 2; fi", matcher="Read")
    project.add_hook("PostToolUse", project.recorder(), matcher="Grep")

    turn = navigate(project, "definition", symbol="total", file_path="shop.code")

    assert turn.statuses == ["denied", "denied"]
    assert "prices" not in project.model.requests[-1].text
    assert project.payloads()[0]["tool_response"]["filenames"] == ["cart.code"]


def test_a_rule_against_lsp_holds(project, server):
    project.configure(permissions={"deny": ["LSP"]})

    assert navigate(project, "symbols", symbol="tax").statuses == ["denied"]
    assert not server.requests


def test_the_editor_hears_once_of_each_change_and_of_its_undo(project, server):
    def touched():
        server.requests.clear()
        navigate(project, "outline", file_path="cart.code")
        return [file for request in server.requests for file in request["touched"]]

    write = call("write_file", file_path="new.code", content="tax\n")
    turn = project.turn(write, say("Done."), mode="edit").only("turnEnded")["turnId"]
    uri = (project.root / "new.code").as_uri()
    assert (touched(), touched()) == ([{"uri": uri}], [])

    project.client.request("agent/undo", {"sessionId": project.session_id, "turnId": turn})
    assert touched() == [{"uri": uri, "isDeleted": True}]


def test_a_stop_withdraws_the_request(project, server):
    project.client.handlers["agent/_language"] = lambda _: WAIT
    turn = project.begin(call("navigate_code", action="outline", file_path="cart.code"))
    asked = project.client.wait_for(lambda message: message.get("method") == "agent/_language")

    project.cancel()

    assert project.finish(turn).statuses == ["cancelled"]
    assert project.client.params_of("$/cancelRequest") == [{"id": asked["id"]}]


@pytest.mark.parametrize(
    ("args", "error"),
    [
        ({"action": "outline"}, "outline needs file_path"),
        ({"action": "type", "file_path": "cart.code"}, "type needs symbol"),
        ({"action": "outline", "file_path": "none.code"}, "There is no file none.code"),
        ({"action": "type", "symbol": "(", "file_path": "cart.code"}, "does not have the name ("),
    ],
)
def test_bad_arguments_are_explained(project, server, args, error):
    assert error in project.turn(call("navigate_code", **args), say("Done.")).outputs[0]
