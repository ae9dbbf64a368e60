"""A BeforeModel hook edits text and destroys nothing."""

import json

import pytest

from tests.support.project import prints
from tests.support.replies import call, say, shell, think

SECRET = "CANARY-7731"


def redactor(project, word, mask="[masked]"):
    return project.python(f"""
        request = event["llm_request"]
        for message in request["messages"]:
            message["content"] = message["content"].replace({word!r}, {mask!r})
        reply(hookSpecificOutput={{"llm_request": request}})
    """)


def returns(**llm_request):
    return prints(hookSpecificOutput={"llm_request": llm_request})


def test_an_edit_after_a_tool_round_keeps_calls_results_images_and_signatures(project):
    image = {"type": "image", "mimeType": "image/png", "data": "AAAA"}
    project.turn(
        shell("echo result"),
        think("Hm.") + say("One ", "word.") + shell("true") + say("Two words."),
        say("Last word."),
        prompt=[{"type": "text", "text": "First word."}, image],
    )
    project.turn(say("Plain."), prompt="Next word.")
    before = project.model.requests[-1].contents
    project.add_hook("BeforeModel", project.recorder())
    project.add_hook("BeforeModel", redactor(project, "word", "WORD"), name="shout")

    turn = project.turn(say("Done."))

    assert [tuple(m.values()) for m in project.payloads()[0]["llm_request"]["messages"]][:4] == [
        ("user", "First word."),
        ("model", "One word.Two words."),
        ("model", "Last word."),
        ("user", "Next word."),
    ]
    expected = json.loads(json.dumps(before).replace("word", "WORD"))
    expected[3]["parts"] = [{"text": "One WORD.Two WORDs."}, before[3]["parts"][1]]
    assert project.model.requests[-1].contents[: len(before)] == expected
    shown = turn.only("hookRewrote")
    assert (shown["hook"], shown["summary"]) == (
        "shout",
        "changed the request to the model: edited 4 messages",
    )

    project.configure(hooks={})
    project.turn(say("Done."))
    assert project.model.requests[-1].contents[: len(before)] == before


def test_an_output_with_only_model_or_config_keeps_the_messages(project):
    project.add_hook("BeforeModel", returns(model="gemini-cheap"))
    project.add_hook("BeforeModel", returns(config={"temperature": 0, "maxOutputTokens": 50}))

    project.turn(say("Done."), prompt="Hello")

    (request,) = project.model.requests
    assert (request.model, request.parts) == ("gemini-cheap", [{"text": "Hello"}])
    assert request.body["generationConfig"]["temperature"] == 0
    assert request.body["generationConfig"]["maxOutputTokens"] == 50


@pytest.mark.parametrize(
    ("messages", "texts", "warns"),
    [
        ([("user", "Hello"), ("system", "Be brief.")], ["Hello", "Be brief."], False),
        ([("user", "Hello"), ("model", "Well,")], ["Hello", "Well,", "Continue."], False),
        # The note on the state is left, so no message has to be made up.
        ([("user", "")], [], False),
        ([], ["Hello"], True),
    ],
)
def test_any_list_of_messages_leaves_a_request_that_is_accepted(project, messages, texts, warns):
    project.add_hook(
        "BeforeModel", returns(messages=[{"role": r, "content": c} for r, c in messages])
    )

    turn = project.turn(say("Done."), prompt="Hello")

    assert [part["text"] for part in project.model.requests[0].parts] == texts
    assert ("deletes none" in turn.notices) == warns


def test_two_redactions_both_hold(project):
    project.add_hook("BeforeModel", redactor(project, "alpha"))
    project.add_hook("BeforeModel", "echo just a log line >&2")
    project.add_hook("BeforeModel", redactor(project, "beta"))

    project.turn(say("Done."), prompt="alpha and beta")

    assert project.model.requests[0].parts == [{"text": "[masked] and [masked]"}]


@pytest.mark.parametrize("later", [prints(decision="allow"), "echo logging >&2"])
def test_a_later_hook_does_not_cancel_a_deny(project, later):
    project.add_hook("BeforeModel", prints(decision="deny", reason="Over budget."), name="budget")
    project.add_hook("BeforeModel", later)

    turn = project.turn()

    assert (turn.reason, project.model.requests) == ("blocked", [])
    assert turn.only("hookBlocked")["reason"] == "Over budget."


@pytest.mark.parametrize(
    "broken",
    [
        "exit 1",
        returns(messages="text"),
        returns(contents=[]),
        prints(llm_request={"messages": []}),
        prints(hookSpecificOutput={"llmRequest": {}}),
        returns(messages=[{"content": None}]),
    ],
)
def test_nothing_is_sent_past_a_redactor_that_failed(project, broken):
    project.add_hook("BeforeModel", broken)

    turn = project.turn(answers=["deny"])

    assert (turn.reason, project.model.requests) == ("blocked", [])
    assert turn.questions[0]["kind"] == "hookFailure"


def test_a_prompt_that_a_model_hook_blocked_is_not_sent_later(project):
    code = "'hunter2' in event['llm_request']['messages'][-1]['content'] and reply(decision='deny')"
    project.add_hook("BeforeModel", project.python(code))

    assert "taken back" in project.turn(prompt="hunter2").only("turnEnded")["message"]
    project.turn(say("Hello."))

    assert "hunter2" not in project.model.requests[0].text


def test_a_message_printed_after_an_edit_does_not_discard_it(project):
    project.add_hook("BeforeModel", f"{redactor(project, 'alpha')}; {prints(systemMessage='Done')}")

    turn = project.turn(say("Done."), prompt="alpha")

    assert project.model.requests[0].parts == [{"text": "[masked]"}]
    assert turn.only("hookMessage")["message"] == "Done"


def test_without_tool_text_a_hook_is_not_shown_results(project):
    project.write("config", SECRET)
    project.add_hook("BeforeModel", project.recorder())

    project.turn(call("read_file", file_path="config"), say("Done."))

    assert (len(project.payloads()), project.model.requests[1].results) == (2, [f"1\t{SECRET}"])
    assert SECRET not in json.dumps(project.payloads())
