"""Other agents' restrictions hold in a real turn, in auto mode, and without trust."""

import json
import subprocess

import pytest

from tests.support.replies import call, say, shell

NO_RM = 'prefix_rule(["touch", ["a", "b"]], decision="forbidden", justification="Use make.")\n'
POLICY = """\
[[rule]]
toolName = "read_file"
argsPattern = 'private'
decision = "deny"
priority = 10
denyMessage = "Not for models."
"""


def read(name):
    return call("read_file", file_path=name)


def claude(project, **permissions):
    project.write(".claude/settings.json", json.dumps({"permissions": permissions}))


def auto(project, *calls, **options):
    return project.turn(*calls, say("Done."), mode="auto", **options)


def test_claude_codes_patterns_hold_in_subfolders_for_tools_searches_and_commands(project):
    claude(project, deny=["Read(./.env)", "Read(secrets/**)"])
    for name in ("pkg/.env", "pkg/secrets/k.txt"):
        project.write(name, "key=SECRET")
    project.write("pkg/open.txt", "key=open")

    turn = auto(
        project,
        read("pkg/.env"),
        shell("cat pkg/secrets/k.txt"),
        shell("grep -r key pkg"),
        call("grep_search", pattern="key"),
    )

    assert turn.statuses == ["denied", "denied", "denied", "ok"]
    assert (
        turn.outputs[3]
        == "pkg/open.txt:1:key=open\n[Left out: any files that the user's rules hide.]"
    )
    assert "2 rules" in turn.notices


def test_a_commands_change_in_a_subfolder_is_judged_although_git_ignores_it(project):
    claude(project, deny=["Edit(generated/**)"])
    project.write(".gitignore", "pkg/\n")
    project.write("pkg/generated/a.txt", "old")
    project.write("new.txt", "new")

    turn = auto(project, shell("cp new.txt pkg/generated/a.txt"), answers=["putBack"])

    assert "Edit(generated/**)" in json.dumps(turn.questions)
    assert project.read("pkg/generated/a.txt") == "old"


def test_a_deny_of_every_tool_holds_and_leaves_the_instructions(project):
    claude(project, deny=["*"])
    project.write("AGENTS.md", "Be brief.")

    turn = auto(project, read("AGENTS.md"), shell("touch a"), call("write_todos", todos=[]))

    assert turn.statuses == ["denied"] * 3
    assert turn.outputs[0].startswith("The rule * in ")
    assert turn.outputs[0].endswith("settings.json denies this.")
    assert "withheld" not in turn.notices


def test_a_search_that_a_wildcard_asks_about_has_its_results_after_a_yes(project):
    project.configure(permissions={"ask": ["*"]})
    project.write("a.txt", "key")

    turn = auto(project, call("grep_search", pattern="key"), answers=["allow"])

    assert (len(turn.questions), turn.outputs) == (1, ["a.txt:1:key"])


def test_the_limits_to_the_working_folders_hold(project):
    claude(
        project,
        blockReadsOutsideWorkingDirectories=True,
        blockWritesOutsideWorkingDirectories=True,
    )
    project.write("../outside.txt", "SECRET")

    turn = auto(
        project,
        read("../outside.txt"),
        shell("cat ../outside.txt"),
        call("write_file", file_path="../new.txt", content=""),
        shell("echo x > inside.txt"),
    )

    assert turn.statuses == ["denied", "denied", "denied", "ok"]
    assert "blockReadsOutsideWorkingDirectories in " in turn.outputs[0]
    assert not project.has("../new.txt")


def test_a_denial_names_its_file_and_gives_its_reason(project):
    rules = project.write(".codex/rules/team.rules", NO_RM)
    policy = project.write("../home/.gemini/policies/mine.toml", POLICY)
    project.write("private.txt", "SECRET")

    turn = auto(project, shell("echo x && touch b"), read("private.txt"), shell("touch c"))

    assert turn.statuses == ["denied", "denied", "ok"]
    assert not turn.questions
    assert f"prefix_rule(touch a|b) in {rules.resolve()} denies this. Use make." in turn.outputs[0]
    assert f"{policy.name} denies this. Not for models." in turn.outputs[1]


def test_a_new_rules_file_holds_in_an_open_chat_and_is_protected(project):
    assert auto(project, shell("touch a")).statuses == ["ok"]
    project.write(".codex/rules/team.rules", NO_RM)

    turn = auto(
        project, shell("touch b"), shell("echo > .codex/rules/team.rules"), answers=["deny"]
    )

    assert turn.statuses == ["denied", "denied"]
    assert "protected" in json.dumps(turn.questions)


def test_an_ignore_file_holds_for_reads_and_searches_and_lets_a_build_run(project):
    project.write(".cursorignore", "node_modules/\n*.key\n!public.key\n*.md\n")
    for name in ("a.key", "public.key", "node_modules/x/i.js"):
        project.write(name, "text")
    project.write("AGENTS.md", "Be brief.")

    turn = auto(
        project,
        read("a.key"),
        shell("cat a.key"),
        call("grep_search", pattern="text"),
        shell('cp -r node_modules/x out && cat "$(echo public.key)"'),
    )

    assert turn.statuses == ["denied", "denied", "ok", "ok"]
    assert '"*.key" in ' in turn.outputs[0] and ".cursorignore" in turn.outputs[0]
    assert turn.outputs[2] == "public.key:1:text\n[Left out: any files that the user's rules hide.]"
    assert not turn.questions and "withheld" not in turn.notices


@pytest.mark.parametrize("name", [".codex/rules/a.rules", ".gemini/policies/a.toml"])
def test_a_broken_file_is_named_and_stops_no_run(project, name):
    project.write(name, "[[rule\n")

    done, turn = project.run(say("Done."))

    assert done.returncode == 0
    assert "all of its restrictions" in turn.notices
    assert project.cli("hooks", "check").returncode == 0


def test_a_subfolders_set_up_is_named_once_when_a_tool_enters_and_in_doctor(project):
    for name in (".cursorignore", ".claude/settings.json", ".claude/skills/a/SKILL.md", "a.txt"):
        project.write(f"pkg/{name}", "{}")
    for arguments in (["init", "-q"], ["add", "pkg"]):
        subprocess.run(["git", *arguments], cwd=project.root, check=True)

    first, second = (auto(project, read("pkg/a.txt"), read("pkg/a.txt")) for _ in range(2))
    doctor = project.cli("doctor").stdout

    assert first.notices.count(".claude/settings.json, .cursorignore, .claude/skills") == 1
    assert ".cursorignore" not in second.notices
    assert "pkg: .claude/settings.json, .cursorignore." in doctor
    assert "pkg: .claude/skills." in doctor


def test_a_failed_edit_does_not_quote_a_file_that_a_policy_keeps_from_read_file(project):
    project.write(".gemini/policies/a.toml", POLICY)
    project.write("private.txt", "key=SECRET")

    edit = call("replace", file_path="private.txt", old_string="key=SECRE?", new_string="")

    assert auto(project, edit).statuses == ["denied"]
