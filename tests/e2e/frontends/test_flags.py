"""Rules and limits as flags."""

import json
import re
import shlex

import pytest

from tests.support.fake_openai import FakeOpenAI
from tests.support.replies import call, say, shell

# With the fake Gemini's token counts, each call costs $0.50.
PRICES = {"gemini-4-hydrogen": {"input": 5000, "cachedInput": 2500, "output": 10_000}}


def test_rules_outlast_a_reload_reach_a_sub_agent_and_end_with_the_process(project):
    project.write("private.txt", "hidden words")
    project.configure()
    rewrite = f"echo '{{\"keepSessionsDays\": 9}}' > {shlex.quote(str(project.files['user']))}"
    project.add_hook("PostToolUse", rewrite, scope="system", matcher="Bash")
    flags = ["--allow", "Bash(touch:*)", "--deny", "Read(private.txt)", "--deny", "Bash(touch c)"]

    _, turn = project.run(
        *(shell("touch a"), shell("touch b"), shell("touch c")),
        *(
            call("explorer", request="Look."),
            call("read_file", file_path="private.txt"),
            say("No."),
        ),
        say("Done."),
        flags=flags,
    )

    assert "keepSessionsDays" in project.read(project.files["user"])
    assert [project.has(name) for name in "abc"] == [True, True, False]
    assert "The rule Bash(touch c) from --deny denies this." in turn.outputs[2]
    assert "The rule Read(private.txt) from --deny denies this." in turn.outputs[3]

    session = ["--resume", turn.only("turnEnded")["sessionId"]]
    _, later = project.run(
        shell("touch d"), call("read_file", file_path="private.txt"), say("Ok."), flags=session
    )
    assert later.statuses == ["denied", "ok"]
    assert "no longer in force: the deny rule Read(private.txt) from --deny" in later.notices


@pytest.mark.parametrize(
    ("flags", "reason"),
    [(["--max-steps", "2"], "stepLimit"), (["--max-cost", "0.75"], "costLimit")],
)
def test_a_limit_replaces_the_users_counts_sub_agents_and_is_named(project, flags, reason):
    project.configure(limits={"steps": 1, "costUsd": 0.1}, providers={"gemini": {"prices": PRICES}})
    loose = ["--max-steps", "9", "--max-cost", "9"]

    done, turn = project.run(
        call("explorer", request="Look."), call("glob", pattern="*"), flags=[*loose, *flags]
    )

    assert (done.returncode, turn.reason, len(project.model.requests)) == (1, reason, 2)
    assert turn.only("turnEnded")["message"].endswith(f"or raise {flags[0]}.")


def test_no_flag_loosens_what_the_administrator_set_and_each_says_so(project):
    rules = {"deny": ["Bash(touch a)"], "ask": ["Bash(touch b)"]}
    project.configure("system", limits={"steps": 3, "costUsd": 50}, permissions=rules)
    flags = ["--max-steps", "9", "--max-cost", "60"]
    flags += [word for name in "abc" for word in ("--allow", f"Bash(touch {name})")]

    _, turn = project.run(*(shell(f"touch {name}") for name in "abc"), flags=flags)

    file = project.files["system"]
    assert (turn.reason, turn.statuses) == ("stepLimit", ["denied", "denied", "ok"])
    assert "--max-steps" not in turn.only("turnEnded")["message"]
    assert [line for line in turn.notices.splitlines() if "not in force" in line] == [
        f"--max-steps 9 is not in force, because the administrator's {file} sets the limit to 3.",
        f"--max-cost 60 is not in force, because the administrator's {file} sets the limit to "
        "$50.00.",
        *(
            f"--allow Bash(touch {name}) is not in force, because the {kind} rule "
            f"Bash(touch {name}) in {file} comes first."
            for name, kind in (("a", "deny"), ("b", "ask"))
        ),
    ]

    managed = project.system_root / "claude-code/managed-settings.json"
    project.write(managed, json.dumps({"allowManagedPermissionRulesOnly": True}))
    _, turn = project.run(shell("touch d"), flags=["--allow", "Bash", "--max-steps", "1"])
    assert (turn.reason, turn.statuses) == ("stepLimit", ["denied"])
    assert "--allow Bash is not in force, because only the administrator's" in turn.notices


def test_a_cost_limit_that_cannot_hold_says_so_and_the_way_on_repeats_the_flags(project, use):
    use(FakeOpenAI).script(say("Ok."))
    flags = ["--max-cost", "0.5", "--deny", "Bash(git push:*)"]

    done = project.cli("run", "--model", "openai/gpt-oss-120b", *flags, "Hi")

    assert "--max-cost cannot be enforced for openai/gpt-oss-120b, because its price" in done.stderr
    assert shlex.split(re.search("To go on: agent-ls run (.*) --resume", done.stderr)[1]) == flags


@pytest.mark.parametrize(
    ("flag", "value", "cure"),
    [
        ("--allow", "Bsah(ls)", 'Did you mean "Bash"?'),
        ("--deny", "Bash(rm", "write it as Tool or Tool(pattern)"),
        ("--deny", "Bash(rm:*),Bash(mv:*)", "Give --deny once for each."),
        ("--deny", "Read(.e\u200bnv)", "Retype it."),
        ("--max-steps", "0", "Give a whole number"),
        ("--max-steps", "2.5", "Give a whole number"),
        ("--max-cost", "nan", "such as 0.50"),
        ("--max-cost", "0", "such as 0.50"),
    ],
)
def test_a_bad_rule_or_limit_is_a_usage_error(project, flag, value, cure):
    done = project.cli("run", flag, value, "Hi")

    assert (done.returncode, done.stdout, project.model.requests) == (2, "", [])
    assert flag in done.stderr.splitlines()[-1]
    assert cure in done.stderr
