"""Debugging a hook's run: what is kept, its page, its replay, and saving it as a case."""

import json
import shutil
import stat
from pathlib import Path
from urllib.parse import unquote

import pytest

from tests.support.client import RpcError
from tests.support.hook_page import HookPage
from tests.support.replies import call, say, shell

BROKEN = """import json, sys
command = json.load(sys.stdin)["tool_input"]["command"]
if "deploy" in command:
    print(reason, file=sys.stderr)
    sys.exit(2)
"""
MENDED = BROKEN.replace("print(reason", "print('No deploys.'")


@pytest.fixture
def script(project):
    project.add_hook("PreToolUse", "python -S hooks/guard.py", matcher="Bash", scope="project")
    path = project.write("hooks/guard.py", BROKEN)
    project.cli("trust", "--yes")
    return path


def crash_then_list(project):
    replies = shell("echo deploy"), shell("ls"), say("Ok.")
    return project.turn(*replies, mode="auto", answers=["deny"])


def type_into(project, path, text):
    document = project.open(path, path.read_text()) | {"version": 2}
    change = {"textDocument": document, "contentChanges": [{"text": text}]}
    project.client.send({"method": "textDocument/didChange", "params": change})


def test_from_a_crash_to_its_line_a_replay_and_a_saved_case(project, script):
    page = HookPage(project)
    turn = crash_then_list(project)

    page.show_run(turn.only("notice"))

    assert page.titles == ["Bash: echo deploy: failed"]
    assert ("echo deploy" in page.stream("stdin"), page.stream("stdout")) == (True, "")
    assert "NameError" in page.stream("stderr")
    assert "exit code 1" in page.shown["sections"][0]["aside"]
    assert page.press("Go to guard.py:4") == {"uri": script.as_uri(), "line": 4}
    page.press("Replay")
    assert "0 passed, 1 failed" in page.text

    script.write_text(MENDED)
    page.client.answers = ["allow"]
    page.press("Replay Again")
    assert (page.titles, "1 passed" in page.text) == (["Bash: echo deploy: deny"], True)

    assert page.client.request("agent/_listHooks")["hooks"][0]["failureCount"] == 0

    for verdict in ("allow", "deny", "deny"):
        assert page.press(verdict)["line"] == 3
    (case,) = json.loads(project.read(".agent-ls/hook-tests.json"))["cases"]
    assert (case["hook"], case["expect"]) == ("guard.py", {"verdict": "deny"})
    assert project.cli("hooks", "test").returncode == 0
    page.run("testHook", "guard.py")
    assert "2 cases: 2 passed" in page.text


def test_replay_takes_the_last_failure_too_even_after_the_entry_is_edited(project, script):
    crash_then_list(project)
    project.close()
    project.write(
        project.files["project"],
        project.read(project.files["project"]).replace("Bash", "Bash|Edit").replace("-S", "-B"),
    )
    project.cli("trust", "--yes")

    done = project.cli("hooks", "test", "--replay", "guard.py", "--json")

    last, failure = json.loads(done.stdout)["cases"]
    assert (done.returncode, last["passed"], failure["passed"]) == (1, True, False)
    assert "echo deploy" in failure["runs"][0]["stdin"]
    (store,) = project.home.glob("hook-runs/*/runs.sqlite")
    assert stat.S_IMODE(store.stat().st_mode) == 0o600


def test_each_verdict_opens_its_own_run_even_after_the_entry_is_edited(project):
    project.add_hook("PreToolUse", "if grep -q deploy; then echo No. >&2; exit 2; fi", name="g")
    page = HookPage(project)
    turn = crash_then_list(project)
    project.configure(hooks={})
    project.add_hook("PreToolUse", "true", name="g", matcher="Bash")

    page.show_run(turn.all("hookRun")[1])
    assert page.titles == ["Bash: ls: ok"]
    page.show_run(turn.only("hookBlocked"))
    assert page.shown["sections"][0]["lines"] == [
        "Its reason: No.",
        "This tells the agent to refuse the call, and tell the model why.",
    ]
    stale = page.buttons["Replay"]
    page.press("Replay")
    assert page.titles == ["Bash: echo deploy: allow"]
    with pytest.raises(RpcError, match="out of date"):
        page.client.request("agent/_pressButton", {"id": stale})

    page.press("All Its Runs")
    assert page.titles == ["Bash: echo deploy: deny", "Bash: ls: ok"]
    page.client.request("agent/_deleteSession", {"sessionId": project.session_id})
    page.show_run(turn.only("hookBlocked"))
    assert "None of its runs is kept." in page.text
    assert not any(b"deploy" in path.read_bytes() for path in project.home.glob("hook-runs/*/*"))


def test_a_script_has_lenses_and_is_saved_before_it_is_tried(project, script):
    page = HookPage(project, save={})
    crash_then_list(project)
    lenses = {lens["title"].partition(",")[0]: lens for lens in page.lenses(script)}
    assert [*lenses] == ["Last: ok", "Test", "Replay", "Try on past calls"]
    assert lenses["Last: ok"]["title"].endswith("(2 runs, 1 failed)")
    assert page.lenses(project.write("hooks/other.py", "")) == []

    def save(_):
        script.write_text(MENDED)
        return {}

    type_into(project, script, MENDED)
    page.lenses(script)
    page.client.handlers["agent/_save"] = save
    page.client.answers = ["allow"]
    page.client.request("workspace/executeCommand", lenses["Replay"])

    assert "2 passed" in page.text
    assert "guard.py was saved first." in page.text


def test_an_unsaved_script_is_named_where_it_cannot_be_saved(project, script):
    page, helper = HookPage(project), project.write("hooks/helper.py", "")
    page.client.answers = ["allow"]
    type_into(project, helper, "x = 1")
    page.run("testHook", "guard.py")
    assert "helper.py has unsaved changes" in page.text

    type_into(project, script, MENDED)
    with pytest.raises(RpcError, match=r"guard\.py has unsaved changes\. Save it"):
        page.run("testHook", "guard.py")


def test_only_the_chosen_one_of_two_namesakes_runs_even_if_it_is_off(project):
    for word in ("first", "second"):
        project.add_hook("PreToolUse", f"touch {word}", name="check")
    page = HookPage(project)
    _, second = page.client.request("agent/_listHooks")["hooks"]
    page.client.request("agent/_switchHook", {"hookId": second["hookId"], "isOn": False})

    page.run("testHook", second["hookId"])
    page.run("runCases", page.press("Edit the Sample")["uri"])

    assert (project.has("first"), project.has("second"), "1 passed" in page.text) == (
        False,
        True,
        True,
    )


def test_any_other_editor_gets_the_page_as_markdown_with_lenses(project, script):
    ours = {"agentLs": {"version": 1}}
    client = project.start_server(
        {"experimental": ours, "window": {"showDocument": {"support": True}}}
    )
    client.handlers["window/showDocument"] = {"success": True}
    crash_then_list(project)

    def click(path, title):
        offered = client.request("textDocument/codeLens", {"textDocument": {"uri": path.as_uri()}})
        command = next(o["command"] for o in offered if o["command"]["title"].startswith(title))
        client.request("workspace/executeCommand", command)
        return Path(unquote(client.params_of("window/showDocument")[-1]["uri"][7:]))

    result = click(script, "Last")
    assert "NameError" in click(result, "Show").read_text()
    assert click(result, "Go to guard.py:4") == script
    assert client.params_of("window/showDocument")[-1]["selection"]["start"]["line"] == 3
    assert "echo deploy" in click(result, "Save as a test case that expects deny").read_text()


def test_a_saved_case_has_no_masked_secret_and_no_path_of_this_checkout(project):
    project.configure(secrets={"mask": True})
    project.add_hook("PreToolUse", "true", name="edits", matcher="Write", scope="project")
    project.write(".env", "DB_PASSWORD=correct-horse-42\n")
    project.write(".agent-ls/hook-tests.json", '\ufeff{\r\n  // Ours.\r\n  "cases": []\r\n}')
    project.cli("trust", "--yes")
    page = HookPage(project)
    write = call("write_file", file_path="a/b.txt", content="[secret:DB_PASSWORD:1]")
    replies = call("read_file", file_path=".env"), write, say("Ok.")
    page.show_run(project.turn(*replies, mode="auto", answers=["allow"]).only("hookRun"))
    assert "correct-horse-42" in page.stream("stdin")

    page.press("allow")

    saved = project.read(".agent-ls/hook-tests.json")
    assert ("correct-horse" in saved, '"a/b.txt"' in saved, "// Ours.\r\n" in saved) == (
        False,
        True,
        True,
    )
    project.write(".agent-ls/hook-tests.json", "{")
    with pytest.raises(RpcError, match="The case was not saved"):
        page.press("deny")


@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("python3 gone.py", "denied"),
        ("./gone.sh", "ok"),
        ("bash gone.sh", "ok"),
        ("node gone.js", "ok"),
    ],
)
def test_a_missing_script_is_called_that(project, command, status):
    if command.startswith("node") and not shutil.which("node"):
        pytest.skip("needs Node.js")
    project.add_hook("PreToolUse", command)

    turn = project.turn(shell("ls"), say("Ok."), mode="auto", answers=["allow"])

    assert (turn.statuses, "failed: its script is missing" in turn.notices) == ([status], True)
    causes = [event["_failure"] for event in turn.all("hookBlocked")]
    assert causes == ["its script is missing"] * (status == "denied")


def test_a_script_that_the_shell_cannot_parse_blocks_as_a_failure(project):
    project.write("guard.sh", "if true; then\n")
    project.add_hook("PreToolUse", "sh guard.sh")
    project.write("check-guard.sh", "sh -n guard.sh\n")
    project.add_hook("PreToolUse", "sh -n guard.sh", name="lint")
    project.add_hook("PreToolUse", "sh check-guard.sh")

    turn = project.turn(shell("ls"), say("Ok."), mode="auto")

    causes = [event.get("_failure") for event in turn.all("hookBlocked")]
    assert (turn.statuses, causes) == (["denied"], ["its script has a syntax error", None, None])


def test_a_damaged_store_counts_as_empty_and_is_replaced(project):
    project.add_hook("Stop", "true", name="done")
    project.run(say("Ok."))
    (store,) = project.home.glob("hook-runs/*/runs.sqlite")
    store.write_bytes(b"x" * 5000)

    assert "None of its runs is kept" in project.cli("hooks", "test", "--replay", "done").stderr
    project.run(say("Again."))
    assert "Again." in project.cli("hooks", "test", "--replay", "done").stdout


def test_no_part_of_a_providers_key_is_kept_or_saved_where_a_text_is_cut(project):
    project.add_hook("PreToolUse", "true", name="any")
    page, key = HookPage(project), project.model.key
    turn = project.turn(shell(f"echo {'x' * 85} {key}"), say("Ok."), mode="auto")

    page.show_run(turn.only("hookRun"))
    page.press("allow")

    kept = b"".join(path.read_bytes() for path in project.home.glob("hook-runs/*/*"))
    assert (b"xxx [GEMINI_API_KEY]" in kept, key[:12].encode() in kept) == (True, False)
