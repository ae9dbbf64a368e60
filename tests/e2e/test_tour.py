"""The tour's script and hooks reach their end, whatever the user answers."""

import pytest

SCRIPT = "script/.agent-ls/tour.json"
END = "That is the tour."


@pytest.fixture
def tour(project):
    """A copy as the extension makes it: the first prompt names the model, and no setting does."""
    project.copy_tour()
    project.files["local"].unlink()
    yield project
    assert project.model.requests == []


@pytest.mark.parametrize(("answer", "price"), [("putBack", "1299"), ("allow", "1300")])
def test_a_guard_on_edits_catches_what_tidy_changes(tour, answer, price):
    turn = tour.turn(model=SCRIPT, answers=["allow", "deny", answer])

    assert [question["kind"] for question in turn.questions] == ["trust", "hook", "changes"]
    assert "Only the shop's owner may change prices." in turn.questions[2]["message"]
    assert f"coffee,{price}" in tour.read("prices.csv")
    assert (turn.reason, turn.only("stopContinued")["hook"]) == ("done", "tests-must-pass")
    assert "OK" in turn.outputs[-1]
    assert END in turn.text


def test_after_a_stop_and_a_restart_the_script_goes_on_and_then_repeats_its_end(tour):
    stopped = tour.turn(model=SCRIPT, answers=["allowAlways", "allow", "deny"])
    tour.client.close()
    tour.start_server()

    rest, further = tour.turn(prompt="Continue."), tour.turn(prompt="And now?")

    assert END not in stopped.text
    assert (rest.text.startswith("On to the bug"), set(rest.statuses)) == (True, {"ok"})
    assert (further.reason, further.text.startswith(END)) == ("done", True)


def test_an_undo_takes_the_script_back_too(tour):
    first = tour.turn(model=SCRIPT, answers=["allow", "allow", "allow"])
    undone = {"sessionId": tour.session_id, "turnId": first.events[0]["turnId"]}
    tour.client.request("agent/undo", undone)

    again = tour.turn(answers=["allow", "allow"])

    assert (again.text, again.statuses) == (first.text, first.statuses)
    # The guide in VS Code takes this as the sign that the hooks are running.
    assert again.only("contextInjected")["hook"] == "house-rules"


@pytest.mark.parametrize("answer", ["deny", None])
def test_without_trust_the_script_plays_and_no_hook_runs(tour, answer):
    turn = tour.turn(model=SCRIPT, answers=[answer, *["deny"] * 5])

    assert (turn.reason, turn.all("hookRun")) == ("done", [])
    assert "scripted tour" in turn.text


def test_in_plan_mode_the_stop_hook_lets_the_tour_end(tour):
    turn = tour.turn(model=SCRIPT, mode="plan", answers=["allow"])

    assert (turn.reason, len(turn.all("stopContinued"))) == ("done", 1)
    assert turn.text.count(END) == 1
