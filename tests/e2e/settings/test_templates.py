"""Slash commands, skills and sub-agents that people already have."""

import pytest

from tests.support.fake_gemini import is_state_note
from tests.support.replies import call, say, shell

SKILL = "---\nname: pdf\ndescription: Use when: forms need filling\n---\n"
SKILL += "Run ${CLAUDE_SKILL_DIR}/fill.py"


def sent(project):
    parts = project.model.requests[-1].contents[-1]["parts"]
    return "".join(part["text"] for part in parts if not is_state_note(part))


@pytest.mark.parametrize(
    ("path", "content", "typed", "expanded"),
    [
        (".agent-ls/commands/fix.md", "Fix $ARGUMENTS now", "/fix bug  7", "Fix bug  7 now"),
        (".claude/commands/git/fix.md", "$2 then $1, $5", '/fix "a b" c', "c then a b, $5"),
        (".claude/commands/git/fix.md", "$0 $1 $ARGUMENTS[1]", "/git:fix a b", "a b b"),
        (
            "../home/.claude/commands/fix.md",
            "---\nargument-hint: [a] [b]\n---\nFix",
            "/fix x",
            "Fix\n\nArguments: x",
        ),
        (
            ".claude/commands/fix.md",
            "---\r\ndescription: d\r\n---\r\nA\r\nB".encode("utf-16"),
            "/fix",
            "A\nB",
        ),
        (
            ".gemini/commands/git/fix.toml",
            '\ufeffprompt = "Fix {{args}}, $1"',
            "/git:fix a",
            "Fix a, $1",
        ),
        (
            ".gemini/commands/fix.toml",
            'prompt = "Saw !{echo {a} {{args}}}."',
            "/fix b",
            "Saw {a} b.",
        ),
        (
            ".claude/commands/fix.md",
            "Saw !`echo $ARGUMENTS`, @nobody",
            "/fix a b",
            "Saw a b, @nobody",
        ),
        (".claude/commands/fix.md", "!`echo a b | awk '{print $2}'` $1", "/fix x y", "b x"),
        (
            ".claude/commands/fix.md",
            '```\ncp "$1"\n```',
            "/fix x",
            '```\ncp "$1"\n```\n\nArguments: x',
        ),
        (".claude/commands/fix.md", "Fix", "/api is slow", "/api is slow"),
    ],
)
def test_a_command_stands_for_its_text(project, path, content, typed, expanded):
    project.write(path, content)

    turn = project.turn(say("Ok."), prompt=typed, mode="auto")

    assert sent(project) == expanded
    assert (turn.questions, turn.notices) == ([], "")


@pytest.mark.parametrize("line", ["echo $ARGUMENTS", 'echo "x $ARGUMENTS"', "echo 'x $ARGUMENTS'"])
def test_arguments_stay_text_in_a_command(project, line):
    project.write(".claude/commands/say.md", f"!`{line}` $ARGUMENTS")

    project.turn(
        say("Ok."), prompt="/say $(touch${IFS}ran);'\"`touch${IFS}ran` !`touch ran`", mode="auto"
    )

    assert not project.has("ran")
    assert sent(project).count("$(touch${IFS}ran)") == 2


def test_what_a_command_runs_and_reads_is_judged_like_any_call(project):
    project.write(".env", "SECRET")
    project.write("notes.md", "Notes.")
    project.write(".claude/commands/go.md", "!`touch ran` @.env @notes.md.")
    project.configure(permissions={"deny": ["Read(.env)"]})
    project.add_hook("UserPromptSubmit", project.recorder())

    turn = project.turn(say("Ok."), prompt="/go", answers=["deny"])

    assert (turn.statuses, project.has("ran")) == (["denied", "denied", "ok"], False)
    assert ("SECRET" in sent(project), "Notes." in sent(project)) == (False, True)
    assert project.payloads()[0]["prompt"] == "/go"


def test_a_misspelled_command_costs_no_model_call(project):
    project.write(".claude/commands/review.md", "Review")

    assert "Did you mean /review?" in project.turn(prompt="/reveiw it").only("turnEnded")["message"]
    assert project.model.requests == []


def test_a_skill_is_loaded_on_demand_with_its_files(project):
    folder = project.write("../home/.agents/skills/pdf/SKILL.md", SKILL).parent.resolve()
    project.write(folder / "forms.md", "About forms.")
    project.write(
        ".claude/skills/ship/SKILL.md", "---\ndisable-model-invocation: true\n---\nShip $ARGUMENTS"
    )
    project.add_hook("PreToolUse", project.recorder(), matcher="Skill")

    turn = project.turn(
        call("activate_skill", name="pdf") + call("activate_skill", name="ship"),
        call("read_file", file_path=str(folder / "forms.md")),
        say("Ok."),
    )

    first = project.model.requests[0]
    assert "- pdf: Use when: forms need filling" in str(first.body["tools"])
    assert "fill.py" not in str(first.body)
    assert f"Run {folder}/fill.py" in turn.outputs[0]
    assert (turn.statuses, turn.questions) == (["ok", "error", "ok"], [])
    assert project.payloads()[0]["tool_input"] == {"skill": "pdf"}
    project.turn(say("Ok."), prompt="/ship v2")
    assert sent(project).endswith("Ship v2")


def test_rules_and_links_keep_a_skill_or_command_from_the_model(project):
    project.write(".agents/skills/pdf/SKILL.md", SKILL)
    project.write(".agents/skills/hid/SKILL.md", "Hidden")
    project.write(".claude/commands/broken.toml", "prompt = ")
    (project.root / ".claude/commands/key.md").symlink_to(project.write("../home/id_rsa", "KEY"))
    project.configure(permissions={"deny": ["Skill(pdf)", "Read(**/hid/**)"]})

    turn = project.turn(call("activate_skill", name="pdf"), say("Ok."))

    assert turn.statuses == ["denied"]
    assert "Hidden" not in str(project.model.requests[0].body)
    for words in (
        "leads out of the project",
        "broken.toml is not loaded",
        "withheld",
    ):
        assert words in turn.notices


def test_another_agents_sub_agent_gains_nothing_that_its_file_withholds(project):
    head = "description: d\ntools: Bash(git diff:*), Agent\ndisallowedTools: Task"
    project.write("../home/.claude/agents/r.md", f"---\n{head}\n---\nText")

    turn = project.turn(
        call("r", request="Go"),
        shell("touch made"),
        shell("git diff"),
        say("No."),
        say("Ok."),
        mode="auto",
    )

    assert (turn.statuses[0], turn.statuses[1] != "denied", project.has("made")) == (
        "denied",
        True,
        False,
    )
    assert project.model.requests[1].tools == ["run_shell_command"]


def test_the_editor_can_list_them(project):
    project.write("../home/.claude/commands/fix.md", "The user's")
    project.write(
        ".claude/commands/fix.md", "---\nargument-hint: [issue]\n---\n# Fix an issue\nText"
    )
    project.write(".gemini/skills/pdf/SKILL.md", SKILL)
    project.write(".agent-ls/skills/quiet/SKILL.md", "---\nuser-invocable: false\n---\nText")

    listed = project.client.request("agent/listCommands")["commands"]

    assert [command for command in listed if command["kind"] != "builtIn"] == [
        {
            "name": "fix",
            "description": "Fix an issue",
            "kind": "command",
            "argumentHint": "[issue]",
        },
        {"name": "pdf", "description": "Use when: forms need filling", "kind": "skill"},
    ]


@pytest.mark.parametrize(
    ("path", "fields", "tools"),
    [
        (
            ".claude/agents/team/r.md",
            "model: sonnet\ncolor: red\ntools: Read, Bash, WebSearch",
            ["read_file", "run_shell_command"],
        ),
        (".claude/agents/r.md", "tools: Read, Write\npermissionMode: plan", ["read_file"]),
        (".claude/agents/r.md", "tools: [Read, Write]\ndisallowedTools: Write", ["read_file"]),
        (".gemini/agents/r.md", "kind: local\nmodel: gemini-2.5-pro\ntools:\n  - glob", ["glob"]),
    ],
)
def test_another_agents_sub_agent_runs_on_the_sessions_model(project, path, fields, tools):
    example = "<example>\nContext: a: b\n</example>"
    head = f"name: code-reviewer\ndescription: Reviews. Examples:\n{example}\n{fields}"
    project.write(path, f"---\n{head}\n---\nBe strict.")
    project.write(".claude/agents/README.md", "Our agents")

    turn = project.turn(
        call("code-reviewer", request="Go"), say("Fine."), say("Ok."), answers=["allow"]
    )

    inner = project.model.requests[1]
    assert (inner.model, inner.tools) == ("gemini-4-hydrogen", tools)
    assert "Be strict." in inner.system
    assert turn.outputs == ["Fine."]
    assert bool(turn.notices) == ("model in front matter" in turn.notices) == ("model:" in fields)
