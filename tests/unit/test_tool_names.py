"""Repairing the name of a tool."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_ls.agent.tool_call.names import repair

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
    assert repair(name, OFFERED, []) == meanings


@given(st.sets(st.text("abAB_-", min_size=1, max_size=4), min_size=1).map(sorted))
def test_a_withheld_tool_is_never_repaired_into_another(names):
    withheld, *offered = names
    assert repair(withheld, offered, [withheld]) == [withheld]
