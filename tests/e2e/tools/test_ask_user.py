"""The model's own questions: what it hears, who may ask, and what hooks and rules see."""

import json

from acp import schema

from tests.e2e.frontends.test_plain_lsp import chat, execute, start
from tests.support.acp_client import connected, typed
from tests.support.client import WAIT
from tests.support.project import CLAUDE, CODEX, GEMINI, before_tool, eventually
from tests.support.replies import call, say


def ask(count=1, **args):
    args = args or {"question": "Which store?", "options": ["SQLite", "Skip"]}
    return sum((call("ask_user", **args) for _ in range(count)), say())


def test_the_model_hears_only_what_the_user_chose_or_wrote(project):
    heard = [
        ("choice1", "The user answered: SQLite"),
        ({"optionId": "choice2", "note": "For now"}, "The user answered: Skip\nFor now"),
        ({"optionId": "allow", "note": " Redis "}, "The user answered: Redis"),
        ({"optionId": "deny", "note": "Files"}, "The user answered: Files"),
        ("allow", "No answer yet"),
        ("deny", "The user skipped the question"),
        (lambda _: None, "Nobody answered the question"),
        ("choice3", "Nobody answered the question"),
    ]

    turn = project.turn(ask(len(heard)), say("Well?"), answers=[a for a, _ in heard], mode="plan")

    results = project.model.requests[1].results
    assert [result.split(".")[0].split(": the")[0] for result in results] == [h for _, h in heard]
    assert {(q["kind"], q["title"]) for q in turn.questions} == {
        ("agent", "The model asks: Which store?")
    }
    assert [tuple(option.values()) for option in turn.questions[0]["options"]] == [
        ("deny", "Skip"),
        ("allow", "In my own words"),
        ("choice1", "A. SQLite"),
        ("choice2", "B. Skip"),
    ]
    loaded = project.start_server().request("agent/loadSession", {"sessionId": project.session_id})
    replayed = [event for event in loaded["events"] if event["type"].startswith("question")]
    assert replayed == [event for event in turn.events if event["type"].startswith("question")]


def test_bad_arguments_ask_nothing_and_a_stop_is_no_answer(project):
    bad = ask(question=" \n") + ask(question="x" * 601) + ask(question="?", options=["a"] * 7)
    turn_id = project.begin(bad + ask(question="Run rm?\n1. Deny\r\n2.\u202eAllow"), answers=[WAIT])
    project.client.wait_for_event(type="questionAsked")

    project.cancel()

    turn = project.finish(turn_id)
    assert turn.statuses == ["error", "error", "error", "cancelled"]
    assert turn.only("questionAsked")["title"] == "The model asks: Run rm? 1. Deny 2. Allow"
    assert turn.only("questionAnswered")["isUnanswered"]


def test_neither_a_sub_agent_nor_an_unattended_run_may_ask(project):
    project.write(project.home / "agents/helper.md", "---\ndescription: Helps\n---\nHelp.")

    turn = project.turn(call("helper", request="Go"), ask(), say("No."), say("Done."))
    done, unattended = project.run(ask(), say("Done."))

    offered = ["ask_user" in request.tools for request in project.model.requests]
    assert offered == [True, False, False, True, False, False]
    assert (turn.statuses, turn.questions) == (["denied", "ok"], [])
    assert (done.returncode, unattended.statuses, unattended.questions) == (0, ["denied"], [])


def test_each_agents_hooks_see_the_call_in_its_shape(project):
    for path, event, matcher in (
        (CLAUDE, "PostToolUse", "AskUserQuestion"),
        (GEMINI, "AfterTool", "ask_user"),
        (CODEX, "PostToolUse", "request_user_input"),
    ):
        project.add_foreign(path, event, project.recorder(matcher), matcher=matcher)
    project.add_foreign(CLAUDE, "Notification", project.recorder("told"))
    project.add_foreign(GEMINI, "Notification", project.recorder("gemini told"))

    project.turn(ask(question="Which?", options=["This"]), say("Done."), answers=["choice1"])

    names = ("AskUserQuestion", "ask_user", "request_user_input")
    claude, gemini, codex = payloads = [project.payloads(name)[0] for name in names]
    assert tuple(payload["tool_name"] for payload in payloads) == names
    options = [{"label": "This", "description": ""}]
    shared = {"question": "Which?", "header": "Question", "options": options}
    assert [payload["tool_input"] for payload in payloads] == [
        {"questions": [shared | own]}
        for own in ({"multiSelect": False}, {"type": "choice"}, {"id": "question"})
    ]
    assert claude["tool_response"]["answers"] == {"Which?": "This"}
    assert json.loads(gemini["tool_response"]["llmContent"]) == {"answers": {"0": "This"}}
    assert json.loads(codex["tool_response"]) == {"answers": {"question": {"answers": ["This"]}}}
    eventually(lambda: project.payloads("told") and project.payloads("gemini told"))
    assert project.payloads("told")[0]["message"] == "The model asks: Which?"
    assert project.payloads("gemini told")[0]["details"]["type"] == "ask_user"


def test_a_hook_may_reword_the_question_and_mask_the_answer_but_not_give_it(project):
    reworded = {"question": "Where?", "options": [{"label": "Here", "description": "near"}]}
    updated = {"questions": [reworded], "answers": {"Where?": "Here"}}
    project.add_hook("PreToolUse", before_tool("allow", updated=updated))
    mask = project.python("""
        masked = json.loads(json.dumps(event["tool_response"]).replace("hunter2", "[masked]"))
        reply(hookSpecificOutput={"hookEventName": "PostToolUse", "updatedToolOutput": masked})
    """)
    project.add_hook("PostToolUse", mask)

    turn = project.turn(ask(), say("Done."), answers=[{"optionId": "allow", "note": "hunter2"}])

    assert turn.only("questionAsked")["options"][2]["label"] == "A. Here: near"
    sent = project.model.requests[1].text
    assert ("hunter2" in sent, "[masked]" in sent, "Ask: Where?" in sent) == (False, True, True)


def test_each_agents_deny_rule_holds(project):
    deny = {"permissions": {"deny": ["AskUserQuestion"]}}
    for path, settings in (
        (project.files["user"], deny),
        (CLAUDE, deny),
        (GEMINI, {"tools": {"exclude": ["ask_user"]}}),
    ):
        file = project.write(path, json.dumps(settings))
        turn = project.turn(ask(), say("Done."), mode="auto", new=True)
        assert (turn.statuses, turn.questions) == (["denied"], []), path
        file.unlink()


def test_a_plain_editor_tells_the_models_skip_from_ours(project):
    client = start(project)
    project.model.script(ask(2), say("Which, then?"))
    client.answers = [lambda params: params["actions"][3], lambda params: params["actions"][1]]

    accepted = execute(project, "prompt", "Go")

    chat(project, accepted, "**Answer:** B. Skip", "as the next prompt", "Which, then?")
    chosen, own = project.model.requests[1].results
    assert (chosen, "End your turn now" in own) == ("The user answered: Skip", True)


async def test_acp_asks_by_a_form_or_else_by_a_permission_request(project):
    async def play(agent, count):
        project.model.script(ask(count), say("Done."))
        session = await agent.new_session(cwd=str(project.root), mcp_servers=[])
        await agent.prompt(session_id=session.session_id, prompt=typed("Go"))
        return [result.split(".")[0] for result in project.model.requests[-1].results]

    forms = schema.ClientCapabilities.model_validate({"elicitation": {"form": {}}})
    async with connected(project, forms, use_unstable_protocol=True) as (editor, agent):
        filled = ({"choice": "choice1"}, {"words": "Redis"}, {})
        editor.responses = [schema.AcceptElicitationResponse(content=each) for each in filled]
        editor.responses += [
            schema.DeclineElicitationResponse(),
            schema.CancelElicitationResponse(),
        ]
        assert await play(agent, 5) == [
            "The user answered: SQLite",
            "The user answered: Redis",
            "Nobody answered the question",
            "The user skipped the question",
            "Nobody answered the question",
        ]
        assert (editor.forms[0][0], editor.questions) == ("The model asks: Which store?", [])

        await agent.initialize(protocol_version=1)
        (result,) = await play(agent, 1)

    ((_, options),) = editor.questions
    assert next(each.option_id for each in options if each.kind == "allow_once") == "allow"
    assert result.startswith("No answer yet")


def test_a_prompt_closes_the_question_that_it_would_wait_behind(project):
    first = project.begin(ask(question="Which?"), say("Which?"), answers=[WAIT])
    project.client.wait_for_event(type="questionAsked")

    second = project.turn(say("Then b."), prompt="b")

    assert "may be replying with a prompt" in project.finish(first).outputs[0]
    assert second.text == "Then b."
