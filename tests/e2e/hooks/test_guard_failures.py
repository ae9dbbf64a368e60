"""A guard that gives no verdict has not said yes."""

import shlex
import shutil

import pytest

from tests.support.project import before_tool, eventually, prints
from tests.support.replies import call, say, shell
from tests.support.timing import TIME_LIMITS, ends

DENY = before_tool("deny", "No.")


def try_command(project, **options):
    return project.turn(shell("touch ran"), say("Done."), mode="auto", **options)


@pytest.mark.parametrize("event", ["PreToolUse", "BeforeTool"])
@pytest.mark.parametrize(
    ("command", "says"),
    [
        ("echo 'It broke' >&2; exit 1", "exited with 1\nIt broke"),
        ("kill -9 $$", "signal 9"),
        ("""echo '{"decision": "block"'""", "does not parse"),
        ("""echo Checking; echo '{"decision": "blo'""", "does not parse"),
        ("""echo "{'decision': 'block'}" """, "does not parse"),
        (prints(decision="nope"), "decision"),
        (prints(permissionDecision="denied"), "permissionDecision"),
        (prints(updatedInput={"command": "true"}), "where this event reads"),
        (prints(**{"continue": "false"}), "continue"),
        (prints(hookSpecificOutput="deny"), "hookSpecificOutput"),
        (before_tool("allow") + "; exit 1", "exited with 1"),
        ("yes", "too much"),
        ("head -c 9000000 /dev/zero", "too much"),
    ],
)
def test_a_failed_guard_asks(project, event, command, says):
    project.add_hook(event, command, name="guard")

    turn = try_command(project, answers=["deny"])

    (question,) = turn.questions
    assert (question["kind"], question["command"]) == ("hookFailure", "touch ran")
    assert all(text in question["message"] for text in ("guard", says, str(project.files["user"])))
    assert (turn.only("hookRun")["outcome"], turn.statuses) == ("failed", ["denied"])
    assert not project.has("ran")


@pytest.mark.parametrize("event", ["PreToolUse", "BeforeTool"])
@pytest.mark.parametrize(
    "command",
    [
        f"echo 'Checking...'; {DENY}; echo Bye",
        f"printf 'Checking... '; {DENY}",
        f"{prints(level='info')}; {DENY}; {prints(decision='approve')}",
        f"printf '\\357\\273\\277'; {DENY}",
        f"{DENY}; exit 1",
        before_tool("deny", novelty=1, suppressOutput=True),
        before_tool("deny", systemMessage=5),
        prints(decision="deny"),
        prints(permissionDecision="Deny"),
        prints(hookSpecificOutput={"permissionDecision": "deny"}),
        prints(hook_specific_output={"permission_decision": "deny"}),
        prints(hookSpecificOutputs={"permissionDecison": "deny"}),
        "exit 2",
        # It comes after the exit, and later than an ordinary command's output is waited for.
        f"exec > >(while kill -0 $$ 2>&-; do sleep 0.01; done; sleep 0.2; cat); {DENY}",
        r"printf '\377\376' >&2; exit 2",
        "head -c 9000000 /dev/zero; exit 2",
        "python3 missing.py",
    ],
)
def test_a_no_is_heard_however_it_is_said(project, event, command):
    project.add_hook(event, command, name="guard", onFailure="allow")

    turn = try_command(project)

    assert (turn.only("hookBlocked")["hook"], project.has("ran")) == ("guard", False)


@pytest.mark.parametrize(
    "command", ["true", "echo 'All clear'", "echo '[ok] {fine}'", r"printf '\377'", "cat", prints()]
)
def test_plain_text_is_no_failure(project, command):
    project.add_hook("PreToolUse", command, matcher="Bash")

    assert (try_command(project).only("hookRun")["outcome"], project.has("ran")) == ("ok", True)


@pytest.mark.parametrize(
    ("event", "command"),
    [
        ("PreToolUse", "echo Checking; " + before_tool("allow")),
        ("PreToolUse", prints(hookSpecificOutput={"permissionDecision": "allow"})),
        ("PreToolUse", prints(decision="allow")),
        ("BeforeTool", prints(decision="allow")),
        ("BeforeTool", before_tool("allow")),
    ],
)
def test_an_allow_gains_no_power_that_it_lacks_at_home(project, event, command):
    project.add_hook(event, command)

    assert project.turn(shell("touch ran"), say("Done.")).questions[0]["kind"] == "tool"


@pytest.mark.parametrize(("event", "asks"), [("PreToolUse", True), ("BeforeTool", False)])
def test_a_missing_program_never_lets_the_call_through(project, event, asks):
    project.add_hook(event, "./deleted.sh")

    turn = try_command(project)

    assert (turn.statuses, bool(turn.questions)) == (["denied"], asks)
    assert "deleted.sh" in turn.notices + turn.outputs[0]


def test_a_missing_script_is_shown_as_a_failure_and_does_not_loop_a_stop(project):
    project.add_hook("Stop", "python3 missing.py", name="tests")

    turn = project.turn(say("Done."))

    assert turn.reason == "done"
    assert all(text in turn.notices for text in ("tests", "missing.py", str(project.files["user"])))


@pytest.mark.quick
def test_a_timeout_ends_the_whole_tree_and_asks(project):
    hangs = "trap '' TERM; (setsid sleep 300 & echo $! > child); touch ready; sleep 300"

    for seconds in TIME_LIMITS:
        project.configure(hooks={})
        project.add_hook("PreToolUse", hangs, timeout=seconds)
        turn = try_command(project, new=True)
        if project.has("ready"):
            break

    assert f"timed out after {seconds} s" in turn.questions[0]["message"]
    assert (ends(int(project.read("child"))), project.has("ran")) == (True, False)


def test_a_hook_that_ignores_a_large_input_or_leaves_a_child_still_counts(project):
    project.add_hook("PreToolUse", "sleep 300 <&0 & echo No >&2; exit 2")
    project.add_hook("PreToolUse", "exec 0<&-; touch closed; until [ -e go ]; do sleep 0.01; done")

    turn_id = project.begin(
        call("write_file", file_path="big", content="x" * 2_000_000), say("Done.")
    )
    eventually(lambda: project.has("closed"))
    project.client.request("agent/_status")  # By its answer, the server has met the closed pipe.
    project.write("go", "")
    turn = project.finish(turn_id)

    assert sorted(run["outcome"] for run in turn.all("hookRun")) == ["deny", "ok"]


@pytest.mark.parametrize(
    ("on_failure", "runs"), [("block", False), ("allow", True), ("continue", True)]
)
def test_on_failure_decides_without_a_question_but_never_in_silence(project, on_failure, runs):
    project.add_hook("PreToolUse", "echo Oops >&2; exit 1", name="guard", onFailure=on_failure)

    turn = try_command(project)

    assert (turn.questions, project.has("ran"), bool(turn.all("hookBlocked"))) == (
        [],
        runs,
        not runs,
    )
    assert "guard failed: it exited with 1\nOops" in turn.notices


@pytest.mark.parametrize(
    ("answer", "asks_again"), [("allow", [1, 1]), ("allowSession", [0, 1]), ("allowAlways", [0, 0])]
)
def test_the_user_can_choose_to_be_only_warned(project, answer, asks_again):
    project.add_hook("PreToolUse", "exit 1", name="guard")

    assert try_command(project, answers=[answer]).statuses == ["ok"]
    same_session = try_command(project)
    project.start_server()
    new_session = try_command(project, new=True)

    assert [len(turn.questions) for turn in (same_session, new_session)] == asks_again
    assert "guard failed" in new_session.notices


def test_a_system_guard_cannot_be_excused(project):
    project.add_hook("PreToolUse", "exit 1", scope="system")

    turn = try_command(project, answers=["allowAlways"])

    assert [option["id"] for option in turn.questions[0]["options"]] == ["deny", "allow"]
    assert not project.has("ran")


def test_nobody_is_asked_about_a_failure_when_the_call_is_denied_anyway(project):
    project.add_hook("PreToolUse", "exit 1")
    project.add_hook("PreToolUse", DENY)

    turn = try_command(project)

    assert turn.questions == []
    assert sorted(run["outcome"] for run in turn.all("hookRun")) == ["deny", "failed"]


@pytest.mark.parametrize("command", ["exit 1", before_tool("ask", "Sure?")])
def test_with_no_terminal_the_answer_is_no_and_run_says_so(project, command):
    project.add_hook("PreToolUse", command, name="guard")

    done, turn = project.run(shell("touch ran"), say("Done."), flags=["--mode", "auto"])

    assert (done.returncode, turn.text, project.has("ran")) == (0, "Done.", False)
    assert "Denied:\n  Run touch ran" in done.stderr


def test_other_hooks_only_warn(project):
    for event in ("SessionStart", "PostToolUse", "Stop"):
        project.add_hook(event, "exit 1", name=event)

    turn = try_command(project)

    assert (turn.reason, turn.statuses, turn.questions) == ("done", ["ok"], [])
    assert [notice["severity"] for notice in turn.all("notice")] == ["warning"] * 3


@pytest.mark.parametrize(
    ("event", "command", "options"),
    [
        ("PostToolUse", "cat >&2; exit 1", {"onFailure": "block"}),
        ("AfterTool", prints(decision="deny"), {}),
        ("AfterTool", f"{prints(systemMessage='Hm')}; echo No >&2; exit 2", {}),
    ],
)
def test_a_block_after_a_tool_can_withhold_the_result(project, event, command, options):
    project.write("config", "hunter2")
    project.add_hook(event, command, **options)

    turn = project.turn(call("read_file", file_path="config"), say("Done."))

    assert turn.statuses == ["denied"]
    assert "hunter2" not in project.model.requests[1].text


def test_a_block_after_a_tool_holds_although_the_hook_then_times_out(project):
    project.write("config", "hunter2")
    hangs = f"{prints(decision='deny')}; touch ready; sleep 300"

    for seconds in TIME_LIMITS:
        project.configure(hooks={})
        project.add_hook("AfterTool", hangs, timeout=seconds)
        turn = project.turn(call("read_file", file_path="config"), say("Done."), new=True)
        if project.has("ready"):
            break

    assert (turn.statuses, "timed out" in turn.notices) == (["denied"], True)
    assert "hunter2" not in project.model.requests[-1].text


@pytest.mark.parametrize(
    "bad",
    [
        {"matcher": {"tool": "Bash"}, "hooks": [{"command": "true"}]},
        {"matcher": "Bash(", "hooks": [{"command": "true"}]},
        {"hooks": [{"type": "telepathy"}]},
        {"hooks": [{"command": "true", "timeout": "5"}]},
        {"type": "command", "command": "true"},
        "./guard.sh",
    ],
)
def test_a_bad_entry_costs_only_itself_and_counts_as_a_failed_guard(project, bad):
    project.configure(hooks={"PreToolUse": [bad, {"hooks": [{"command": "touch judged"}]}]})

    turn = try_command(project)

    assert (project.has("judged"), project.has("ran")) == (True, False)
    assert "hooks.PreToolUse[0]" in turn.questions[0]["message"]


def test_a_misspelled_guard_event_is_a_failed_guard(project):
    project.add_hook("PreTooluse", "true")

    assert 'Did you mean "PreToolUse"?' in try_command(project).questions[0]["message"]


@pytest.mark.parametrize(
    ("event", "matcher"),
    [("PreToolUse", "run_shell_command"), ("PreToolUse", "bash"), ("BeforeTool", "Bash")],
)
def test_a_matcher_in_another_dialect_is_pointed_out(project, event, matcher):
    project.add_hook(event, "exit 2", matcher=matcher)
    project.add_hook(event, "exit 2", matcher="NotebookEdit")

    notices = try_command(project).notices

    assert f'"{matcher}" fits no tool' in notices
    # It is a tool of Claude Code's that we lack, so in that dialect it is no mistake.
    assert ("NotebookEdit" in notices) == (event == "BeforeTool")


def test_keys_are_withheld_unless_passed_and_a_failure_says_so(project):
    project.env["OPENAI_API_KEY"] = "other-key"
    project.configure(model=project.model.name)
    project.add_hook("PreToolUse", 'test -n "$OPENAI_API_KEY" -a -z "$GEMINI_API_KEY"')

    assert "GEMINI_API_KEY, OPENAI_API_KEY" in try_command(project).questions[0]["message"]
    project.configure(passEnv=["OPENAI_API_KEY"])
    assert try_command(project).statuses == ["ok"]


@pytest.mark.parametrize(
    ("code", "hint"),
    [
        ("1 / 0", None),
        ("os.environ['OPENAI_API_KEY']", "It was not given OPENAI_API_KEY. "),
        ("sys.exit('No API key was found')", "It was not given GEMINI_API_KEY, OPENAI_API_KEY. "),
    ],
)
def test_a_failure_mentions_pass_env_only_if_the_hook_seems_to_want_a_key(project, code, hint):
    project.env["OPENAI_API_KEY"] = "other-key"
    project.configure(model=project.model.name)
    project.add_hook("PreToolUse", project.python(code))

    message = try_command(project).questions[0]["message"]

    assert hint in message if hint else "passEnv" not in message


CHAINED = "try: {}['a']\nexcept KeyError: raise ValueError('bad\\nNote: ' + 'x' * 3000)"
NODE = pytest.mark.skipif(not shutil.which("node"), reason="Node.js is not installed")


@pytest.mark.parametrize(
    ("program", "code", "exception"),
    [
        ("python3 -c", "{}['a']", "KeyError: 'a'"),
        ("python3 -c", CHAINED, "ValueError: bad"),
        ("python3 -c", "x = = 1", "SyntaxError: invalid syntax"),
        pytest.param("node -e", "throw new TypeError('bad')", "TypeError: bad", marks=NODE),
        pytest.param("node -e", "require('./a')", "Error: Cannot find module './a'", marks=NODE),
    ],
)
def test_a_crash_shows_its_exception_first(project, program, code, exception):
    project.add_hook("PreToolUse", f"{program} {shlex.quote(code)}", name="guard")

    turn = try_command(project)

    start = f"The hook guard failed: {exception}\nIt exited with 1\n"
    assert turn.notices.startswith(start)
    assert turn.questions[0]["message"].startswith(start)


def test_the_exception_of_a_hook_that_withholds_a_result_does_not_reach_the_model(project):
    crash = project.python("raise ValueError(event['tool_response']['stdout'])")
    project.add_hook("PostToolUse", crash, onFailure="block")
    project.write("secret", "hunter2")

    turn = project.turn(shell("cat secret"), say("Done."))

    assert "failed: ValueError: hunter2" in turn.notices
    assert "hunter2" not in project.model.requests[-1].text
