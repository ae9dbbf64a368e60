"""The modes and rules: a table on the policy itself, and their effect through the server."""

import pytest

from agent_ls.rules.access import Edits, Reads, Runs
from agent_ls.rules.policy import Policy
from agent_ls.rules.rule import parse_rule
from tests.support.replies import call, say, shell


@pytest.fixture
def decide(tmp_path):
    root = tmp_path.resolve() / "project"
    (root / "src").mkdir(parents=True)
    for name in (".env", "src/app.py", "../outside"):
        (root / name).write_text("")
    (root / "env-link").symlink_to(".env")
    (root / "way-out").symlink_to("..")

    def decide(access, mode="ask", **rules):
        if isinstance(access, str):
            access = Runs(access)
        elif isinstance(access, Reads | Edits):
            access = type(access)(root / access.path)
        parsed = {kind: [parse_rule(rule)] for kind, rule in rules.items()}
        return Policy(root, mode, **parsed).decide(access).decision.name.lower()

    return decide


@pytest.mark.parametrize(
    ("mode", "statuses", "questions"),
    [
        ("plan", "ok ok denied denied denied denied", 2),
        ("ask", "ok ok denied denied denied denied", 4),
        ("edit", "ok ok denied ok denied denied", 3),
        ("auto", "ok ok ok ok ok ok", 0),
    ],
)
def test_the_four_modes(project, mode, statuses, questions):
    project.write("app.py", "x")
    project.write("../outside", "x")

    turn = project.turn(
        call("read_file", file_path="app.py")
        + shell("ls | wc -l")
        + call("read_file", file_path="../outside")
        + call("write_file", file_path="inside", content="x")
        + call("write_file", file_path="../new", content="x")
        + shell("touch ran"),
        say("Done."),
        mode=mode,
    )

    assert turn.statuses == statuses.split()
    assert len(turn.questions) == questions
    assert [project.has(name) for name in ("inside", "../new", "ran")] == [
        status == "ok" for status in turn.statuses[3:]
    ]


def test_a_question_shows_the_command_and_a_denial_carries_its_note(project):
    answers = [{"optionId": "deny", "note": "Use make instead."}, "allow"]

    turn = project.turn(shell("touch a\ntouch b"), shell("touch c"), say("Done."), answers=answers)

    question = turn.questions[0]
    assert (question["kind"], question["command"]) == ("tool", "touch a\ntouch b")
    assert [option["id"] for option in question["options"]][:2] == ["deny", "allow"]
    assert "Use make instead." in project.model.requests[1].results[0]
    assert (project.has("a"), project.has("c")) == (False, True)


def test_a_read_rule_hides_a_file_from_searches(project):
    project.write(".env", "TOKEN=hunter2")
    project.write("app.py", "TOKEN = None")
    project.configure(permissions={"deny": ["Read(.env)"]})

    turn = project.turn(call("grep_search", pattern="TOKEN"), say("Done."), mode="auto")

    assert turn.outputs == ["app.py:1:TOKEN = None"]


@pytest.mark.parametrize(
    "line",
    [
        "npm test",
        "npm  test -- 'a b'",
        "npm test 2>&1 | tail -n 5",
        "cd src && npm test >/dev/null",
    ],
)
def test_an_allow_rule_covers(decide, line):
    assert decide(line, allow="Bash(npm test:*)") == "allow"


@pytest.mark.parametrize(
    "line",
    [
        *(f"npm test{joint}touch x" for joint in ("; ", " && ", " || ", " | ", "\n", " & ")),
        *("npm test $(touch x)", "npm test `touch x`", 'npm test "${a:-`touch x`}"'),
        *("npm test <(touch x)", "npm test > x", "npm test <<E\n`touch x`\nE", "npm test '"),
        *("npm testing", "PATH=. npm test", "export PATH=.; npm test", "./npm test"),
        *("npm() { touch x; }; npm test", "npm test\\\nx"),
    ],
)
def test_an_allow_rule_does_not_cover(decide, line):
    assert decide(line, allow="Bash(npm test:*)") == "ask"


@pytest.mark.parametrize(
    "line",
    [
        *("git push", "true && git push -f", "echo $(git push)", "'git' \"pu\"sh", "g\\it push"),
        *("/usr/bin/git push", "env -u A B=1 git push", "A=1 git push", "git >log push"),
        *("sh -c 'git push'", "sudo bash -lc 'eval git push'", "xargs -n 1 git push"),
        "for a in b; do git push; done",
        "git -C . --no-pager push",
    ],
)
def test_a_deny_rule_sees_through(decide, line):
    assert decide(line, "auto", deny="Bash(git push:*)", allow="Bash") == "deny"


@pytest.mark.parametrize(
    "line",
    [
        "$A push",
        "git push'",
        "gi\\\nt push",
        "echo x | sh",
        'sh -c "$A"',
        "env $A",
        "timeout 5 $A",
        "echo x | env bash",
        "bash -euo pipefail <<E\nx\nE",
        "gi? push",
    ],
)
def test_what_may_hide_a_denied_command_asks_even_in_auto(decide, line):
    assert decide(line, "auto") == "allow"
    assert decide(line, "auto", deny="Bash(git push:*)") in ("ask", "deny")


@pytest.mark.parametrize(
    "line",
    ["ls -la", "git status", "git log -5 | head", "grep -n x src/*.py", "find . -name '*.py'"],
)
def test_read_only_commands_never_ask(decide, line):
    assert decide(line, "plan") == "allow"


@pytest.mark.parametrize(
    "line",
    [
        *("find . -delete", "find . -exec true {} +", "sort -o x", "git branch new", "echo > x"),
        *("git diff --output=x", "git -c a=b log", "rg --pre=x y", "cat $A", "ls; touch x"),
    ],
)
def test_what_only_looks_read_only_is_refused_in_plan_mode(decide, line):
    assert decide(line, "plan") == "deny"


@pytest.mark.parametrize(
    "line",
    [
        "cat ../outside",
        "cat way-out/outside",
        "cd .. && ls",
        "cat ../o*",
        "cat ~+/../outside",
        "cat ../[^x]utside",
        "wc < ../outside",
        "cat new/../../outside",
        "cat new/../../o*",
    ],
)
def test_a_read_only_command_asks_outside_the_project(decide, line):
    assert decide(line) == "ask"


@pytest.mark.parametrize("rule", ["Read(.env)", "Read(./.env)", "Read(/.env)", "Read(**/.env*)"])
@pytest.mark.parametrize(
    "access",
    [
        *(Reads(".env"), Reads("src/../.env"), Reads("env-link"), Edits(".env")),
        *(
            "cat .env",
            "cat .e*",
            "cat ~+/.env",
            "cat .[^x]nv",
            "cat .[[:lower:]]nv",
            "cat {.env,a}",
            "cat $'.env'",
            "cd src; cat ../.env",
            "mkdir new && cd new && cat ../.env",
            "mkdir new && cd new && cat ../.e*",
            "mkdir new && cat new/../.e*",
            "mkdir new && cat new/../env-link",
            "wc < env-link",
            "tool --file=.env",
        ),
    ],
)
def test_a_read_rule_holds_on_every_road(decide, rule, access):
    assert decide(access, "auto", deny=rule) == "deny"


def test_path_rules_cover_what_they_name_and_no_more(decide, tmp_path):
    assert decide(Edits("src/deep/new.py"), allow="Edit(src/**)") == "allow"
    assert decide(Edits("srcs/new.py"), allow="Edit(src/**)") == "ask"
    assert decide(Edits("way-out/outside"), "edit", allow="Edit(way-*)") == "ask"
    assert decide(Reads("../outside"), allow="Read(../outside)") == "allow"
    assert decide(Reads("../outside"), allow=f"Read(/{tmp_path}/**)") == "allow"
    assert decide(Reads("src/app.py"), "auto", ask="Read(*.py)", allow="Read") == "ask"
    assert decide(Edits("src/app.py"), "plan", allow="Edit") == "deny"
    assert decide(Edits("src/HEAD"), "auto") == "ask"
    assert decide("grep -r x .", deny="Read(.env)") == "ask"


def test_a_project_that_is_the_home_folder_is_pointed_out(project):
    assert project.run(say("Hi."))[1].notices == ""
    project.root = project.user_home
    assert "is your home folder" in project.run(say("Hi."))[1].notices
