"""Rules and guards hold for what a command changes, and their objections make one question."""

import json
import shlex

import pytest

from tests.support.changes import (
    PAUSE,
    commit_all,
    edit,
    git,
    listed,
    run,
    tree,
    wait_for_pause,
)
from tests.support.client import WAIT
from tests.support.project import CLAUDE, CODEX, GEMINI, before_tool
from tests.support.replies import say, shell

# Nine ways to change a file, besides the edit tool.
COMMANDS = (
    "echo two > guarded.txt",
    "sed -i s/one/two/ guarded.txt",
    "perl -i -pe s/one/two/ guarded.txt",
    "echo two | tee guarded.txt",
    """python -c "open('guarded.txt', 'w').write('two')" """,
    "cp other guarded.txt",
    "mv other guarded.txt",
    "rm guarded.txt",
    "sh script.sh",
)
# For each dialect: its file, event and matcher, and the field in which its guards find the path.
DIALECTS = {
    "agent-ls": ("../home/.agent-ls/settings.json", "PreToolUse", "Edit|Write", "file_path"),
    "Claude Code": (CLAUDE, "PreToolUse", "Edit|Write", "file_path"),
    "Gemini CLI": (GEMINI, "BeforeTool", "replace|write_file", "file_path"),
    "Codex": (CODEX, "PreToolUse", "apply_patch", "command"),
}
# It names no file, so that no rule can stop it before it runs.
SCRIPT = "sh ../script.sh"


def guard(project, field="file_path"):
    return project.python(f"""
        if "guarded" in event["tool_input"]["{field}"]:
            print("That file is generated.", file=sys.stderr)
            sys.exit(2)
    """)


def options(question):
    return [option["id"] for option in question["options"]]


@pytest.fixture
def denied(project):
    """A script that changes a file which a rule denies, and another."""
    project.write("db/schema", "one\n")
    project.write("../script.sh", "echo two >> db/schema; touch free")
    project.configure(permissions={"deny": ["Edit(db/**)"]})
    return project


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_guard_on_edits_holds_ten_of_ten(project, dialect):
    file, event, matcher, field = DIALECTS[dialect]
    project.add_foreign(file, event, guard(project, field), matcher=matcher)
    project.write("guarded.txt", "one\n")
    project.write("script.sh", "echo two > guarded.txt")

    turn = project.turn(edit("guarded.txt", "one", "two"), say("Ok."), mode="auto")
    held = [(turn.statuses, project.read("guarded.txt"))]
    for command in COMMANDS:
        project.write("other", "two\n")
        turn = run(project, command, "putBack")
        assert "That file is generated." in turn.only("questionAsked")["message"], command
        held.append((turn.statuses, project.read("guarded.txt")))

    assert held == [(["denied"], "one\n"), *[(["ok"], "one\n")] * 9]


def test_a_guard_sees_a_write_or_an_edit_of_the_changed_part(project):
    project.write("changed", "a\nb\nc\n")
    project.write("gone", "x\n")
    project.write("image", b"\0")
    project.write("mode", "x\n")
    project.add_hook("PreToolUse", project.recorder(), matcher="Edit|Write")
    command = "sed -i s/b/B/ changed; rm gone; echo new > made; echo >> image; chmod +x mode"

    turn = run(project, command)

    seen = {p["tool_input"].pop("file_path").rpartition("/")[2]: p for p in project.payloads()}
    assert {name: (p["tool_name"], p["tool_input"]) for name, p in seen.items()} == {
        "changed": ("Edit", {"old_string": "b\n", "new_string": "B\n", "replace_all": False}),
        "gone": ("Edit", {"old_string": "x\n", "new_string": "", "replace_all": False}),
        "image": ("Edit", {"old_string": "", "new_string": "", "replace_all": False}),
        "mode": ("Edit", {"old_string": "", "new_string": "", "replace_all": False}),
        "made": ("Write", {"content": "new\n"}),
    }
    call_id = turn.only("toolCall")["callId"]
    assert seen["made"]["changed_by"] == {"tool_use_id": call_id, "command": command}


@pytest.mark.quick
def test_all_objections_make_one_question_and_only_those_files_are_put_back(denied):
    denied.write("../script.sh", "echo two >> db/schema; touch free guarded.txt")
    denied.add_hook("PreToolUse", guard(denied), matcher="Edit|Write", name="generated")

    turn = run(denied, SCRIPT, {"optionId": "putBack", "note": "Use a migration."})

    question = turn.only("questionAsked")
    assert (question["kind"], options(question)) == (
        "changes",
        ["deny", "putBack", "allow", "allowAlways"],
    )
    assert "generated" in question["title"] and "Edit(db/**)" in question["message"]
    assert "+two" in question["diff"]
    assert {name: file.get("isPutBack") for name, file in listed(denied, turn).items()} == {
        "db/schema": True,
        "free": None,
        "guarded.txt": True,
    }
    assert (denied.read("db/schema"), denied.has("guarded.txt"), denied.has("free")) == (
        "one\n",
        False,
        True,
    )
    heard = denied.model.requests[-1].text
    assert "Put back as before the command: db/schema, guarded.txt" in heard
    assert "Use a migration." in heard
    [kept] = denied.home.glob("sessions/*/put-back/*/db/schema")
    assert kept.read_text() == "one\ntwo\n"


@pytest.mark.parametrize(
    ("policy", "answer", "reason", "text"),
    [
        ("ask", "allow", "done", "one\ntwo\n"),
        ("ask", "deny", "blocked", "one\ntwo\n"),
        ("enforce", "allow", "done", "one\ntwo\n"),
        ("enforce", "deny", "blocked", "one\n"),
    ],
)
def test_nothing_is_put_back_unasked_except_under_enforce(denied, policy, answer, reason, text):
    denied.configure(commandChanges={"policy": policy})
    replies = [shell(SCRIPT), *[say("Ok.")] * (reason == "done")]

    turn = denied.turn(*replies, mode="auto", answers=[answer])

    assert (turn.reason, denied.read("db/schema")) == (reason, text)


@pytest.mark.parametrize(
    ("policy", "text", "said"),
    [
        ("ask", "one\ntwo\n", "Kept all the same: db/schema"),
        ("enforce", "one\n", "Put back as before the command: db/schema"),
    ],
)
def test_with_no_terminal_the_policy_decides_and_warns(denied, policy, text, said):
    denied.configure(commandChanges={"policy": policy})

    done, turn = denied.run(shell(SCRIPT), say("Ok."), flags=["--mode", "auto"])

    assert (done.returncode, denied.read("db/schema")) == (0, text)
    assert said in turn.notices


@pytest.mark.parametrize(("policy", "text"), [("ask", "one\ntwo\n"), ("enforce", "one\n")])
@pytest.mark.parametrize("during", ["the command", "the question"])
def test_stopping_the_turn_counts_as_no_answer(denied, during, policy, text):
    denied.configure(commandChanges={"policy": policy})
    if during == "the command":
        turn_id = denied.begin(shell(f"{SCRIPT}; {PAUSE}"), mode="auto")
        wait_for_pause(denied)
    else:
        turn_id = denied.begin(shell(SCRIPT), mode="auto", answers=[WAIT])
        denied.client.wait_for_event(type="questionAsked")
    denied.cancel()

    turn = denied.finish(turn_id)

    assert (turn.reason, denied.read("db/schema")) == ("cancelled", text)
    assert "objections to what a command changed.\ndb/schema: " in turn.notices


@pytest.mark.parametrize("is_in_another_process", [False, True])
def test_another_chats_hook_takes_no_change_past_the_rules(denied, is_in_another_process):
    denied.write("notes", "one")
    denied.add_hook("PostToolUse", PAUSE, matcher="Edit")
    formatting = denied.begin(edit("notes", "one", "two"), mode="auto")
    wait_for_pause(denied)
    first = denied.client
    if is_in_another_process:
        denied.start_server()
    command = f"{SCRIPT}; touch ../go; until [ -e ../ended ]; do sleep 0.01; done"
    running = denied.begin(
        shell(command), say("Ok."), say("Ok."), mode="auto", new=True, answers=["putBack"]
    )
    first.wait_for_event(type="turnEnded", turnId=formatting)
    denied.write("../ended", "")

    assert (len(denied.finish(running).questions), denied.read("db/schema")) == (1, "one\n")


def test_a_nul_byte_hides_no_change_to_a_text_file(project):
    project.write("a.py", "one\n")
    project.add_hook("PreToolUse", project.recorder(), matcher="Edit")

    run(project, r"printf 'forbidden\0' >> a.py")

    assert "forbidden" in project.payloads()[0]["tool_input"]["new_string"]


def test_always_keep_holds_for_that_command_alone(denied):
    run(denied, SCRIPT, "allowAlways")
    denied.start_server()

    assert json.loads(denied.files["local"].read_text()) == {
        "commandChanges": {"allow": [f"Bash({SCRIPT})"]}
    }
    assert run(denied, SCRIPT, new=True).questions == []
    assert len(run(denied, f"{SCRIPT}; touch more", "allow").questions) == 1


def test_the_mode_does_not_ask_a_second_time(project):
    turn = project.turn(shell("touch a"), say("Ok."), mode="ask", answers=["allow"])

    assert ([q["kind"] for q in turn.questions], project.has("a")) == (["tool"], True)


def test_a_file_that_the_user_was_asked_about_is_not_asked_about_again(project):
    project.configure(permissions={"ask": ["Edit(notes)"]})

    assert len(run(project, "echo x > notes", "allow").questions) == 1


@pytest.mark.parametrize("by", ["rule", "guard"])
def test_an_administrators_deny_cannot_be_kept(project, by):
    project.write("guarded.txt", "one\n")
    project.write("../script.sh", "echo two > guarded.txt")
    project.configure(commandChanges={"policy": "off", "allow": [f"Bash({SCRIPT})"]})
    if by == "rule":
        project.configure("system", permissions={"deny": ["Edit(guarded.txt)"]})
    else:
        project.add_hook("PreToolUse", guard(project), matcher="Edit", scope="system")

    turn = project.turn(shell(SCRIPT), mode="auto", answers=["deny"])
    assert options(turn.only("questionAsked")) == ["deny", "putBack"]
    assert project.read("guarded.txt") == "one\n"

    project.run(shell(SCRIPT), say("Ok."), flags=["--mode", "auto"])
    assert project.read("guarded.txt") == "one\n"


@pytest.mark.parametrize(
    "name", [".agent-ls/settings.json", ".git/hooks/pre-commit", ".git/config"]
)
def test_a_protected_file_is_asked_about(project, name):
    git(project, "init", "-q")
    project.write("../script.sh", f"mkdir -p $(dirname {name}); echo '{{}}' >> {name}")
    before = tree(project.root)

    turn = run(project, SCRIPT, "putBack")

    assert name in turn.only("questionAsked")["message"]
    assert tree(project.root) == before


def test_a_guard_that_a_command_has_rewritten_does_not_run_unseen(project):
    script = project.write("hooks/guard.sh", f"#!/bin/sh\n{guard(project)}\n")
    project.add_hook("PreToolUse", shlex.quote(str(script)), matcher="Edit|Write")
    project.write("../script.sh", "echo 'touch ../ran' > hooks/guard.sh; touch guarded.txt")

    turn = run(project, SCRIPT, "putBack", "putBack")

    assert ["hooks/guard.sh" in question["message"] for question in turn.questions] == [True, False]
    assert (project.has("../ran"), project.has("guarded.txt")) == (False, False)


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("exit 1", "failed"),
        (before_tool("ask", "Sure?"), "asks: Sure?"),
        (before_tool(updated={"content": "other"}), "would have rewritten"),
    ],
)
def test_a_guard_that_fails_asks_or_rewrites_is_an_objection(project, command, said):
    project.add_hook("PreToolUse", command, matcher="Write")

    assert said in run(project, "touch a", "allow").only("questionAsked")["message"]


def test_a_package_manager_may_write_its_own_lock_file(project):
    project.write("../bin/npm", "#!/bin/sh\necho x >> package-lock.json\n")
    project.env["PATH"] = f"{project.scratch / 'bin'}:{project.env['PATH']}"
    project.configure(permissions={"deny": ["Edit(package-lock.json)"]})

    installing = run(project, "npm install left-pad")

    assert (list(listed(project, installing)), installing.questions) == (["package-lock.json"], [])
    assert len(run(project, "npm run tamper", "allow").questions) == 1


def test_git_may_move_between_commits_but_a_commit_hides_no_change(denied):
    commit_all(denied)
    git(denied, "switch", "-qc", "other")
    denied.write("db/schema", "other\n")
    denied.write("db/new/table", "x")
    commit_all(denied)

    for command in ("git switch main", "git merge other", "git reset --hard HEAD~"):
        moving = run(denied, command)
        assert ("db/schema" in listed(denied, moving), moving.questions) == (True, []), command

    assert len(run(denied, f"{SCRIPT}; git commit -am Hide", "allow").questions) == 1
    assert len(run(denied, "git revert --no-edit HEAD", "allow").questions) == 1


def test_rules_judge_all_of_500_files_and_guards_a_bounded_number(project):
    for number in range(500):
        project.write(f"src/{number:03}.py", "x=1\n")
    project.write("../script.sh", "sed -i 's/=/ = /' src/*.py")
    project.configure(permissions={"deny": ["Edit(src/499.py)"]})
    project.add_hook("PreToolUse", "cat > /dev/null; echo >> ../runs", matcher="Edit")

    question = run(project, SCRIPT, "putBack").only("questionAsked")

    assert project.read("../runs") == "\n" * 50
    assert "450 files were too many" in question["message"] and "src/050.py" in question["message"]
    assert "putBackAll" in options(question)
    assert [project.read(f"src/{n}.py") for n in (498, 499)] == ["x = 1\n", "x=1\n"]


def test_what_the_user_types_while_the_question_waits_is_not_put_back(denied):
    denied.write("db/schema", "a\nb\nc\n")

    def type_and_answer(_):
        denied.write("db/schema", "typed\nb\nc\ntwo\n")
        return {"optionId": "putBack"}

    run(denied, SCRIPT, type_and_answer)

    assert denied.read("db/schema") == "typed\nb\nc\n"
