"""The sandbox's search for denied paths, the merging of its settings, and the macOS profile."""

import json
import os
import tempfile
from dataclasses import replace
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from agent_ls.dialects.files import SourceFile
from agent_ls.rules.rule import parse_rule
from agent_ls.settings.parsing import read_own
from agent_ls.settings.sections.sandbox import merge_sandbox
from agent_ls.settings.watch import Watch
from agent_ls.workspace.sandbox.backend import Layout
from agent_ls.workspace.sandbox.rule_matches import RuleMatches
from agent_ls.workspace.sandbox.seatbelt import profile

FOLDERS = st.lists(st.sampled_from(["a", "b c", "secrets"]), max_size=3)
FILES = st.builds(lambda f, name: Path(*f, name), FOLDERS, st.sampled_from([".env", "k.key", "x"]))
PATTERNS = (
    *(".env", "./.env", "*.key", "**/*.key", "secrets", "secrets/", "./secrets/**", "secrets/*"),
    *("a/*/x", "a/**/.env", "*/secrets/**", "b c/x", "?", "./a/secrets/k.key"),
)


@settings(max_examples=150)
@given(
    st.lists(st.sampled_from(PATTERNS), min_size=1, max_size=3),
    st.lists(st.sets(FILES, max_size=6), min_size=1, max_size=3),
)
def test_exactly_the_files_that_a_rule_denies_are_hidden_as_the_tree_changes(patterns, rounds):
    rules, matches = [parse_rule(f"Read({pattern})") for pattern in patterns], RuleMatches()
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(os.path.realpath(scratch))
        for toggled in rounds:
            for path in (root / name for name in toggled):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.unlink() if path.exists() else path.touch()

            hidden = matches.find(rules, [root])

            for path in filter(Path.is_file, root.rglob("*")):
                is_denied = any(rule.matches_path(path, root) for rule in rules)
                assert any(map(path.is_relative_to, hidden)) == is_denied, path


NAMES = st.lists(st.sampled_from(["one", "two"]), max_size=2)
SECTIONS = st.fixed_dictionaries(
    {},
    optional={
        "enabled": st.booleans(),
        "autoAllowBashIfSandboxed": st.booleans(),
        "allowUnsandboxedCommands": st.booleans(),
        "excludedCommands": NAMES,
        "filesystem": st.fixed_dictionaries(
            dict.fromkeys(("allowWrite", "denyRead", "denyWrite"), NAMES)
        ),
        "network": st.fixed_dictionaries(
            {"allowedDomains": NAMES, "deniedDomains": NAMES, "allowedPorts": st.just([80])}
        ),
    },
)


def layer(scope, section):
    path = Path(f"/no-such-folder/{scope}.json")
    return read_own(SourceFile(scope, path), Watch({path: json.dumps({"sandbox": section})}))


@settings(max_examples=200)
@given(SECTIONS, SECTIONS)
def test_a_project_only_tightens_unless_it_has_been_reviewed(users, projects):
    user, project = layer("user", users), layer("project", projects)
    alone = merge_sandbox([user], Path("/p"), {}, is_trusted=True)
    # A project with nothing to review counts as trusted.
    both = merge_sandbox([user, project], Path("/p"), {}, is_trusted=not project.powers)

    assert both.is_enabled >= alone.is_enabled
    assert both.allows_unsandboxed <= alone.allows_unsandboxed
    assert all(both.allows_unasked(m) <= alone.allows_unasked(m) for m in ("ask", "sandbox"))
    for loosening in ("excluded", "allow_write", "allowed_domains", "allowed_ports"):
        assert set(getattr(both, loosening)) <= set(getattr(alone, loosening))
    for tightening in ("deny_read", "deny_write", "denied_domains"):
        assert set(getattr(both, tightening)) >= set(getattr(alone, tightening))


def test_in_the_macos_profile_a_deeper_path_comes_later_and_a_name_stays_text():
    home, root = Path("/Users/me/.agent-ls"), Path('/Users/me/a "b" \\')
    layout = Layout(root, Path("/private/tmp/t"), [root, home / "cache"], [root / ".git/config"])
    layout = replace(layout, hidden={home: "", root / ".env": ""})

    rules = list(profile(layout, [5432]))

    quoted = '"/Users/me/a \\"b\\" \\\\'
    in_order = [
        "(deny default)",
        '(deny network-outbound (remote ip "localhost:5432"))',
        f'(allow file-read-data file-write* (subpath {quoted}"))',
        '(deny file-read-data file-write* (subpath "/Users/me/.agent-ls"))',
        '(allow file-read-data file-write* (subpath "/Users/me/.agent-ls/cache"))',
        f'(deny file-read-data file-write* (subpath {quoted}/.env"))',
        f'(deny file-write* (subpath {quoted}/.git/config"))',
        f'(deny file-write-unlink (literal {quoted}/.git"))',
    ]
    assert [rule for rule in rules if rule in in_order] == in_order
