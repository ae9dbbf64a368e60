"""Inputs on which work that grows faster than its input would take from minutes to for ever."""

import json

import pytest

from agent_ls.agent.model_call.written_calls import has_written_call
from agent_ls.dialects.matchers import by_regex
from agent_ls.rules.access import Decision, Runs
from agent_ls.rules.policy import Policy
from agent_ls.rules.rule import parse_rule
from agent_ls.rules.shell.command_line import parse
from agent_ls.rules.shell.syntax import syntax_tree
from agent_ls.settings.definitions import front_matter
from agent_ls.util import jsonc


@pytest.mark.parametrize(
    ("line", "decision"),
    [
        ("ls " + ")" * 110_000, Decision.ASK),
        ("rm a\nls " + ")" * 110_000, Decision.DENY),
        ("ls|" * 10_000, Decision.ASK),
        ("cat " + "[[=" * 2000 + "]", Decision.ASK),
        ("cat " + "*a" * 20 + "*b", Decision.ASK),
        ("echo " + "{" * 10_000, Decision.ALLOW),
        ("git log '-" + "L" * 110_000 + "\n'; rm a", Decision.DENY),
        ("make " + "".join(f"-C {n} " for n in range(3000)), Decision.ASK),
    ],
    ids=["errors", "errors later", "pipes", "classes", "stars", "braces", "option", "folders"],
)
def test_a_command_line_is_judged_or_asks(tmp_path, line, decision):
    (tmp_path / ("a" * 100)).touch()
    policy = Policy(tmp_path, "auto", deny=[parse_rule("Read(.env)"), parse_rule("Bash(rm *)")])

    assert policy.decide(Runs(line)).decision is decision


def test_a_long_chain_of_commands_is_parsed():
    line = parse("a && " * 5000 + "b | c > log d")

    assert [[word.text for word in command] for command in line.fed] == [["c", "d"]]
    assert len(line.commands) == 5002


def test_a_rule_with_a_long_gap_is_refused():
    with pytest.raises(ValueError, match="write it as"):
        parse_rule("Read" + " " * 500_000 + "x")


def test_a_matcher_with_nested_repeats_ends():
    assert not by_regex(r"^(\w+_?)+x$", "mcp__" + "a" * 59)
    assert by_regex(r"^(\w+_?)+x$", "mcp__a__x")
    assert by_regex(r"^(?!mcp)(\w)+$", "Bash")


def test_a_key_that_is_repeated_very_often_is_merged():
    text = "{" + ",".join(f'"a": {json.dumps({n: 1})}' for n in range(30_000)) + "}"

    assert len(jsonc.parse(text)["a"]) == 30_000


@pytest.mark.parametrize(
    ("text", "problem"),
    [("a: 1\n" * 200_000, "over 100,000"), ("[" * 50_000, "nested more")],
    ids=["long", "deep"],
)
def test_costly_front_matter_is_refused(text, problem):
    with pytest.raises(ValueError, match=problem):
        front_matter.parse(text)


def test_a_model_that_repeats_a_tag_has_written_no_call():
    assert not has_written_call("[TOOL_CALLS]" * 20_000, ["glob"])


def test_a_large_table_in_a_here_document_is_no_long_pipeline():
    rows = "| a | b | c | d | e |\n" * 600

    assert not syntax_tree(f"cat > t.md <<'EOF'\n{rows}EOF").has_error
