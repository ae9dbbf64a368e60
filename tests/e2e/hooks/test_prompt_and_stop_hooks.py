"""Prompt and stop hooks, under each of their spellings."""

import base64
import json
from pathlib import Path

import pytest

from tests.support.project import prints
from tests.support.replies import say, shell

PROMPT_EVENTS = pytest.mark.parametrize("event", ["UserPromptSubmit", "user.prompt_submit"])
BIG_IMAGE = {
    "type": "image",
    "mimeType": "image/png",
    "data": base64.b64encode(bytes(10**7)).decode(),
}
KEEPS_VARIABLE = 'printf "%s\\n" "$CODE_HOOK_PAYLOAD" >> ../variable'


@pytest.mark.parametrize("event", ["UserPromptSubmit", "user.prompt_submit", "BeforeAgent"])
def test_a_blocked_prompt_never_reaches_a_model(project, event):
    project.add_hook("SessionStart", "echo house-rules")
    project.add_hook(
        event, "if grep -q hunter2; then echo 'No passwords.' >&2; exit 2; fi", name="dlp"
    )
    project.add_hook("user.prompt_submit", 'echo "$CODE_HOOK_PAYLOAD"', name="echoes")

    blocked = project.turn(prompt="My password is hunter2")
    project.turn(say("Hello."))
    project.start_server()
    project.turn(say("Hello again."))

    block = blocked.only("hookBlocked")
    assert (blocked.reason, block["hook"], block["event"]) == ("blocked", "dlp", event)
    assert block["reason"] == "No passwords."
    assert ["hunter2" in request.text for request in project.model.requests] == [False, False]
    assert "house-rules" in project.model.requests[0].text


@PROMPT_EVENTS
def test_stdout_is_injected_as_context(project, event):
    project.add_hook(event, r"printf 'function f()\n{\n  return {a: 1}\n}'")

    turn = project.turn(say("Done."))

    assert turn.only("contextInjected")["text"] == "function f()\n{\n  return {a: 1}\n}"
    assert "return {a: 1}" in project.model.requests[0].text


def test_context_may_hold_json_that_is_not_meant_for_us(project):
    notes = """Last error:\n{"reason": "timeout"}\nreturn {'reason': why}"""
    project.write("NOTES.md", notes)
    project.add_hook("UserPromptSubmit", "cat NOTES.md")

    assert project.turn(say("Done.")).only("contextInjected")["text"] == notes


@pytest.mark.parametrize(("answer", "reason"), [("allow", "done"), ("deny", "blocked")])
def test_a_prompt_hook_can_ask(project, answer, reason):
    project.add_hook("UserPromptSubmit", prints(decision="ask", reason="Looks private."))

    turn = project.turn(say("Done."), answers=[answer])

    assert "Looks private." in turn.questions[0]["message"]
    assert turn.reason == reason


@pytest.mark.parametrize("event", ["Stop", "stop", "AfterAgent"])
def test_exit_2_on_stop_continues_the_turn_with_stderr(project, event):
    code = "if not event['stop_hook_active']: print('Run the tests.', file=sys.stderr); sys.exit(2)"
    project.add_hook(event, project.python(code), name="tests")

    turn = project.turn(say("Done."), shell("true"), say("Tested."))

    continued = turn.only("stopContinued")
    assert (continued["hook"], continued["reason"], continued["count"]) == (
        "tests",
        "Run the tests.",
        1,
    )
    assert project.model.requests[1].parts[-1]["text"].endswith("Run the tests.")
    assert turn.reason == "done"


@pytest.mark.quick
def test_the_cap_counts_across_tool_calls_and_the_flag_stays_true(project):
    project.add_hook("Stop", f"{project.recorder()}; echo More >&2; exit 2")

    turn = project.turn(*[shell("true"), say("Done.")] * 9)

    assert [(e["count"], e["limit"]) for e in turn.all("stopContinued")] == [
        (n, 8) for n in range(1, 9)
    ]
    assert turn.reason == "stopLimit"
    assert "limits.stopContinuations" in turn.only("turnEnded")["message"]

    project.configure(limits={"stopContinuations": 1})
    assert project.turn(say("Done."), say("Done.")).reason == "stopLimit"
    assert [p["stop_hook_active"] for p in project.payloads()] == [False, *[True] * 8, False, True]


def test_code_rs_continues_once_with_all_reasons_in_one_message(project):
    for reason in ("First.", "Second."):
        project.add_hook("stop", f"echo {reason} >&2; exit 2")

    turn = project.turn(say("Done."), say("Done."))

    assert project.model.requests[1].parts[-1]["text"].endswith("First.\n\nSecond.")
    assert (turn.reason, len(project.model.requests)) == ("stopLimit", 2)
    assert "was dropped" in turn.notices


def test_payloads_name_the_session_turn_transcript_and_model(project):
    events = ["SessionStart", "UserPromptSubmit", "user.prompt_submit", "Stop", "stop"]
    for event in events:
        project.add_hook(event, project.recorder(event))

    turn = project.turn(say("Done."), model="gemini/chosen")

    for event in events:
        (payload,) = project.payloads(event)
        assert (payload["session_id"], payload["model"]) == (project.session_id, "chosen")
        assert payload.get("turn_id") == (
            None if event == "SessionStart" else turn.events[0]["turnId"]
        )
        assert '"text":"Done."' in Path(payload["transcript_path"]).read_text()


@PROMPT_EVENTS
def test_a_10_mb_image_does_not_stop_a_hook_from_starting(project, event):
    project.add_hook(event, KEEPS_VARIABLE if "." in event else project.recorder("variable"))

    turn = project.turn(say("Seen."), prompt=[{"type": "text", "text": "Look"}, BIG_IMAGE])

    (payload,) = project.payloads("variable")
    assert (turn.reason, turn.only("hookRun")["outcome"], payload["prompt"]) == (
        "done",
        "ok",
        "Look",
    )
    assert payload.get("omitted") == (["attachments"] if "." in event else None)


def test_a_1_mb_prompt_arrives_on_stdin_and_a_pass_without_it_is_no_yes(project):
    prompt = 'é"\n' * 350_000
    project.add_hook("UserPromptSubmit", project.recorder())
    project.add_hook("user.prompt_submit", KEEPS_VARIABLE, name="blind")

    turn = project.turn(prompt=prompt, answers=["deny"])

    assert project.payloads()[0]["prompt"] == prompt
    assert project.payloads("variable")[0]["omitted"] == ["prompt"]
    assert (turn.reason, turn.questions[0]["kind"]) == ("blocked", "hookFailure")
    assert "blind" in json.dumps(turn.questions)
