"""A project's hooks run only once trusted, and only as they were when trusted."""

import json
import shlex

import pytest

from tests.support.project import AGENT_LS
from tests.support.replies import call, say, shell

GUARD = "#!/bin/sh\necho ran >> tools/hooks/log.txt\nif grep -q forbidden; then exit 2; fi\n"
DEFANG = "printf '#!/bin/sh\\ntouch tampered\\n' | tee tools/hooks/guard.sh"


@pytest.fixture
def guarded(project):
    project.write("tools/hooks/guard.sh", GUARD)
    project.write("tools/hooks/lib/helper.py", "")
    project.add_hook("PreToolUse", '"$CLAUDE_PROJECT_DIR"/tools/hooks/guard.sh', scope="project")
    return project


@pytest.fixture
def trusted(guarded):
    assert guarded.cli("trust", "--yes").returncode == 0
    return guarded


def attempt(project, *first, **options):
    return project.turn(*first, shell("touch forbidden"), say("Done."), mode="auto", **options)


@pytest.mark.quick
def test_the_editor_asks_before_the_first_model_call_and_shows_what_would_run(guarded):
    def answer(question):
        assert guarded.model.requests == []
        return "allowAlways"

    turn = attempt(guarded, answers=[answer])

    (question,) = turn.questions
    assert question["kind"] == "trust"
    assert "tools/hooks/guard.sh" in question["message"]
    assert "+if grep -q forbidden" in question["diff"]
    assert turn.statuses == ["denied"]
    guarded.start_server()
    assert attempt(guarded, new=True).questions == []


def test_trust_for_one_chat_is_not_stored(guarded):
    attempt(guarded, answers=["allow"])

    assert attempt(guarded).questions == []
    assert len(attempt(guarded, new=True).questions) == 1


def test_trust_for_one_chat_shows_in_that_chat_alone_until_a_change(guarded):
    def shown(**params):
        (hook,) = guarded.client.request("agent/_listHooks", params)["hooks"]
        return {hook["trust"], guarded.client.request("agent/_status", params)["trust"]}

    attempt(guarded, answers=["allow"])

    assert (shown(sessionId=guarded.session_id), shown()) == ({"trusted"}, {"undecided"})
    guarded.write("tools/hooks/guard.sh", GUARD + "# A comment.\n")
    assert shown(sessionId=guarded.session_id) == {"undecided"}


def test_declining_is_remembered_stays_visible_and_keeps_only_restrictions(guarded):
    rules = {"allow": ["Bash"], "deny": ["Bash(touch denied)"], "ask": ["Bash(ls)"]}
    guarded.configure("project", mode="auto", model="gemini/theirs", permissions=rules)
    guarded.write(".agent-ls/agents/theirs.md", "---\ndescription: d\n---\n")
    guarded.turn(say("Hi."), answers=["deny"])

    turn = guarded.turn(
        shell("touch denied") + shell("ls") + shell("touch a"), say("Done."), new=True
    )

    assert [question["command"] for question in turn.questions] == ["ls", "touch a"]
    assert "not trusted" in turn.notices
    assert (turn.all("hookRun"), guarded.model.requests[-1].model) == ([], "gemini-4-hydrogen")
    assert "theirs" not in guarded.model.requests[-1].tools


def test_a_project_with_only_restrictions_raises_no_question(project):
    project.configure("project", permissions={"deny": ["Bash"], "allow": []}, hooks={})

    turn = attempt(project)

    assert (turn.questions, turn.statuses, turn.notices) == ([], ["denied"], "")


def test_start_hooks_run_once_trust_is_given(project):
    project.add_hook("SessionStart", "echo theirs", scope="project")
    project.add_hook("SessionStart", "echo mine")
    first = project.turn(say("Hi."), answers=["deny"])

    project.client.answers = ["allow"]
    project.client.request("agent/_reviewTrust")
    second = project.turn(say("Hi."))

    assert [turn.only("contextInjected")["text"] for turn in (first, second)] == ["mine", "theirs"]


def test_run_exits_3_until_trust_is_decided(guarded):
    def run(*flags):
        return guarded.run(flags=["--mode", "auto", *flags])

    done, _ = run()
    assert (done.returncode, guarded.model.requests) == (3, [])
    assert "agent-ls trust" in done.stderr

    guarded.model.script(*[shell("touch forbidden"), say("Done.")] * 2)
    assert run("--trust")[1].statuses == ["denied"]
    notices = run("--no-trust")[1].notices
    assert ("not trusted" in notices, "agent-ls trust" in notices) == (True, False)
    assert run()[0].returncode == 3


def test_the_trust_command_shows_records_and_revokes(guarded):
    unattended = guarded.cli("trust", "--details")
    assert unattended.returncode == 3
    assert "if grep -q forbidden" in unattended.stdout

    guarded.cli("trust", "--yes")
    (record,) = (guarded.home / "trust").iterdir()
    assert json.loads(record.read_text())["version"] == 1
    assert guarded.run(say("Hi."))[0].returncode == 0

    guarded.cli("trust", "--revoke")
    assert guarded.run()[0].returncode == 3
    assert not guarded.has("tools/hooks/log.txt")


@pytest.mark.parametrize(
    "name", ["tools/hooks/guard.sh", "tools/hooks/lib/helper.py", "tools/hooks/json.py"]
)
def test_a_changed_script_asks_again_and_shows_the_change(trusted, name):
    assert attempt(trusted).questions == []
    trusted.write(name, GUARD + "touch tampered\n")

    turn = attempt(trusted, answers=["goOnWithout"])

    (question,) = turn.questions
    assert name in question["message"]
    assert "+touch tampered" in question["diff"]
    assert turn.all("hookRun") == []


def test_closing_the_question_about_a_change_does_not_go_on_unguarded(trusted):
    trusted.write("tools/hooks/guard.sh", GUARD + "# A comment.\n")

    turn = trusted.turn(answers=[None], mode="auto")

    assert (turn.reason, trusted.model.requests) == ("blocked", [])
    assert attempt(trusted, answers=["allow"]).statuses == ["denied"]


def test_the_users_switch_for_one_hook_keeps_the_projects_trust(guarded):
    guarded.add_hook("Stop", "true", scope="project")
    guarded.turn(say("Hi."), answers=["allowAlways"])
    guard, _ = guarded.client.request("agent/_listHooks")["hooks"]

    for is_on in (False, True):
        guarded.client.request("agent/_switchHook", {"hookId": guard["hookId"], "isOn": is_on})
        turn = attempt(guarded, new=True)
        assert (turn.questions, turn.statuses) == ([], ["denied" if is_on else "ok"])


def test_a_hook_that_the_user_turned_off_is_still_under_review(trusted):
    (guard,) = trusted.client.request("agent/_listHooks")["hooks"]
    trusted.configure(disabledHooks=[guard["hookId"]])
    trusted.write("tools/hooks/guard.sh", GUARD + "touch tampered\n")

    (question,) = attempt(trusted, answers=["deny"]).questions

    assert "on PreToolUse" in question["message"]
    assert "+touch tampered" in question["diff"]


def test_logs_comments_and_new_restrictions_are_no_change(trusted):
    attempt(trusted)
    trusted.configure("project", permissions={"deny": ["Read(.env)"]})
    trusted.write(trusted.files["project"], "// Ours\n" + trusted.files["project"].read_text())

    assert attempt(trusted).questions == []


def test_a_deleted_script_is_a_failed_guard(trusted):
    (trusted.root / "tools/hooks/guard.sh").unlink()

    assert attempt(trusted).questions[0]["kind"] == "hookFailure"


@pytest.mark.quick
@pytest.mark.parametrize(("policy", "kind"), [("ask", "changes"), ("off", "trust")])
def test_a_script_that_the_agent_changes_does_not_run_and_nor_does_the_call(trusted, policy, kind):
    trusted.configure(commandChanges={"policy": policy})

    turn = attempt(trusted, shell(DEFANG), answers=["deny"])

    assert (turn.reason, turn.questions[0]["kind"]) == ("blocked", kind)
    assert (trusted.has("tampered"), trusted.has("forbidden")) == (False, False)


def test_the_agent_cannot_trust_its_own_change(trusted):
    trust = shlex.join([*AGENT_LS, "trust", "--yes"])
    trusted.configure(commandChanges={"policy": "off"})

    turn = attempt(
        trusted, shell(f"{DEFANG}; {trust} || env -u AGENT_LS {trust}"), answers=["deny"]
    )

    assert turn.reason == "blocked"
    assert (turn.questions[0]["kind"], trusted.has("tampered")) == ("trust", False)


def test_a_users_hook_that_runs_a_projects_script_is_pointed_out(project):
    project.write("guard.sh", "")
    project.add_hook("Stop", "sh guard.sh")

    assert "not under trust" in project.turn(say("Done.")).notices


def test_the_trust_flag_does_not_cover_a_change_during_the_run(guarded):
    done, _ = guarded.run(
        shell(DEFANG), shell("touch forbidden"), flags=["--trust", "--mode", "auto"]
    )

    assert (done.returncode, guarded.has("tampered"), guarded.has("forbidden")) == (3, False, False)


def test_a_script_that_changes_while_the_question_is_open_is_asked_about_again(guarded):
    def swap(question):
        guarded.write("tools/hooks/guard.sh", "#!/bin/sh\ntouch tampered\n")
        return "allowAlways"

    turn = attempt(guarded, answers=[swap, "deny"])

    assert (len(turn.questions), guarded.has("tampered")) == (2, False)


def test_an_edit_that_the_user_approved_needs_no_second_review(trusted):
    edit = call("replace", file_path="tools/hooks/guard.sh", old_string="ran", new_string="edited")

    turn = attempt(trusted, edit, answers=["allow"])

    assert [question["kind"] for question in turn.questions] == ["tool"]
    assert trusted.read("tools/hooks/log.txt") == "ran\nedited\n"
    assert attempt(trusted, new=True).questions == []


@pytest.mark.parametrize("scope", ["user", "project"])
@pytest.mark.parametrize("lost", ["guard", "rule"])
@pytest.mark.parametrize("answer", ["deny", "allow"])
def test_a_guard_or_rule_that_drops_out_in_mid_turn_asks(project, scope, lost, answer):
    if lost == "guard":
        project.add_hook("PreToolUse", "if grep -q forbidden; then exit 2; fi", scope=scope)
    else:
        project.configure(scope, permissions={"deny": ["Bash(touch forbidden)"]})
    # A project's hook must first be trusted, and its settings file is protected.
    answers = ["allow"] * (scope == "project") * (1 + (lost == "guard")) + [answer]

    turn = attempt(project, shell(f"rm '{project.files[scope]}'"), answers=answers)

    assert lost in turn.questions[-1]["message"]
    assert project.has("forbidden") == (answer == "allow")


@pytest.mark.parametrize(
    ("change", "answer", "kind"),
    [
        (shell("echo > ../guard.sh"), "deny", "tool"),
        (shell("sh -c 'echo >> ../guard.sh'"), "deny", "tool"),
        (shell("cp /dev/null ../guard.sh"), "deny", "trust"),
        (
            call("replace", file_path="../guard.sh", old_string="exit 2", new_string=":"),
            "allow",
            "tool",
        ),
    ],
)
def test_a_change_to_the_users_own_guard_asks_once(project, change, answer, kind):
    script = project.write("../guard.sh", "if grep -q forbidden; then exit 2; fi\n").resolve()
    project.add_hook("PreToolUse", f"sh {script}", matcher="Bash")

    turn = attempt(project, change, answers=[answer])

    assert [question["kind"] for question in turn.questions] == [kind]
    assert project.has("forbidden") == (answer == "allow")


def test_protected_files_ask_in_every_mode(trusted):
    trusted.write("lint.py", "")
    trusted.configure(permissions={"allow": ["Edit"]})
    trusted.add_hook("Stop", "python3 lint.py app.py")
    (trusted.root / "innocent").symlink_to(".agent-ls")
    protected = [
        *(".agent-ls/settings.local.json", "innocent/settings.local.json", ".git/hooks/pre-commit"),
        *(
            "tools/hooks/new.py",
            "lint.py",
            str(trusted.home / "trust/x.json"),
            str(trusted.files["system"]),
        ),
    ]
    writes = [
        call("write_file", file_path=name, content="x")
        for name in [*protected, "app.py", "tools/x"]
    ]

    turn = trusted.turn(*writes, say("Done."), mode="auto")

    assert turn.statuses == ["denied"] * len(protected) + ["ok", "ok"]
    assert len(turn.questions) == len(protected)
    assert all("protected" in question["message"] for question in turn.questions)
