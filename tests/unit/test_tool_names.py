"""Repairing the name of a tool."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_ls.agent.tool_call.names import possible_tools

OFFERED = ["read_file", "replace", "glob", "run_shell_command", "code-reviewer", "lint_a", "lint_b"]


@pytest.mark.parametrize(
    ("name", "meanings"),
    [
        *((name, ["read_file"]) for name in ("read-file", "ReadFile", "READ_FILE", "readFile")),
        *((name, ["read_file"]) for name in ("readfile", "raed_file", "Read-Files", "rEaD_fIlE")),
        ("code_reviewer", ["code-reviewer"]),
        ("lint_a", ["lint_a"]),
        ("Lint-A", ["lint_a"]),
        ("lint_c", ["lint_a", "lint_b"]),
        ("read_f", []),
        ("", []),
        ("x" * 100_000, []),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_a_name_means(name, meanings):
    assert possible_tools(name, OFFERED, []) == meanings


@given(st.sets(st.text("abAB_-", min_size=1, max_size=4), min_size=1).map(sorted))
def test_a_withheld_tool_is_never_repaired_into_another(names):
    withheld, *offered = names
    for name in (withheld, f"functions.{withheld}:0", f" {withheld}<|channel|>commentary"):
        assert possible_tools(name, offered, [withheld]) == [withheld]


@pytest.mark.parametrize(
    "name",
    [
        "functions.read_file",
        "functions.read_file:12",
        "functions/read_file",
        "functions.ReadFiles",
        "read_file<|channel|>commentary",
        "read_file<|channel|>commentary json",
        "assistant<|channel|>commentary to=functions.read_file <|constrain|>json<|message|>",
        "<tool_call>\nread_file",
        "read_file</arg_value>",
        "<function=read_file>",
        "[TOOL_CALLS]read_file[ARGS]",
        "function<\uff5ctool\u2581sep\uff5c>read_file",
        "default_api:read_file",
        "<|tool_call>call:default_api.read_file()",
        ' "read_file"\n',
    ],
)
def test_template_text_around_a_name_is_dropped(name):
    assert possible_tools(name, OFFERED, []) == ["read_file"]


@pytest.mark.parametrize(
    "name",
    [
        "github.read_file",
        "read_file(start_line=3)",
        "read_file<arg_key>start_line</arg_key>",
        "read_file<tool_call>glob",
        "<replace>read_file",
        "do not read_file",
        "functions.",
    ],
)
def test_other_text_around_a_name_is_not(name):
    assert possible_tools(name, OFFERED, []) == []
