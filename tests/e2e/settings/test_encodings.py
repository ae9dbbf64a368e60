"""Text is UTF-8 or what its byte-order mark says. An invalid byte costs only itself."""

import codecs
import json

import pytest

from tests.support.project import CLAUDE
from tests.support.replies import call, say, shell

READ = call("read_file", file_path="gehälter.csv")
DENY = '{\n// caf~\n"permissions": {"deny": ["Read(gehälter.csv)"]}}'
AGENT = "---\ndescription: Prüft caf~\n---\nHi"
WARNING = "line 2 is not valid UTF-8"


def mixed(text):
    """Returns UTF-8 in which each ~ is a Latin-1 é."""
    return text.encode().replace(b"~", b"\xe9")


def store_trust(project, snapshot):
    assert project.cli("trust", "--yes").returncode == 0
    (path,) = (project.home / "trust").iterdir()
    review = {"isTrusted": True, "snapshot": snapshot}
    path.write_text(json.dumps({"version": 1, "project": str(project.root), "review": review}))


@pytest.mark.parametrize(
    ("name", "mark"),
    [(".agent-ls/settings.json", b""), (".agent-ls/settings.json", codecs.BOM_UTF8), (CLAUDE, b"")],
)
def test_a_rule_holds_beside_a_latin_1_byte_and_the_user_is_warned(project, name, mark):
    project.write("gehälter.csv", "secret")
    path = project.write(name, mark + mixed(DENY)).resolve()

    done, turn = project.run(READ, say("Ok."))

    assert (done.returncode, turn.statuses) == (0, ["denied"])
    assert f"{path}: {WARNING}" in turn.notices
    assert "save the text as UTF-8" in turn.notices


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("../home/.codex/config.toml", "\n# caf~\n"),
        (".mcp.json", "{\n// caf~\n}"),
        ("../home/.claude/plugins/installed_plugins.json", "{\n// caf~\n}"),
    ],
)
def test_a_latin_1_byte_in_another_agents_file_is_only_a_warning(project, name, text):
    project.amend(CLAUDE, enabledPlugins={"any@market": True})
    path = project.write(name, mixed(text)).resolve()

    done, turn = project.run(say("Ok."))

    assert (done.returncode, turn.notices.count(f"{path}: {WARNING}")) == (0, 1)


def test_instructions_agents_commands_and_skills_keep_their_umlauts(project):
    paths = [
        project.write("AGENTS.md", mixed("Grüße\naus dem caf~")),
        project.write(project.home / "agents/checker.md", mixed(AGENT)),
        project.write(".agent-ls/commands/go.md", mixed("Zähle\nim caf~")),
        project.write(".agent-ls/skills/s/SKILL.md", mixed("---\ndescription: Hört caf~\n---\nHi")),
    ]

    turn = project.turn(say("Ok."), prompt="/go")

    sent = json.dumps(project.model.requests[0].body, ensure_ascii=False)
    for text in ("Grüße\\naus dem café", "Prüft café", "Zähle\\nim café", "Hört café"):
        assert text in sent
    for path in paths:
        assert f"{path}: {WARNING}" in turn.notices


@pytest.mark.parametrize(
    ("piped", "prompt", "warning"),
    [
        (mixed("Grüße\ncaf~"), "Grüße\ncafé", f"stdin: {WARNING}"),
        ("Grüße!".encode("utf-16")[:-1], "Grüße\ufffd", "ends in the middle of a character"),
    ],
)
def test_invalid_bytes_on_stdin_are_only_a_warning(project, piped, prompt, warning):
    project.model.script(say("Ok."))

    done = project.cli("run", "-", stdin=piped)

    assert (done.returncode, warning in done.stderr) == (0, True)
    assert prompt in project.model.requests[0].text


def test_doctor_and_the_editor_point_at_the_byte(project):
    path = project.write(".agent-ls/settings.json", mixed(DENY))
    agent = project.write(project.home / "agents/checker.md", mixed(AGENT))
    instructions = project.write("AGENTS.md", b"Be brief.\nNo caf\xe9.\n")

    report = project.cli("doctor")
    document = project.open(path, mixed(DENY).decode(errors="replace"))
    published = project.client.wait_for(lambda m: m.get("params", {}).get("uri") == document["uri"])

    assert report.returncode == 0
    assert f".agent-ls/settings.json:2: {WARNING}" in report.stdout
    assert f"{agent}: {WARNING}" in report.stdout
    assert f"{instructions}: line 2 is not valid UTF-8" in report.stdout
    (diagnostic,) = published["params"]["diagnostics"]
    assert (diagnostic["severity"], diagnostic["range"]["start"]) == (
        2,
        {"line": 1, "character": 6},
    )


def test_an_invisible_character_that_was_pasted_in_is_named(project):
    project.configure(permissions={"deny": ["Bash(git\xa0push *)"]})
    project.write(".mcp.json", '{\n\xa0 "mcpServers": {}}')
    project.write(project.home / "agents/checker.md", "---\ndescription:\xa0A\ntools: glob\n---\n")

    done, turn = project.run(say("Ok."))

    assert (done.returncode, turn.notices.count("U+00A0 (no-break space)")) == (0, 3)


def test_a_truncated_utf_16_settings_file_is_called_that(project):
    project.write(project.files["user"], DENY.encode("utf-16")[:-1])

    done = project.cli("run", "Go.")

    assert done.returncode == 2
    assert "marked as UTF-16, but ends in the middle of a character in line 3" in done.stderr


@pytest.mark.parametrize("mark", [b"", codecs.BOM_UTF8])
def test_saving_a_rule_keeps_every_other_byte(project, mark):
    before = mark + mixed('{\n  // caf~\n  "permissions": {"allow": ["Read(gehälter.csv)"]}}')
    path = project.write(project.files["local"], before)

    project.turn(shell("touch a"), say("Ok."), answers=["allowAlways", "allowAlways"])

    added = b'\n      "Bash(touch a)",'
    assert path.read_bytes() == before.replace(b'"allow": [', b'"allow": [' + added)


def test_trust_that_0_1_0_stored_for_a_misread_file_covers_that_file_only(project):
    settings = '{\n// caf~\n"permissions": {"allow": ["Read(gehälter-\\u20ac.csv)"]}}'
    project.write(project.files["project"], mixed(settings))
    project.write(".agent-ls/agents/checker.md", mixed(AGENT))
    misread = {"permissions": {"allow": ["Read(gehÃ¤lter-€.csv)"]}}
    store_trust(
        project,
        {
            ".agent-ls/settings.json": json.dumps(misread, indent=2, ensure_ascii=False) + "\n",
            ".agent-ls/agents/checker.md": "description: PrÃ¼ft café\n",
        },
    )

    assert project.run(say("Ok."))[0].returncode == 0

    project.write(project.files["project"], mixed(settings.replace("ä", "ö")))
    assert project.run()[0].returncode == 3


def test_the_report_honours_trust_that_0_1_0_stored_for_a_misread_file(project):
    project.run(shell("touch made"), say("Ok."))
    settings = '{\n// caf~\n"permissions": {"allow": ["Bash(touch made)", "Read(ä)"]}}'
    project.write(project.files["project"], mixed(settings))
    misread = {"permissions": {"allow": ["Bash(touch made)", "Read(Ã¤)"]}}
    text = json.dumps(misread, indent=2, ensure_ascii=False) + "\n"
    store_trust(project, {".agent-ls/settings.json": text})

    (question,) = json.loads(project.cli("report", "--json").stdout)["questions"]

    assert question["advice"]["note"] == "The settings allow this now."


def test_a_latin_1_script_keeps_its_trust_and_no_other_script_shares_it(project):
    project.write("guard.sh", b"# caf\xe9\n")
    project.add_hook("PreToolUse", "sh guard.sh", scope="project")
    project.cli("trust", "--yes")
    (record,) = (project.home / "trust").iterdir()
    stored = json.loads(record.read_text())["review"]["snapshot"]["guard.sh"]

    assert (stored, project.run(say("Ok."))[0].returncode) == ("[latin-1]\n# café\n", 0)

    project.write("guard.sh", stored)
    assert project.run()[0].returncode == 3
