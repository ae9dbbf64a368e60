"""Changing the mode, and the offer to carry out a plan."""

import pytest

from tests.support.client import WAIT, RpcError
from tests.support.project import eventually, prints
from tests.support.replies import call, say, shell

WRITE = call("write_file", file_path="a", content="")
UNTIL_GO = "touch began; until [ -e go ]; do sleep 0.05; done"
WAITS = shell(UNTIL_GO)


def set_mode(project, mode):
    project.client.request("agent/setMode", {"sessionId": project.session_id, "mode": mode})


def shown_mode(project):
    return project.client.request("agent/_status", {"sessionId": project.session_id})["mode"]


def test_a_new_mode_holds_from_the_next_call_and_for_queued_prompts(project):
    project.configure(mode="auto")
    running = project.begin(WAITS, WRITE, say("A plan."), WRITE, say("Why not?"))
    eventually(lambda: project.has("began"))
    queued = project.begin(mode="auto")
    project.configure(mode="edit")
    assert shown_mode(project) == "auto"

    set_mode(project, "plan")
    project.write("go", "")

    first, second = project.finish(running), project.finish(queued)
    assert (first.statuses, second.statuses) == (["ok", "denied"], ["denied"])
    assert (first.only("modeChanged")["mode"], shown_mode(project)) == ("plan", "plan")
    assert ["# Plan mode" in r.system for r in project.model.requests] == [False] + [True] * 4
    assert (project.has("a"), first.questions) == (False, [])


def test_a_prompt_queued_in_a_stricter_mode_is_not_freed(project):
    running = project.begin(WAITS, say("Ok."), WRITE, say("Why not?"), mode="auto")
    eventually(lambda: project.has("began"))
    queued = project.begin(mode="plan")

    set_mode(project, "edit")
    project.write("go", "")

    first, second = project.finish(running), project.finish(queued)
    assert (first.reason, second.statuses) == ("done", ["denied"])
    assert second.only("modeChanged")["mode"] == "plan"


def test_a_mode_set_between_turns_is_stored(project):
    project.turn(say("Hi."))
    set_mode(project, "edit")
    assert "turnId" not in project.client.wait_for_event(type="modeChanged", mode="edit")

    project.start_server()

    assert project.turn(WRITE, say("Ok.")).statuses == ["ok"]
    with pytest.raises(RpcError, match="mode"):
        set_mode(project, "yolo")


@pytest.mark.parametrize("first_mode", [{}, {"mode": "plan"}])
def test_a_mode_that_another_process_stored_is_announced_once(project, first_mode):
    assert project.turn(say("Why?"), **first_mode).all("modeChanged") == []
    project.run(say("Ok."), flags=["--resume", project.session_id, "--mode", "auto"])
    project.client.request("agent/_exportSession", {"sessionId": project.session_id})

    turn = project.turn(WRITE, say("Ok."))

    assert turn.only("modeChanged")["mode"] == "auto"
    assert turn.only("modeChanged")["seq"] < turn.only("toolCall")["seq"]
    assert project.turn(say("Ok.")).all("modeChanged") == []


def test_a_mode_that_the_client_knows_is_not_announced_again(project):
    project.turn(say("Hi."))
    set_mode(project, "edit")
    assert project.turn(say("Ok.")).all("modeChanged") == []

    project.run(say("Ok."), flags=["--resume", project.session_id, "--mode", "auto"])
    loaded = project.client.request("agent/loadSession", {"sessionId": project.session_id})

    assert (loaded["mode"], project.turn(say("Ok.")).all("modeChanged")) == ("auto", [])


@pytest.mark.parametrize(("mode", "status"), [("plan", "denied"), ("auto", "ok")])
def test_a_new_mode_answers_no_question_and_plan_mode_outranks_a_later_yes(project, mode, status):
    turn_id = project.begin(WRITE, say("What now?"), answers=[WAIT])
    question = project.client.wait_for(lambda m: m.get("method") == "agent/approve")

    set_mode(project, mode)
    assert shown_mode(project) == mode and not project.has("a")
    project.client.send({"id": question["id"], "result": {"optionId": "allow"}})

    turn = project.finish(turn_id)
    assert (turn.only("questionAnswered")["optionId"], turn.statuses) == ("allow", [status])


@pytest.mark.parametrize(("mode", "status"), [("plan", "denied"), ("auto", "ok")])
def test_allowing_all_edits_keeps_a_mode_that_was_set_since_the_question(project, mode, status):
    turn_id = project.begin(WRITE, say("What now?"), answers=[WAIT])
    question = project.client.wait_for(lambda m: m.get("method") == "agent/approve")

    set_mode(project, mode)
    project.client.send({"id": question["id"], "result": {"optionId": "allowEdits"}})

    turn = project.finish(turn_id)
    assert (turn.statuses, turn.only("modeChanged")["mode"]) == ([status], mode)
    assert shown_mode(project) == mode


def test_allowing_all_edits_keeps_the_mode_of_a_prompt_queued_since_the_question(project):
    running = project.begin(WRITE, say("Ok."), shell("touch ran"), say("Ok."), answers=[WAIT])
    question = project.client.wait_for(lambda m: m.get("method") == "agent/approve")
    queued = project.begin(mode="auto")

    project.client.send({"id": question["id"], "result": {"optionId": "allowEdits"}})

    assert project.finish(running).only("modeChanged")["mode"] == "edit"
    assert (project.finish(queued).statuses, shown_mode(project)) == (["ok"], "auto")


def test_a_yes_to_a_plan_keeps_a_mode_that_was_set_while_hooks_judged_its_note(project):
    project.add_hook("UserPromptSubmit", f"if grep -q Quickly; then {UNTIL_GO}; fi")
    answers = [{"optionId": "allow", "note": "Quickly."}]
    turn_id = project.begin(say("The plan."), WRITE, say("Done."), mode="plan", answers=answers)
    eventually(lambda: project.has("began"))

    set_mode(project, "auto")
    project.write("go", "")

    assert (project.finish(turn_id).statuses, shown_mode(project)) == (["ok"], "auto")


@pytest.mark.parametrize(
    ("event", "mode"), [("PermissionRequest", "ask"), ("file.before_write", "auto")]
)
def test_plan_mode_refuses_a_call_whose_hook_was_still_running(project, event, mode):
    allows = prints(hookSpecificOutput={"hookEventName": event, "decision": {"behavior": "allow"}})
    project.add_hook(event, f"{UNTIL_GO}; {allows}")
    turn_id = project.begin(WRITE, say("What now?"), mode=mode)
    eventually(lambda: project.has("began"))

    set_mode(project, "plan")
    project.write("go", "")

    turn = project.finish(turn_id)
    assert (turn.outputs, turn.questions) == (["Plan mode is read-only."], [])
    assert not project.has("a")


@pytest.mark.parametrize(("answers", "mode"), [(["allow", "allow"], "ask"), (["edit"], "edit")])
def test_a_yes_to_a_plan_carries_it_out_in_the_chosen_mode(project, answers, mode):
    turn = project.turn(WRITE, say("The plan."), WRITE, say("Done."), mode="plan", answers=answers)

    assert (turn.statuses, turn.only("modeChanged")["mode"]) == (["denied", "ok"], mode)
    assert len(turn.questions) == len(answers)
    assert ["# Plan mode" in r.system for r in project.model.requests] == [True, True, False, False]
    assert project.turn(say("Hi.")).questions == []


def test_a_no_to_a_plan_stays_in_plan_mode_and_run_says_how_to_go_on(project):
    assert project.turn(say("The plan."), mode="plan", answers=["deny"]).reason == "done"
    assert project.turn(shell("touch a"), say("The plan.")).statuses == ["denied"]

    done, turn = project.run(say("The plan."), flags=["--mode", "plan"])
    assert (done.returncode, "--mode edit" in turn.notices) == (0, True)


def test_a_note_revises_the_plan_or_goes_with_the_yes(project):
    answers = [{"optionId": "deny", "note": "No SQL."}, {"optionId": "edit", "note": "Test it."}]

    turn = project.turn(say("One."), say("Two."), WRITE, say("Done."), mode="plan", answers=answers)

    _, revise, go_ahead, _ = project.model.requests
    assert ("No SQL." in revise.text, "# Plan mode" in revise.system) == (True, True)
    assert "Carry out your plan" in go_ahead.text and "Test it." in go_ahead.text
    assert (len(turn.questions), turn.statuses) == (2, ["ok"])


@pytest.mark.parametrize("notes", [["No.", "No."], ["No.", "Never.", "No."]])
def test_a_no_whose_note_repeats_ends_the_turn(project, notes):
    answers = [{"optionId": "deny", "note": note} for note in notes]

    turn = project.turn(*[say("The plan.")] * 4, mode="plan", answers=answers)

    assert (turn.reason, len(project.model.requests)) == ("done", len(notes))
    assert "already been revised" in turn.notices


def test_a_yes_may_repeat_the_note_of_a_no(project):
    answers = [{"optionId": option, "note": "No SQL."} for option in ("deny", "edit")]

    turn = project.turn(say("One."), say("Two."), WRITE, say("Done."), mode="plan", answers=answers)

    assert turn.statuses == ["ok"]


def test_prompt_hooks_judge_a_plans_note(project):
    project.add_hook("UserPromptSubmit", "! grep -q hunter2 || exit 2")
    answers = [{"optionId": "edit", "note": "Use hunter2."}]

    turn = project.turn(say("The plan."), mode="plan", answers=answers)

    assert (turn.reason, len(project.model.requests), shown_mode(project)) == ("blocked", 1, "plan")


@pytest.mark.parametrize("by", ["prompt", "mode"])
def test_the_offer_is_withdrawn_by_a_new_prompt_or_another_mode(project, by):
    planning = project.begin(say("The plan."), say("It is short."), mode="plan", answers=[WAIT])
    offer = project.client.wait_for(lambda m: m.get("method") == "agent/approve")

    if by == "prompt":
        assert project.turn(prompt="Why that way?").text == "It is short."
    else:
        set_mode(project, "ask")

    turn = project.finish(planning)
    assert (turn.reason, turn.only("questionAnswered")["isWithdrawn"]) == ("done", True)
    assert project.client.params_of("$/cancelRequest") == [{"id": offer["id"]}]


@pytest.mark.parametrize(
    ("prompt", "answer", "is_offered"),
    [
        ("Where is the cart's total computed?", "In cart.py:12.", False),
        ("explain the cache", "It keeps:\n1. pages\n2. users", False),
        ("Can you tell me where the total is computed", "In cart.py:12.", False),
        ("Please list the routes", "1. /cart\n2. /pay", False),
        ("What does it cost?", "## The billing plan table\nThe free plan: nothing.", False),
        ("Add a discount", "Should it apply before tax?", False),
        ("Add a discount", "1. Edit cart.py\n2. Test it", True),
        ("How would you add a discount?", "## Plan\n1. Edit cart.py\n\nShall I?", True),
    ],
)
def test_only_a_plan_is_offered(project, prompt, answer, is_offered):
    turn = project.turn(say(answer), prompt=prompt, mode="plan")

    assert [question["kind"] for question in turn.questions] == ["plan"] * is_offered
