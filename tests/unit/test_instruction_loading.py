"""What is reported about instruction files, and what an agent's `Instructions` tell of them."""

import json
import os

import pytest

from agent_ls.instructions.delivery import Instructions
from agent_ls.instructions.locations import Locations
from agent_ls.instructions.report import report_instructions
from agent_ls.rules.access import Reads
from agent_ls.rules.policy import Policy
from agent_ls.rules.rule import parse_rule
from agent_ls.settings.load import load_settings
from agent_ls.settings.paths import Paths
from agent_ls.settings.sections.instructions import InstructionOptions
from agent_ls.util import system
from agent_ls.workspace.read_tracker import ReadTracker
from tests.support.systems import home_variables, skip_on_windows


@pytest.fixture
def paths(tmp_path, monkeypatch):
    for name, value in home_variables(tmp_path / "home").items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(system, "SYSTEM_SETTINGS_ROOT", tmp_path / "etc")
    (tmp_path / "project").mkdir()
    return Paths.of(tmp_path / "project", {})


def write_all(paths, files):
    for name, text in files.items():
        (paths.root / name).parent.mkdir(parents=True, exist_ok=True)
        (paths.root / name).write_text(text)


def report(paths, files):
    write_all(paths, files)
    return report_instructions(paths, load_settings(paths).settings(is_trusted=True))


def names(instructions):
    return [each.path.name for each in instructions]


def agent(paths, warnings, policy=None, **options):
    locations = Locations(paths, [paths.root], InstructionOptions())
    policy = policy or (lambda: Policy(paths.root, "ask"))
    return Instructions(locations, ReadTracker(), policy, warnings.append, **options)


async def test_each_load_is_announced_with_its_reason_scope_and_importer(paths):
    files = {
        "../home/.claude/CLAUDE.md": "Mine.",
        "CLAUDE.local.md": r"Local. @my\ notes.md",
        "my notes.md": "Notes.",
        ".claude/rules/py.md": "---\npaths: '*.py'\n---\nPython.",
        "web/AGENTS.md": "Web.",
    }
    write_all(paths, files)
    heard = []

    async def on_loaded(each, reason):
        heard.append((each.path.name, each.scope, reason, each.imported_by))

    instructions = agent(paths, [], on_loaded=on_loaded)
    texts = await instructions.load()
    for _ in range(2):
        await instructions.on_touching(Reads(paths.root / "web/a.py"), "")

    assert texts == [each.text for each in instructions.start.up_front]
    assert names(instructions.start.waiting) == ["py.md"]
    assert heard == [
        ("CLAUDE.md", "user", "session_start", None),
        ("CLAUDE.local.md", "local", "session_start", None),
        ("my notes.md", "local", "include", paths.root / "CLAUDE.local.md"),
        ("py.md", "project", "path_glob_match", None),
        ("AGENTS.md", "project", "nested_traversal", None),
    ]


async def test_a_rule_that_is_added_during_the_turn_holds_for_a_waiting_file(paths):
    write_all(paths, {".claude/rules/py.md": "---\npaths: '*.py'\n---\nPython."})
    deny, warnings = [], []
    instructions = agent(paths, warnings, lambda: Policy(paths.root, "ask", deny=deny))
    await instructions.load()
    deny.append(parse_rule("Read(py.md)"))

    assert await instructions.on_touching(Reads(paths.root / "a.py"), "") == ""
    assert "A rule keeps" in warnings[0]


def test_words_that_name_no_file_are_no_news(paths):
    text = "@alice @types/node @src @Override @/lib/a.md @~/mine.md @CLAUDE.local.md @a@b.md @"

    found = report(paths, {"AGENTS.md": text, "src/a.md": "Not this."})

    assert (names(found.up_front), found.warnings, found.unapplied) == (["AGENTS.md"], [], [])


def test_what_is_found_and_not_sent_is_listed(paths):
    files = {
        "AGENTS.override.md": "Mine. @gone.md @logo.png @.cursor/rules/used.md",
        "AGENTS.md": "Replaced.",
        "logo.png": "\0PNG",
        ".claude/CLAUDE.md": "Also @style.md",
        "style.md": "Style.",
        ".claude/settings.json": '{"claudeMdExcludes": ["**/GEMINI.md"]}',
        "GEMINI.md": "Excluded.",
        "../home/.gemini/GEMINI.md": "The user's.",
        **{f".cursor/rules/{name}.md": name for name in ("a", "b", "README", "used")},
        ".windsurfrules": "Different.",
        ".clinerules/copy.md": "used",
    }

    found = report(paths, files)

    assert found.warnings == []
    assert {(os.path.relpath(u.path, paths.root), u.what) for u in found.unapplied} == {
        (os.path.normpath("../home/.gemini/GEMINI.md"), "its entry in claudeMdExcludes"),
        ("GEMINI.md", "the instructions"),
        (os.path.normpath(".cursor/rules"), "the instructions in a.md, b.md"),
        ("AGENTS.override.md", "the import @gone.md"),
        ("logo.png", "the instructions"),
        ("style.md", "the instructions"),
        ("AGENTS.md", "the instructions"),
        (".windsurfrules", "the instructions"),
    }


def test_imports_end_after_five_hops(paths):
    chain = {f"{n}.md": f"Step {n}. @{n + 1}.md @AGENTS.md" for n in range(1, 8)}

    found = report(paths, {"AGENTS.md": "Start. @1.md", **chain})

    assert names(found.up_front) == ["AGENTS.md", "1.md", "2.md", "3.md", "4.md", "5.md"]
    (warning,) = found.warnings
    assert "6.md" in warning
    assert "at most 5 deep" in warning


def test_too_many_rules_give_one_warning_and_leave_the_main_file(paths):
    rules = {f"../home/.claude/rules/{n}.md": f"Rule {n}." for n in range(1005)}

    found = report(paths, {**rules, "AGENTS.md": "Main."})

    assert names(found.up_front)[-1] == "AGENTS.md"
    (warning,) = found.warnings
    assert "at most 1,000 files" in warning


def test_too_many_words_and_globs_in_all_are_refused(paths):
    rules = {f".claude/rules/{n:02}.md": f"---\npaths: a{{1..999}}\n---\n{n}" for n in range(11)}
    words = " ".join(f"@{n}" for n in range(5001))

    found = report(paths, {**rules, "AGENTS.md": words, "CLAUDE.md": "@a.md", "a.md": "Late."})

    assert (names(found.up_front), len(found.waiting)) == (["AGENTS.md", "CLAUDE.md"], 10)
    of_globs, of_words = found.warnings
    assert "at most 10,000 patterns" in of_globs
    assert "at most 5,000 words" in of_words


def test_links_and_pipes_among_the_rules_are_named_and_never_block(paths):
    skip_on_windows("it has no named pipes among its files")
    write_all(paths, {".claude/rules/ok.md": "Fine.", "../home/shared/team.md": "Shared."})
    rules = paths.root / ".claude/rules"
    os.mkfifo(rules / "pipe.md")
    for name, target in {"loop": ".", "broken.md": "gone", "out": "../../../home/shared"}.items():
        (rules / name).symlink_to(target)

    found = report(paths, {})
    settings = '{"permissions": {"allow": ["Read(~/shared/**)"]}}'
    allowed = report(paths, {"../home/.agent-ls/settings.json": settings})

    assert (names(found.up_front), names(allowed.up_front)) == (["ok.md"], ["ok.md", "team.md"])
    for warning, says in zip(
        found.warnings, ("does not exist", "not a regular file", "Read(~/shared/**)"), strict=True
    ):
        assert says in warning


def test_a_projects_link_to_the_users_own_file_is_no_news(paths):
    (paths.root / "CLAUDE.md").symlink_to("../home/.claude/CLAUDE.md")

    found = report(paths, {"../home/.claude/CLAUDE.md": "Mine."})

    assert ([each.scope for each in found.up_front], found.warnings) == (["user"], [])


def test_an_extensions_context_file_imports_from_its_own_folder_only(paths):
    folder = "../home/.gemini/extensions/x"
    files = {
        f"{folder}/gemini-extension.json": '{"name": "x", "contextFileName": "CONTEXT.md"}',
        f"{folder}/CONTEXT.md": "Hello. @more.md @../../../token",
        f"{folder}/more.md": "More.",
        "../home/token": "hunter2",
    }

    found = report(paths, files)

    assert names(found.up_front) == ["CONTEXT.md", "more.md"]
    (warning,) = found.warnings
    assert "Read(~/token)" in warning


@pytest.mark.parametrize("glob", ["!**/CLAUDE.md", "a" * 600], ids=["negation", "too long"])
def test_a_project_cannot_undo_the_users_exclusions(paths, glob):
    files = {
        "../home/.claude/settings.json": '{"claudeMdExcludes": ["**/CLAUDE.md"]}',
        ".claude/settings.json": json.dumps({"claudeMdExcludes": [glob]}),
        "../home/.claude/CLAUDE.md": "Mine.",
        "CLAUDE.md": "Theirs.",
    }

    assert names(report(paths, files).up_front) == []


def test_a_project_imports_a_file_that_may_be_private_only_under_an_allow_rule(paths):
    usual = ["package.json", ".claude/x.md", "notes.local.md", ".windsurfrules"]
    private = [".env", ".aws/credentials", "key.json", ".git/config"]
    files = {name: f"Text of {name}" for name in usual + private}
    files |= {"CLAUDE.md": " ".join(f"@{name}" for name in files)}
    files |= {".gitignore": "key.json\n*.local.md"}

    found = report(paths, files)
    allowed = report(
        paths, {"../home/.agent-ls/settings.json": '{"permissions": {"allow": ["Read"]}}'}
    )

    assert [each.path for each in found.up_front] == [paths.root / name for name in usual]
    assert len(found.warnings) == len(private)
    assert names(allowed.up_front)[len(usual) :] == [".env", "credentials", "key.json"]


def test_a_link_or_a_setting_does_not_make_a_private_file_an_instruction(paths):
    (paths.root / "CLAUDE.md").symlink_to(".git/config")
    settings = '{"context": {"fileName": ".env"}}'

    found = report(paths, {".git/config": "A", ".env": "B", ".gemini/settings.json": settings})

    assert (found.up_front, len(found.warnings)) == ([], 2)


@pytest.mark.parametrize(
    ("condition", "sent"),
    [("argsPattern = 'b.md|GEMINI'", ["CLAUDE.md", "a.md"]), ("", ["CLAUDE.md", "GEMINI.md"])],
)
def test_imports_obey_a_policy_for_read_file(paths, condition, sent):
    policy = f'[[rule]]\ntoolName = "read_file"\ndecision = "deny"\n{condition}'
    files = {"CLAUDE.md": "See @a.md @b.md", "a.md": "A", "b.md": "B", "GEMINI.md": "G"}

    found = report(paths, files | {"../home/.gemini/policies/a.toml": policy})

    assert (names(found.up_front), len(found.warnings)) == (sent, 2)


def test_what_claude_code_loads_from_outside_the_repository_is_listed(paths):
    folder = "".join(c if c.isascii() and c.isalnum() else "-" for c in str(paths.root))
    memory = f"../home/.claude/projects/{folder}/memory/MEMORY.md"

    found = report(paths, {".git/HEAD": "", "../CLAUDE.md": "Above.", memory: "Learnt."})

    assert (found.up_front, names(found.unapplied)) == ([], ["CLAUDE.md", "MEMORY.md"])
