"""Agents as tools."""

import json

import pytest

from tests.support.project import before_tool, prints
from tests.support.replies import call, cut, http_error, say, shell, think
from tests.support.timing import ends

COUNT_SCHEMA = "{type: object, properties: {count: {type: integer}}, required: [count]}"


def define(project, front_matter="", name="helper"):
    text = f"---\ndescription: Helps out\n{front_matter}\n---\nBe {name}.\n"
    project.write(project.home / f"agents/{name}.md", text)


def ask(name="helper"):
    return call(name, request="Count the files")


@pytest.mark.quick
def test_it_has_its_own_history_tools_and_model_and_its_events_nest(project):
    define(project, "tools: [glob]\nmodel: gemini/small")

    turn = project.turn(
        ask(),
        think("Private.") + call("glob", pattern="*"),
        think("Private too.") + say("There are ", "none."),
        say("Done."),
        prompt="The parent's prompt",
    )

    parent, first, _, back = project.model.requests
    assert (first.model, first.tools, first.parts) == (
        "small",
        ["glob"],
        [{"text": "Count the files"}],
    )
    assert first.system.endswith("Be helper.")
    assert (back.model, back.results) == (parent.model, ["There are none."])
    assert "Private" not in json.dumps(back.body)
    assert "Be helper" not in back.text
    nested = [event for event in turn.events if "parentCallId" in event]
    assert {event["parentCallId"] for event in nested} == {turn.all("toolCall")[0]["callId"]}
    assert {event["type"] for event in nested} == {
        "thought",
        "text",
        "toolCall",
        "toolResult",
        "usage",
    }
    assert (turn.text, turn.questions) == ("Done.", [])


@pytest.mark.parametrize("reply", [think("Only thinking."), say()])
def test_a_reply_with_no_text_gives_an_empty_result(project, reply):
    define(project)

    turn = project.turn(ask(), reply, say("Done."))

    assert (turn.statuses, turn.outputs, turn.text) == (["ok"], [""], "Done.")


def test_arguments_are_checked_against_the_input_schema(project):
    define(project, f"inputSchema: {COUNT_SCHEMA}")

    turn = project.turn(
        call("helper", count="two"), call("helper", count=2), say("Two."), say("Done.")
    )

    assert turn.statuses == ["error", "ok"]
    assert "$.count: 'two' is not of type 'integer'" in turn.outputs[0]
    assert project.model.requests[2].parts == [{"text": '{"count": 2}'}]


@pytest.mark.parametrize(
    ("answer", "status", "says"),
    [
        ('```json\n{"count":  2}\n```', "ok", '{"count": 2}'),
        ("Two files.", "error", "is not the JSON that its outputSchema asks for"),
        ('{"files": 2}', "error", "'count' is a required property"),
    ],
)
def test_the_result_is_checked_against_the_output_schema(project, answer, status, says):
    define(project, f"outputSchema: {COUNT_SCHEMA}")

    turn = project.turn(ask(), think("Hm.") + say(answer), say("Done."))

    assert turn.statuses == [status]
    assert says in turn.outputs[0]
    assert '"required": ["count"]' in project.model.requests[1].system


def test_skip_summarization_makes_a_sole_successful_call_the_answer(project):
    define(project, "skipSummarization: true")
    project.add_hook("Stop", project.recorder())

    sole = project.turn(ask(), say("Verbatim."))
    assert (sole.text, sole.reason, len(project.model.requests)) == ("Verbatim.", "done", 2)
    assert project.payloads()[0]["last_assistant_message"] == "Verbatim."

    assert project.turn(ask() + shell("true"), say("Part."), say("Summary.")).text == "Summary."
    assert project.turn(ask(), http_error(404, "Gone"), say("It failed.")).text == "It failed."


def test_a_stop_hook_can_continue_after_a_skipped_summary(project):
    define(project, "skipSummarization: true")
    project.add_hook("stop", "test -e once || { touch once; echo More >&2; exit 2; }")

    assert project.turn(ask(), say("Verbatim."), say(" And more.")).text == "Verbatim. And more."


def test_it_inherits_the_mode_rules_and_hooks_and_fires_its_own_events(project):
    define(project)
    project.configure(permissions={"deny": ["Bash(touch denied)"]})
    for event in ("UserPromptSubmit", "PreToolUse", "SubagentStart", "SubagentStop", "Stop"):
        project.add_hook(event, project.recorder())
    project.add_hook("BeforeTool", project.recorder("gemini"), matcher="invoke_agent")

    turn = project.turn(
        ask(), shell("touch denied") + shell("touch asked"), say("No."), say("Done.")
    )

    assert turn.statuses == ["denied", "denied", "ok"]
    assert [question["command"] for question in turn.questions] == ["touch asked"]
    assert [
        (p["hook_event_name"], p.get("tool_name"), p.get("agent_type")) for p in project.payloads()
    ] == [
        ("UserPromptSubmit", None, None),
        ("PreToolUse", "Agent", None),
        ("SubagentStart", None, "helper"),
        ("PreToolUse", "Bash", "helper"),
        ("PreToolUse", "Bash", "helper"),
        ("SubagentStop", None, "helper"),
        ("Stop", None, None),
    ]
    assert project.payloads("gemini")[0]["tool_input"] == {
        "agent_name": "helper",
        "prompt": "Count the files",
    }


def test_a_hook_that_redirects_to_another_agent_stops_the_first(project):
    define(project)
    project.add_hook(
        "PreToolUse", before_tool(updated={"subagent_type": "explorer", "prompt": "Go"})
    )

    turn = project.turn(ask(), say("Done."))

    assert turn.statuses == ["denied"]
    assert "wants the agent explorer" in turn.outputs[0]


def test_a_subagent_stop_hook_sends_it_back(project):
    define(project)
    code = "event['stop_hook_active'] or reply(decision='block', reason='Count again.')"
    project.add_hook("SubagentStop", project.python(code), matcher="helper")

    turn = project.turn(ask(), say("One."), say("Two."), say("Done."))

    assert turn.outputs == ["Two."]
    assert "parentCallId" in turn.only("stopContinued")


def test_a_hook_that_ends_the_turn_inside_it_ends_the_whole_turn(project):
    define(project)
    project.add_hook("PreToolUse", prints(**{"continue": False}), matcher="Bash")

    turn = project.turn(ask(), shell("true"))

    assert (turn.reason, turn.statuses) == ("blocked", ["denied", "denied"])


def test_its_cut_replies_are_continued_and_its_steps_count(project):
    define(project)
    project.configure(limits={"steps": 3})

    turn = project.turn(ask(), cut(say("Ha")), say("lf."))

    assert (turn.outputs, turn.reason) == (["Half."], "stepLimit")


def test_nesting_is_bounded(project):
    define(project)

    turn = project.turn(*[ask()] * 4, *[say("Up.")] * 4)

    assert turn.statuses == ["denied", "ok", "ok", "ok"]
    assert ["helper" in request.tools for request in project.model.requests[:4]] == [True] * 3 + [
        False
    ]


def test_cancel_reaches_it(project):
    define(project)
    turn_id = project.begin(ask(), ask(), shell("sleep 300 & echo $! > child; wait"), mode="auto")
    child = project.process_in("child")

    project.cancel()

    assert project.finish(turn_id).statuses == ["cancelled"] * 3
    assert ends(child.pid)
    assert project.turn(say("Back.")).text == "Back."


def test_the_explorer_is_read_only_even_in_auto_mode(project):
    turn = project.turn(
        ask("explorer"), shell("touch ran"), say("Cannot."), say("Done."), mode="auto"
    )

    assert project.model.requests[1].tools == ["read_file", "grep_search", "glob", "list_directory"]
    assert (turn.statuses, project.has("ran")) == (["denied", "ok"], False)


def test_a_bad_definition_costs_only_itself(project):
    saved = "---\r\ndescription: Fine\r\ntools: glob, read_file\r\n---\r\nHi".encode("utf-16")
    project.write(project.home / "agents/good.md", saved)
    project.write(project.home / "agents/bare.md", "No front matter")
    problems = {
        "glob": ("", "clashes"),
        "two words": ("", "file name"),
        "typo": ("tool: [glob]", "tool: Extra"),
        "yaml": ("tools: [", "not YAML"),
        "schema": ("outputSchema: {type: thing}", "not a JSON Schema"),
        "scalar": ("inputSchema: {type: string}", "type object"),
        "aliases": ("inputSchema: &a {}\noutputSchema: *a", "aliases"),
    }
    for name, (front_matter, _) in problems.items():
        define(project, front_matter, name)

    turn = project.turn(say("Done."))

    assert project.model.requests[0].tools[-2:] == ["explorer", "good"]
    for name, (_, says) in (problems | {"bare": ("", "front matter")}).items():
        (notice,) = [line for line in turn.notices.split("\n") if f"/{name}.md" in line]
        assert says in notice
