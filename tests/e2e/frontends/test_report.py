"""`agent-ls report`, on chats that a real server has stored."""

import json
import re
import shutil
from datetime import UTC, datetime, timedelta

import pytest

from agent_ls.util.text import timestamp
from tests.support.client import WAIT
from tests.support.project import CLAUDE, GEMINI, REPOSITORY, before_tool, eventually, prints
from tests.support.replies import call, say, shell
from tests.support.sandbox import confined
from tests.support.stored_calls import store_commands


def report(project, *flags):
    done = project.cli("report", "--json", *flags)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


def pick(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


def advice_by_title(made):
    return {row["title"]: row["advice"] for row in made["questions"]}


def on_disk(project):
    return {p: (p.stat().st_mtime_ns, p.stat().st_size) for p in project.scratch.rglob("*")}


def only_for(command):
    return {"if": f"Bash({command})"}


@pytest.mark.quick
def test_it_counts_everything_once_with_sub_agents_and_undone_turns(project):
    project.write("../home/.agent-ls/agents/helper.md", "---\ndescription: Helps.\n---\nHelp.")
    project.configure(permissions={"deny": ["Bash(rm:*)", "Read(secret)"]})
    project.add_hook("PreToolUse", "exit 2", name="freeze", **only_for("touch frozen"))
    ends = prints(**{"continue": False})
    project.add_hook("PreToolUse", ends, name="ends", **only_for("touch end"))
    rewrite = before_tool(updated={"command": "touch new"})
    project.add_hook("PreToolUse", rewrite, name="renames", **only_for("touch old"))
    project.add_hook("PostToolUse", "sleep 0.2; exit 1", name="lint", matcher="Write")
    follow_up = {"tailToolCallRequest": {"name": "read_file", "args": {"file_path": "secret"}}}
    project.add_foreign(GEMINI, "AfterTool", prints(hookSpecificOutput=follow_up), matcher="glob")
    first = project.turn(
        *map(shell, ["touch a", "false", "false", "rm a", "touch frozen", "touch old"]),
        call("run_shell_command"),
        call("write_file", file_path="b", content=""),
        call("glob", pattern="*"),
        call("helper", request="Go."),
        *map(shell, ["echo 1 > a", "rm b", "touch end"]),
        mode="auto",
    )
    turn_id = first.events[0]["turnId"]
    project.client.request("agent/undo", {"sessionId": project.session_id, "turnId": turn_id})
    second = project.turn(
        shell("touch c"), shell("touch c"), say("Ok."), mode="ask", answers=["deny"]
    )

    made = report(project)

    assert (made["chats"], made["turns"], made["calls"], made["problems"]) == (1, 2, 16, [])
    assert pick(made["commands"], "command", "runs", "failures") == [
        ("false", 2, 2),
        ("echo 1 > a", 1, 0),
        ("touch a", 1, 0),
        ("touch new", 1, 0),
    ]
    assert pick(made["files"], "path", "changes", "lastChange") == [
        ("a", 2, "modified"),
        ("b", 1, "created"),
        ("new", 1, "created"),
    ]
    assert pick(made["blocks"], "kind", "name", "count", "unanswered", "last") == [
        ("rule", "Bash(rm:*)", 2, 0, "Run rm b"),
        ("hook", "ends", 1, 0, "Run touch end"),
        ("hook", "freeze", 1, 0, "Run touch frozen"),
        ("mode", "ask", 1, 1, "Run touch c"),
        ("rule", "Read(secret)", 1, 0, "Read secret"),
        ("user", None, 1, 0, "Run touch c"),
    ]
    (lint,) = (hook for hook in made["hooks"] if hook["failures"])
    assert (lint["name"], lint["runs"], lint["maxMs"] >= 200) == ("lint", 1, True)
    assert "1" in lint["lastFailure"]
    assert pick(made["questions"], "count", "yes", "no", "unanswered") == [(2, 0, 1, 1)]
    usages = [*first.all("usage"), *second.all("usage")]
    assert made["cost"]["costUsd"] == pytest.approx(sum(usage["costUsd"] for usage in usages))
    assert pick(made["costByModel"], "model", "calls") == [(usages[0]["model"], len(usages))]

    text = project.cli("report").stdout

    assert re.search(r"\n +2 +0 +rule Bash\(rm:\*\) +Run rm b\n", text), text
    assert "Rule: Bash(touch c)\n" in text
    # The undo has deleted b.
    assert re.search(r"Put back on objection +Last call +File\n.*\n +1 +0 +created +b\n", text)
    assert "A later undo is not shown." in text


def test_each_suggested_rule_ends_its_question_and_the_rest_say_who_asks(project):
    asking = ["Bash(touch asked)"]
    project.configure(permissions={"ask": asking})
    project.add_hook("PreToolUse", before_tool("ask"), name="careful", **only_for("touch hook"))
    project.add_hook("PreToolUse", "exit 1", name="broken", **only_for("touch guard"))
    rewrite = before_tool(updated={"command": "touch new"})
    project.add_hook("PreToolUse", rewrite, **only_for("touch old"))
    outside = project.write("../outside", "")
    curable = [
        *map(shell, ["touch a && mkdir -p b", "echo 1 > c", "touch old", "python3 -m unittest -h"]),
        call("write_file", file_path="d [1].py", content=""),
        call("read_file", file_path=str(outside)),
    ]
    incurable = [
        *map(shell, ["touch asked", "touch hook", "touch guard", "export A=1"]),
        call("write_file", file_path=".git/config", content=""),
    ]
    project.turn(*curable, *incurable, say("Ok."))

    advice = advice_by_title(report(project))

    unanswerable = {title: each["askedBy"] for title, each in advice.items() if not each["rules"]}
    assert unanswerable == {
        "Run touch asked?": {"kind": "rule", "name": "Bash(touch asked)"},
        "careful asks: Run touch hook?": {"kind": "hook", "name": "careful"},
        "The guard broken failed. Run touch guard?": {"kind": "hook", "name": "broken"},
        "Run export A=1?": {"kind": "mode", "name": "ask"},
        "Write .git/config?": {"kind": "rule", "name": None},
    }
    assert advice["Run touch new?"]["rules"] == ["Bash(touch new)"]
    assert advice["Run python3 -m unittest -h?"]["similarRules"] == ["Bash(python3 -m unittest:*)"]
    cures = [each for each in advice.values() if each["rules"]]
    assert len(cures) == len(curable)
    for kind in ("similarRules", "rules"):
        rules = [rule for each in cures for rule in each[kind] or each["rules"]]
        project.configure(permissions={"ask": asking, "allow": rules})
        turn = project.turn(*curable, say("Ok."), new=True)
        assert (turn.questions, "denied" in turn.statuses) == ([], False)
    after = advice_by_title(report(project))
    assert [each["rules"] for each in after.values()] == [[]] * len(advice)
    assert after["Run touch new?"]["note"] == "The settings allow this now."


def test_a_rule_for_leaving_the_sandbox_ends_that_question(project, sandbox):
    leaving = shell("touch ../outside", outside_sandbox=True)
    confined(project, leaving)

    (advice,) = advice_by_title(report(project)).values()
    project.configure(permissions={"allow": advice["rules"]})

    assert advice["askedBy"]["kind"] == "sandbox"
    assert confined(project, leaving, new=True).statuses == ["ok"]


def test_a_masked_secret_gets_no_rule_and_is_not_shown(project):
    project.configure(secrets={"mask": True})
    project.write(".env", "API_TOKEN=made-up-0123456789abcdef\n")
    project.turn(call("read_file", file_path=".env"), say("Ok."))
    placeholder = re.findall(r"\[secret:API_TOKEN[^]]*]", project.model.requests[-1].text)[0]
    project.turn(shell(f"touch '{placeholder}'"), say("Ok."), answers=["allow"])

    made = report(project)

    assert pick(advice_by_title(made).values(), "rules", "similarRules") == [([], [])]
    assert "0123456789" not in json.dumps(made)


def test_a_secret_is_not_shown_in_the_call_that_first_had_it(project):
    token, password = "ghp_" + "Ab3dEf6hIj9kLm2nOp5qRs8tUv1wXy4zAb7c", "made-up-Zx81qLm4Vt"
    project.configure(secrets={"mask": True})
    # A title ends in the middle of the token.
    cut = f"touch {'x' * 90} {token}"
    writes = f"cat > .env <<E\nDB_PASSWORD={password}\nE"
    steps = map(shell, [cut, writes, "cat .env"])
    project.turn(*steps, say("Ok."), answers=["allow"] * 2)

    made = report(project)

    assert len(made["commands"]) == 3
    for text in (json.dumps(made), project.cli("report").stdout):
        assert "DB_PASSWORD=[secret:" in text
        assert (token[:12] in text, password in text) == (False, False)


def test_an_additional_folder_that_the_sandbox_does_not_open_is_not_called_allowed(project):
    other = project.write("../other/a", "").parent
    project.amend(CLAUDE, permissions={"additionalDirectories": [str(other)]})
    edit = call("write_file", file_path=str(other / "b"), content="")
    assert len(confined(project, edit).questions) == 1

    (advice,) = advice_by_title(report(project)).values()

    assert advice["askedBy"]["kind"] == "sandbox"


def test_it_reads_a_running_chat_names_damaged_logs_and_writes_nothing(project):
    project.configure(keepSessionsDays=1)
    project.add_hook("PreToolUse", "touch started; sleep 300", name="slow", **only_for("ls"))
    turn_id = project.begin(shell("ls"))
    eventually(lambda: project.has("started"))
    project.cancel()
    project.finish(turn_id)
    turn_id = project.begin(shell("touch a"), answers=[WAIT])
    project.client.wait_for_event(type="questionAsked", turnId=turn_id)
    torn, garbled, headless, newer = (
        store_commands(project.home, project.root, ["make"] * 2).path for _ in range(4)
    )
    torn.write_bytes(torn.read_bytes()[:-20])
    header, _, *rest = garbled.read_bytes().splitlines(keepends=True)
    wrong_type = rest[1].replace(b'"args":{"command":"make"}', b'"args":7')
    garbled.write_bytes(b"".join([header, b"\xff\x00\n", b"[]\n", wrong_type, *rest]))
    headless.write_bytes(b"")
    newer.write_bytes(newer.read_bytes() + b'{"version":99}\n')
    project.age_chats(minutes=2 * 24 * 60)
    before = on_disk(project)

    made, text = report(project), project.cli("report").stdout

    assert on_disk(project) == before
    assert dict(pick(made["problems"], "path", "message")) == {
        str(torn): "Its last line is half-written, and was skipped.",
        str(garbled): "Skipped 3 damaged lines: 2, 3, 4.",
        str(headless): "Its first line, which names its folder, is damaged. It was left out.",
        str(newer): "A newer agent-ls stored it, so it was left out.",
    }
    assert all(str(path) in text for path in (torn, garbled, headless, newer))
    assert pick(made["commands"], "command", "runs", "unfinished") == [("make", 3, 1)]
    assert pick(made["questions"], "title", "unanswered") == [("Run touch a?", 1)]
    # The user's stop is no failure of the hook's.
    assert pick(made["hooks"], "name", "runs", "failures") == [("slow", 1, 0)]


def test_the_period_and_the_folder_choose_what_counts(project):
    old = store_commands(project.home, project.root, ["old", "new"]).path
    then = timestamp(datetime.now(UTC) - timedelta(days=8))
    old.write_text(re.sub(r'"time":"[^"]+"', f'"time":"{then}"', old.read_text(), count=2))
    store_commands(project.home, project.scratch, ["elsewhere"])

    def commands(*flags):
        return [row["command"] for row in report(project, *flags)["commands"]]

    assert commands() == ["new"]
    assert commands("--since", "2w") == ["new", "old"]
    assert commands("--all-folders") == ["elsewhere", "new"]
    refused = project.cli("report", "--since", "7")
    assert (refused.returncode, "Use 12h, 7d" in refused.stderr) == (2, True)
    shutil.rmtree(project.home)
    assert "no chats. Try --since all" in project.cli("report").stdout
    assert not project.home.exists()


def test_stored_text_stays_text_within_80_columns(project):
    commands = ["echo [bold]a[/bold] :smile:", "echo \x1b[2J\u202e", "one\nBlocks", "x" * 5000]
    store_commands(project.home, project.root, [*commands, "echo \udc80", *"abcdef"])
    project.env["FORCE_COLOR"] = "1"

    text = project.cli("report").stdout

    assert all(shown in text for shown in (commands[0], r"\x1b[2J\u202e", r"one\nBlocks"))
    assert ("\x1b" in text, "And 1 more" in text) == (False, True)
    assert max(map(len, text.splitlines()[1:])) <= 80
    assert {*commands} < {row["command"] for row in report(project)["commands"]}


def test_a_chat_of_the_first_release_has_its_counts_and_no_made_up_cost(project):
    recorded = json.loads((REPOSITORY / "tests/releases/0.1.0/stored.json").read_text())
    ((name, log),) = (file for file in recorded["files"].items() if file[0].endswith("log.jsonl"))
    project.write(f"../{name}", log)

    made = report(project, "--all-folders", "--since", "all")

    assert pick(made["blocks"], "kind", "name", "count") == [("hook", "no-rm", 1)]
    assert pick(made["files"], "path", "lastChange") == [
        ("/scratch/my project/app.py", "modified"),
        ("/scratch/my project/new.txt", "created"),
    ]
    assert advice_by_title(made)["careful asks: Edit app.py?"]["askedBy"]["name"] == "careful"
    assert pick(made["costByModel"], "model", "costUsd", "unpricedCalls") == [(None, None, 9)]
    text = project.cli("report", "--all-folders", "--since", "all").stdout
    assert re.search(r"\nunknown +9 .* unknown\n", text)
    assert "$" not in text


def test_what_the_sandbox_refuses_inside_a_command_is_its_block(project, sandbox):
    project.write("../home/kept", "")
    confined(project, "false", "touch ~/kept ~/new")

    made = report(project)

    assert pick(made["blocks"], "kind", "count", "unanswered", "last") == [
        ("sandbox", 1, 0, "Run touch ~/kept ~/new")
    ]
    assert pick(made["commands"], "failures") == [(1,), (1,)]


def test_a_background_command_is_unfinished_until_the_log_has_its_exit_code(project):
    def waits(name, code):
        return f"until [ -e {name} ]; do sleep 0.05; done; exit {code}"

    watched, announced, endless = waits("a", 0), waits("b", 3), waits("c", 0)
    project.turn(
        *(shell(each, is_background=True) for each in (watched, announced, endless)),
        shell("exit 4", is_background=True, wait_for="never"),
        shell("touch a") + call("background_command", id="1", wait_seconds=60),
        shell("touch b"),
        say("Ok."),
        mode="auto",
    )
    project.client.wait_for_event(type="notice", severity="warning")

    rows = {row["command"]: row for row in report(project)["commands"]}

    outlasting = [rows[command] for command in (watched, announced, endless)]
    assert pick(outlasting, "failures", "unfinished", "medianMs") == [
        (0, 0, None),
        (1, 0, None),
        (0, 1, None),
    ]
    assert (rows["exit 4"]["failures"], rows["exit 4"]["medianMs"] is None) == (1, False)


def test_a_background_command_that_is_ended_at_exit_is_unfinished(project):
    project.run(shell("sleep 300", is_background=True), say("Ok."), flags=["--mode", "auto"])

    made = report(project)

    assert pick(made["commands"], "failures", "unfinished", "medianMs") == [(0, 1, None)]


def test_a_secret_in_the_last_call_of_a_turn_that_ends_early_is_not_shown(project):
    token, password = "ghp_" + "Ab3dEf6hIj9kLm2nOp5qRs8tUv1wXy4zAb7c", "made-up-Zx81qLm4Vt"
    project.configure(secrets={"mask": True})
    writes = shell(f"printf 'DB_PASSWORD=%s' {password} > .env")
    _, limited = project.run(writes, flags=["--mode", "auto", "--max-steps", "1"])
    turn_id = project.begin(shell(f"touch {token}"), answers=[WAIT])
    project.client.wait_for_event(type="questionAsked", turnId=turn_id)
    project.cancel()
    assert (limited.reason, project.finish(turn_id).reason) == ("stepLimit", "cancelled")

    for text in (json.dumps(report(project)), project.cli("report").stdout):
        assert (token[:12] in text, password in text) == (False, False)
        assert "Run touch [secret:" in text
