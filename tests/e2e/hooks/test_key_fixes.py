"""Fixes that rename a key which is there already, and duplicate keys."""

import json

from tests.e2e.hooks.quick_fixes import marked, offered
from tests.e2e.hooks.test_hook_files import CLAUDE, OURS, diagnose, hooks
from tests.support.replies import say

TOML = ".codex/config.toml"
BOTH = """{
  "hooks": {
    "PreToolUse": [
      { "hooks": [{ "command": "echo one" }] } // Ours.
    ],
    "Stop": [],
    // From the security team.
    "PreTolUse": [
      { "hooks": [{ "command": "echo two" }] }
    ]
  }
}
"""
MERGED = """{
  "hooks": {
    "PreToolUse": [
      { "hooks": [{ "command": "echo one" }] }, // Ours.
      // From the security team.
      { "hooks": [{ "command": "echo two" }] }
    ],
    "Stop": []
  }
}
"""


def test_a_misspelled_or_repeated_event_is_merged_with_its_comments(project):
    for newline in ("\n", "\r\n"):
        both, merged = BOTH.replace("\n", newline), MERGED.replace("\n", newline)
        twice = both.replace("PreTolUse", "PreToolUse")

        assert offered(project, CLAUDE, both, "no event") == {'Merge into "PreToolUse"': merged}
        assert offered(project, CLAUDE, twice, "first on line 3") == {
            'Merge the "PreToolUse" keys': merged
        }


def test_no_fix_writes_a_key_twice_or_loses_a_value(project):
    for text, words, expected in (
        ('{"mdoe": "auto", "mode": "ask"}', "mdoe", ['{"mode": "ask"}']),
        ('{"mode": "auto", "mode": "ask"}', "Only the last", ['{"mode": "ask"}']),
        (hooks(timout=3, timeout=5), "timout", [hooks(timeout=5)]),
        (
            hooks("BeforeModel", "", toolText=False),
            "see",
            [hooks("BeforeModel", "", toolText=True)],
        ),
        (
            '{"permisions": {"deny": ["Read(a)"]}, "permissions": {"deny": ["Read(b)"]}}',
            "permisions",
            ['{"permissions": {"deny": ["Read(b)", "Read(a)"]}}'],
        ),
        ('{"limts": {"steps": 3}, "limits": {"steps": 5}}', "limts", []),
        ('{"hooks": {"Stop": [{"hooks": []}], "Stop": null}}', "Duplicate", []),
    ):
        assert list(offered(project, OURS, text, words).values()) == expected, text


def test_a_duplicate_key_is_a_warning_at_any_depth(project):
    text = hooks(env={"A": "1", "B": "2"}).replace('"B"', '"\\u0041"')
    _, (duplicate,) = diagnose(project, OURS, text)
    assert (marked(text, duplicate), duplicate["severity"]) == ('"\\u0041"', 2)
    assert diagnose(project, CLAUDE, '{"//": "One note.", "//": "Another."}')[1] == []

    project.write(project.files["user"], BOTH.replace("PreTolUse", "PreToolUse"))
    done = project.cli("hooks", "check", "--json")

    (problem,) = json.loads(done.stdout)["problems"]
    assert (done.returncode, problem["severity"], problem["line"]) == (0, "warning", 8)
    assert project.run(say("Hello."))[0].returncode == 0


def test_in_toml_every_header_is_renamed(project):
    def group(event):
        entry = f'[[hooks.{event}.hooks]] # Kept.\ncommand = "true"\n'
        return f'[[hooks.{event}]]\nmatcher = "Bash"\n{entry}{entry}'

    right, wrong = group("PreToolUse"), group("PreTolUse")
    inline = '[hooks]\nPreToolUse = [{hooks = [{command = "true"}]}]\n'
    for text, words, expected in (
        (wrong * 2, "no event", [right * 2]),
        (wrong + right + wrong, "no event", [right * 3]),
        (inline.replace("Tool", "Tol"), "no event", [inline]),
        (inline + wrong, "no event", []),
        (f"{right}timout = 3\ntimeout = 5\n", "timout", [f"{right}timeout = 5\n"]),
    ):
        assert list(offered(project, TOML, text, words).values()) == expected, text
