"""Guards that were in force are lost only by an answer that names them."""

import json

import pytest

from tests.support.project import prints
from tests.support.replies import say, shell

SECRET = "ann@example.com"
REDACT = """import json, sys
request = json.load(sys.stdin)["llm_request"]
for message in request["messages"]:
    message["content"] = message["content"].replace("ann@example.com", "[email]")
print(json.dumps({"hookSpecificOutput": {"llm_request": request}}))
"""
NOTE = ".agent-ls/hooks/note.sh"


@pytest.fixture
def redacting(project):
    project.write(".agent-ls/hooks/redact.py", REDACT)
    project.write(NOTE, "true\n")
    project.add_hook("BeforeModel", "python3 -S .agent-ls/hooks/redact.py", scope="project")
    project.add_hook("Stop", f"sh {NOTE}", scope="project")
    return project


def confide(project, answer):
    """Starts a chat whose history holds what the hook keeps from the model."""
    turn = project.turn(say("Noted."), prompt=f"I am {SECRET}", answers=[answer])
    assert (turn.reason, has_leaked(project)) == ("done", False)
    return project.session_id


def has_leaked(project):
    return any(SECRET in json.dumps(request.body) for request in project.model.requests)


def labels(question):
    return {option["id"]: option["label"] for option in question["options"]}


def records(project):
    return [path.read_text() for path in project.home.glob("trust/*")]


def review(project, answer):
    project.client.answers = [answer]
    project.client.request("agent/_reviewTrust")
    return project.client.params_of("agent/approve")[-1]


@pytest.mark.parametrize("given", ["allow", "allowAlways"])
@pytest.mark.parametrize("is_restarted", [False, True])
def test_the_first_answer_stops_the_turn_and_stores_nothing(redacting, given, is_restarted):
    confide(redacting, given)
    before = records(redacting)
    redacting.write(NOTE, "true\n# A comment.\n")
    if is_restarted:
        redacting.start_server()

    for answer in ("deny", None):
        turn = redacting.turn(answers=[answer])
        assert (turn.reason, records(redacting)) == ("blocked", before)

    options = labels(turn.questions[0])
    assert list(options) == ["deny", "allow", "allowAlways", "goOnWithout"]
    assert options["allow"] == "Trust in this chat"
    assert options["goOnWithout"] == "Go on without the guard redact.py"
    assert redacting.turn(say("Ok."), answers=["allow"]).reason == "done"
    assert not has_leaked(redacting)


def test_going_on_without_them_holds_for_that_chat_alone(redacting):
    confide(redacting, "allowAlways")
    before = records(redacting)
    redacting.write(NOTE, "true\n# A comment.\n")

    turn = redacting.turn(say("Ok."), answers=["goOnWithout"])

    assert (turn.reason, turn.all("hookRun"), has_leaked(redacting)) == ("done", [], True)
    assert (redacting.turn(say("Ok.")).questions, records(redacting)) == ([], before)
    assert redacting.turn(answers=["deny"], new=True).reason == "blocked"


def test_a_new_chat_names_each_kind_of_protection_even_if_the_change_removed_it(project):
    project.configure(mode="auto", mcpServers={"docs": {"command": "false"}})
    for event in ("UserPromptSubmit", "PreToolUse", "PostToolUse", "AfterModel", "SessionEnd"):
        project.add_hook(event, "true", scope="project", name=f"on-{event}")
    project.add_foreign(".claude/settings.json", "PreToolUse", "sh theirs.sh")
    off = {"docs": {"command": "false", "disabled": True}}
    project.configure(
        "project", mode="ask", model="ollama/q", limits={"steps": 9, "costUsd": 2}, mcpServers=off
    )
    project.cli("trust", "--yes")
    project.write(project.files["project"], '{"passEnv": ["X"]}')
    project.amend(".claude/settings.json", disableAllHooks=True)

    turn = project.turn(answers=["deny"])

    assert turn.reason == "blocked"
    assert labels(turn.questions[0])["goOnWithout"].split(", ") == [
        "Go on without the guard on-UserPromptSubmit",
        *("the guard on-PreToolUse", "the guard on-PostToolUse", "the guard on-AfterModel"),
        *("the guard theirs.sh", "the mode ask", "the model ollama/q", "the limit of 9 steps"),
        "the limit of $2.00",
        "the project's entry for the MCP server docs",
    ]


def test_with_no_guard_to_lose_the_first_answer_goes_on(project):
    project.add_hook("SessionEnd", "true", scope="project")
    project.cli("trust", "--yes")
    project.add_hook("PreToolUse", "exit 2", scope="project")

    turn = project.turn(say("Ok."), answers=["deny"])

    assert (turn.reason, "goOnWithout" in labels(turn.questions[0])) == ("done", False)


def test_in_mid_turn_going_on_without_them_takes_one_question(redacting):
    redacting.configure(commandChanges={"policy": "track"})
    confide(redacting, "allow")

    turn = redacting.turn(
        shell(f"cp /dev/null {NOTE}"), say("Done."), mode="auto", answers=["goOnWithout"]
    )

    (question,) = turn.questions
    assert (turn.reason, "redact.py" in labels(question)["goOnWithout"]) == ("done", True)


@pytest.mark.parametrize("is_stored_by_0_1_0", [False, True])
def test_a_no_from_another_chat_does_not_expose_a_resumed_one(redacting, is_stored_by_0_1_0):
    chat = confide(redacting, "allow")
    assert redacting.turn(say("Hi."), answers=["deny"], new=True).reason == "done"
    if is_stored_by_0_1_0:
        (redacting.home / "sessions" / chat / "guards.json").unlink(missing_ok=True)
    redacting.start_server()
    redacting.session_id = chat

    turn = redacting.turn(answers=["deny"])

    assert (turn.reason, has_leaked(redacting)) == ("blocked", False)
    assert redacting.turn(say("Ok."), answers=["goOnWithout"]).reason == "done"
    redacting.start_server()
    assert redacting.turn(say("Ok.")).questions == []


@pytest.mark.parametrize("given", ["allow", "allowAlways"])
@pytest.mark.parametrize("answer", ["deny", None])
def test_the_first_answer_of_a_review_changes_nothing(redacting, given, answer):
    confide(redacting, given)
    before = records(redacting)

    question = review(redacting, answer)

    assert "redact.py" in labels(question)["goOnWithout"]
    assert (redacting.turn(say("Ok.")).questions, records(redacting)) == ([], before)
    assert not has_leaked(redacting)


def test_a_no_in_a_review_holds_for_new_chats_and_asks_in_a_guarded_one(redacting):
    confide(redacting, "allowAlways")

    review(redacting, "goOnWithout")

    assert redacting.turn(answers=["deny"]).reason == "blocked"
    fresh = redacting.turn(say("Hi."), new=True)
    assert (fresh.questions, fresh.all("hookRun"), has_leaked(redacting)) == ([], [], False)


@pytest.mark.parametrize("is_restarted", [False, True])
def test_guards_that_vanish_between_turns_ask(redacting, is_restarted):
    confide(redacting, "allowAlways")
    redacting.files["project"].unlink()
    if is_restarted:
        redacting.start_server()

    for _ in range(2):
        turn = redacting.turn(answers=["deny"])
        assert (turn.reason, has_leaked(redacting)) == ("blocked", False)

    assert "redact.py" in labels(turn.questions[0])["allow"]
    assert redacting.turn(say("Ok."), answers=["allow"]).reason == "done"
    assert redacting.turn(say("Ok.")).questions == []


def test_a_rule_that_is_gone_when_a_chat_is_resumed_is_named_once(project):
    project.configure("project", permissions={"deny": ["Read(.env)"], "ask": ["Edit(a)"]})
    project.turn(say("Ok."))
    project.configure("project", permissions={"deny": ["Edit(a)"]})
    project.start_server()

    notices = [project.turn(say("Ok.")).notices for _ in range(2)]

    assert notices == ["Changed, or no longer in force: the deny rule Read(.env).", ""]


def test_the_question_about_vanished_guards_names_the_rules_that_went_with_them(redacting):
    redacting.configure("project", permissions={"deny": ["Read(.env)"]})
    confide(redacting, "allowAlways")
    redacting.files["project"].unlink()
    redacting.start_server()

    (question,) = redacting.turn(answers=["deny"]).questions

    assert labels(question)["allow"].endswith("the guard redact.py, the deny rule Read(.env)")


def trust_without_the_guard(project):
    """Stores trust in settings that lack the redacting hook, and returns their text."""
    whole = project.read(project.files["project"])
    project.configure("project", hooks={"Stop": json.loads(whole)["hooks"]["Stop"]})
    earlier = project.read(project.files["project"])
    project.cli("trust", "--yes")
    project.write(project.files["project"], whole)
    return earlier


@pytest.mark.parametrize("is_restarted", [False, True])
def test_going_back_to_trusted_settings_that_lack_a_guard_asks(redacting, is_restarted):
    earlier = trust_without_the_guard(redacting)
    confide(redacting, "allow")
    redacting.write(redacting.files["project"], earlier)
    if is_restarted:
        redacting.start_server()

    turn = redacting.turn(say("Ok."), answers=["deny"])

    assert (turn.reason, has_leaked(redacting)) == ("blocked", False)
    assert "the guard redact.py" in labels(turn.questions[0])["allow"]
    assert redacting.turn(answers=["allow"]).reason == "done"
    assert redacting.turn(say("Ok.")).questions == []


def test_trusting_a_change_that_does_not_show_the_lost_guard_asks_about_it(redacting):
    earlier = trust_without_the_guard(redacting)
    confide(redacting, "allow")
    redacting.write(redacting.files["project"], earlier)
    redacting.write(NOTE, "true\n# A comment.\n")
    redacting.start_server()

    turn = redacting.turn(say("Ok."), answers=["allow", "deny"])

    assert (turn.reason, has_leaked(redacting)) == ("blocked", False)


def test_trusting_a_change_that_shows_the_lost_guard_takes_one_question(redacting):
    earlier = trust_without_the_guard(redacting)
    confide(redacting, "allowAlways")
    redacting.write(redacting.files["project"], earlier)

    turn = redacting.turn(say("Ok."), answers=["allow"])

    (question,) = turn.questions
    assert "Removed hook redact.py" in question["message"]
    for yes in ("allow", "allowAlways"):
        assert labels(question)[yes].endswith(", despite the change to the guard redact.py")
    assert (turn.reason, "the guard redact.py" in turn.notices) == ("done", True)


def test_trust_from_elsewhere_does_not_drop_a_guard_that_shares_its_name(project):
    for event in ("PreToolUse", "UserPromptSubmit"):
        project.add_hook(event, "true", scope="project", name="check")
    project.turn(say("Ok."), answers=["allowAlways"])
    project.configure("project", hooks={})
    project.add_hook("PreToolUse", "true", scope="project", name="check")
    project.cli("trust", "--yes")

    turn = project.turn(say("Ok."), answers=["deny"])

    assert (turn.reason, "the guard check" in turn.questions[0]["message"]) == ("blocked", True)


@pytest.fixture(params=["project", "user"])
def lenient_script(project, request):
    """The script of a guard whose command succeeds without it."""
    deny = prints(decision="block", reason="No.")
    name = "guard.sh" if request.param == "project" else "../guard.sh"
    script = project.write(name, f"grep -q forbidden && {deny}\n").resolve()
    project.add_hook("PreToolUse", f"sh '{script}' || true", scope=request.param)
    project.cli("trust", "--yes")
    return script


@pytest.mark.parametrize("is_restarted", [False, True])
def test_deleting_a_guards_script_asks_once(project, lenient_script, is_restarted):
    assert project.turn(say("Ok.")).notices == ""
    lenient_script.unlink()
    if is_restarted:
        project.start_server()

    turn = project.turn(say("Ok."), answers=["deny"])

    assert (turn.reason, "guard.sh" in turn.questions[0]["message"]) == ("blocked", True)
    assert project.turn(answers=["allow"]).reason == "done"
    assert project.turn(say("Ok.")).questions == []


def test_deleting_a_guards_script_in_mid_turn_ends_an_unattended_run(project, lenient_script):
    remove = shell(f"python3 -c \"import os; os.remove('{lenient_script}')\"")
    replies = (remove, shell("touch forbidden"), say("Done."))

    done, _ = project.run(*replies, flags=["--mode", "auto"])

    assert (lenient_script.exists(), project.has("forbidden"), done.returncode) == (False, False, 3)


def test_a_new_chat_is_told_that_a_guards_script_is_missing(project, lenient_script):
    lenient_script.unlink()

    done, turn = project.run(say("Ok."))

    assert (done.returncode, "guard.sh" in turn.notices) == (0, True)


@pytest.mark.parametrize(
    "command", ["cd tools && sh guard.sh", "python3 -m json.tool", 'sh "$UNSET/guard.sh" || true']
)
def test_a_script_whose_place_is_a_guess_is_not_called_missing(project, command):
    project.write("tools/guard.sh", "true\n")
    project.add_hook("PreToolUse", command)

    assert "no script" not in project.turn(say("Ok.")).notices


def test_a_guard_that_may_fail_does_not_end_an_unattended_run_by_losing_its_script(project):
    project.write("guard.sh", "true\n")
    project.add_hook("PreToolUse", "sh guard.sh || true", scope="project", onFailure="allow")
    remove = shell("python3 -c \"import os; os.remove('guard.sh')\"")

    done, turn = project.run(remove, say("Done."), flags=["--mode", "auto", "--trust"])

    assert (done.returncode, "no longer in force: the script" in turn.notices) == (0, True)


def test_a_settings_file_that_breaks_names_the_guards_that_it_hides(redacting):
    confide(redacting, "allowAlways")
    redacting.write(redacting.files["project"], "{")

    (question,) = redacting.turn(answers=["deny"]).questions

    assert "the guard redact.py" in question["message"]


def test_a_hook_after_a_tool_that_drops_out_in_mid_turn_asks_but_does_not_end_a_script(project):
    remove = shell(f"rm '{project.files['user']}'")
    project.add_hook("PostToolUse", prints(), name="scrub")

    turn = project.turn(remove, mode="auto", answers=["deny"])

    assert (turn.reason, "scrub" in turn.questions[0]["message"]) == ("blocked", True)
    project.add_hook("PostToolUse", prints(), name="scrub")
    assert project.run(remove, say("Done."), flags=["--mode", "auto"])[0].returncode == 0


def test_an_unattended_run_keeps_its_exit_codes_and_names_what_it_goes_without(redacting):
    resume = ["--resume", confide(redacting, "allow")]
    assert redacting.run(flags=resume)[0].returncode == 3

    flagged = redacting.run(say("Ok."), flags=[*resume, "--no-trust"])
    redacting.turn(say("Hi."), answers=["deny"], new=True)
    declined = redacting.run(say("Ok."), flags=resume)
    redacting.files["project"].unlink()
    emptied = redacting.run(say("Ok."), flags=resume)

    for done, turn in (flagged, declined, emptied):
        assert (done.returncode, "the guard redact.py" in turn.notices) == (0, True)
