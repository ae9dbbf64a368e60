"""What the modes and rules decide about a command, a path or a host."""

import contextlib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_ls.rules.access import Decision, Edits, Fetches, Reads, Runs
from agent_ls.rules.policy import Policy
from agent_ls.rules.rule import parse_rule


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
    "line",
    [
        "npm test",
        "npm  test -- 'a b'",
        "npm test 2>&1 | tail -n 5",
        "cd src && npm test >/dev/null",
        "timeout 60 npm test",
        "for f in a b; do npm test $f; done",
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
        *("npm() { touch x; }; npm test", "npm test\\\nx", "npm test\n\\touch x"),
        *("cd .. && npm test", 'cd "$A" && npm test'),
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


def test_how_hosts_are_judged(monkeypatch):
    looked_up = []
    known = {"docs.example": ["93.184.215.14"], "intranet.example": ["10.0.0.1"]}
    monkeypatch.setattr(
        "agent_ls.rules.policy.addresses_of", lambda host: looked_up.append(host) or known[host]
    )

    def decide(host, mode, **rules):
        parsed = {
            kind: [parse_rule(f"WebFetch(domain:{domain})")] for kind, domain in rules.items()
        }
        return Policy(Path("/project"), mode, **parsed).decide(Fetches(host)).decision

    assert [decide("docs.example", mode) for mode in ("plan", "ask", "edit")] == [Decision.ASK] * 3
    assert decide("docs.example", "auto", deny="*.example") is Decision.DENY
    assert decide("docs.example", "ask", allow="Docs.Example") is Decision.ALLOW
    assert decide("docs.example.org", "ask", allow="docs.example") is Decision.ASK
    assert looked_up == []
    assert [decide(host, "auto") for host in known] == [Decision.ALLOW, Decision.ASK]


_SHELL = st.lists(
    st.sampled_from(
        [
            *"$`'\"\\(){}[]<>|&;*~#=!\n ",
            "rm",
            " x",
            "sh -c ",
            "<<",
            "if ",
            "cd ",
            "\ud800",
            "Bash(",
            "Read(",
            "é",
        ]
    ),
    max_size=12,
).map("".join)


@settings(max_examples=400)
@given(_SHELL, _SHELL, st.sampled_from(["Bash", "Read", "Edit"]))
def test_shell_commands_and_rules(tmp_path_factory, line, pattern, tool):
    rules = [parse_rule("Bash(rm:*)"), parse_rule("Read(.env)")]
    with contextlib.suppress(ValueError):
        rules.append(parse_rule(f"{tool}({pattern})"))
    policy = Policy(tmp_path_factory.getbasetemp(), "ask", allow=rules, deny=rules)
    # Tools refuse what the system cannot take.
    line = line.replace("\ud800", "")

    assert policy.decide(Runs(f"rm x\n{line}")).decision is not Decision.ALLOW
    assert policy.decide(Edits(policy.root / "a")).decision is not Decision.ALLOW
