"""Diagnostics, fixes, completion and hover in hook files, over LSP."""

import json

import pytest

from tests.support.project import eventually

OURS, CLAUDE, GEMINI = ".agent-ls/settings.json", ".claude/settings.json", ".gemini/settings.json"


def hooks(event="PreToolUse", matcher="Bash", **entry):
    group = {"matcher": matcher, "hooks": [{"type": "command", "command": "true", **entry}]}
    return json.dumps({"hooks": {event: [group]}}, indent=2, ensure_ascii=False)


def offset(text, position):
    lines = text.splitlines(keepends=True)
    start = "".join(lines[position["line"] :]).encode("utf-16-le")[: position["character"] * 2]
    return len("".join(lines[: position["line"]])) + len(start.decode("utf-16-le"))


def span(text, where):
    return offset(text, where["start"]), offset(text, where["end"])


def edited(text, edit):
    start, end = span(text, edit["range"])
    return text[:start] + edit["newText"] + text[end:]


def diagnose(project, name, text):
    project.client.received.clear()
    document = project.open(name, text)
    published = project.client.wait_for(lambda m: m.get("params", {}).get("uri") == document["uri"])
    return document, published["params"]["diagnostics"]


def fixes(project, document, diagnostic):
    params = {
        "textDocument": document,
        "range": diagnostic["range"],
        "context": {"diagnostics": []},
    }
    return project.client.request("textDocument/codeAction", params)


def at_caret(project, method, name, marked):
    before, _, after = marked.partition("^")
    position = {"line": before.count("\n"), "character": len(before.rpartition("\n")[2])}
    params = {"textDocument": project.open(name, before + after), "position": position}
    return project.client.request(f"textDocument/{method}", params)


CODEX_TOML = "[[hooks.PreToolUse]]\nmatcher = \"Bash\"\n[[hooks.PreToolUse]]\nmatcher = 'bash'\n"
CODEX_TOML = (
    CODEX_TOML.replace("\n[[", "\nhooks = []\n[[")
    + '[[hooks.PreToolUse.hooks]]\ncommand = "true"\n'
)
# The file, its text, what is marked, the severity, and what the fix puts there.
FAULTS = [
    (OURS, hooks("PreTolUse"), '"PreTolUse"', 1, '"PreToolUse"'),
    (CLAUDE, hooks("BeforeTool"), '"BeforeTool"', 1, '"PreToolUse"'),
    (OURS, hooks(timout=3), '"timout"', 2, '"timeout"'),
    (CLAUDE, hooks().replace("matcher", "matchers"), '"matchers"', 2, '"matcher"'),
    (CLAUDE, hooks(matcher="Edit|Wirte"), "Wirte", 2, "Write"),
    (CLAUDE, hooks(matcher="run_shell_command"), "run_shell_command", 2, "Bash"),
    (GEMINI, hooks("BeforeTool", "Bash"), "Bash", 2, "run_shell_command"),
    (CLAUDE, hooks(matcher="Bash(git *)"), "Bash(git *)", 2, "Bash"),
    (CLAUDE, hooks(matcher="mcp__docs"), "mcp__docs", 2, "mcp__docs__.*"),
    (OURS, hooks(matcher="*Edit"), '"*Edit"', 1, '".*Edit"'),
    (OURS, hooks(matcher="Zzz"), "Zzz", 2, None),
    (OURS, hooks(onFailure="blok"), '"blok"', 1, '"block"'),
    (OURS, hooks(timeout="5"), '"5"', 1, None),
    (OURS, '{"hooks": {"Stop": [{"command": "true"}]}}', '{"command": "true"}', 1, None),
    (CLAUDE, '{"Stop": []}', '"Stop"', 1, None),
    (OURS, hooks(timeout=5000), "5000", 2, "5"),
    (GEMINI, hooks("BeforeTool", ".*", timeout=30), "30", 2, "30000"),
    (OURS, hooks(command="python3 gaurd.py -v"), "gaurd.py", 1, "guard.py"),
    (OURS, hooks(command="cat | no-such-program"), "no-such-program", 1, None),
    (OURS, hooks(command="timeout 5 python3 gone.py . --type test"), "gone.py", 1, None),
    (OURS, hooks(command="bash -c 'python3 gone.py' || true"), "gone.py", 1, None),
    (OURS, hooks(command="echo 'open"), '"echo \'open"', 1, None),
    (OURS, hooks("SessionStart", "Startup"), "Startup", 2, "startup"),
    (OURS, hooks(matcher="Write", **{"if": "Bash(rm *)"}), '"Bash(rm *)"', 2, None),
    (OURS, hooks(command="./odd.sh"), "./odd.sh", 1, None),
    (
        CLAUDE,
        hooks(command="python3 $CLAUDE_PROJECT_DIR/guard.py"),
        "$CLAUDE_PROJECT_DIR",
        4,
        '\\"$CLAUDE_PROJECT_DIR\\"',
    ),
    (OURS, '{"permissions": {"deny": ["Read(a)", "bash(rm *)"]}}', "bash", 1, "Bash"),
    (OURS, '{"mode": "ask"\n  "model": 1}', '"', 1, None),
    (OURS, '\ufeff{"hooks": {\r\n/* 🙂🙂 */ "Stpo": []}}', '"Stpo"', 1, '"Stop"'),
    (OURS, '\ufeff{/* 🙂 */ "mdoe": "ask"}', '"mdoe"', 2, '"mode"'),
    (".codex/config.toml", CODEX_TOML, "bash", 2, "Bash"),
]


def test_each_fault_is_marked_exactly_and_its_fix_mends_it(project):
    project.write("guard.py", "")
    project.write("odd.sh", "#!/usr/bin/env no-such-shell\n")
    for name, text, marked, severity, mended in FAULTS:
        document, diagnostics = diagnose(project, name, text)
        assert len(diagnostics) == 1, (text, diagnostics)
        start, end = span(text, diagnostics[0]["range"])
        assert (text[start:end], diagnostics[0]["severity"]) == (marked, severity), diagnostics

        actions = [each for each in fixes(project, document, diagnostics[0]) if "edit" in each]
        after = [edited(text, action["edit"]["changes"][document["uri"]][0]) for action in actions]
        assert after == ([text[:start] + mended + text[end:]] if mended else []), diagnostics
        assert [diagnose(project, name, text)[1] for text in after] == [[]] * len(after)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (CLAUDE, hooks(matcher="Edit|MultiEdit|NotebookEdit|write_file|Write", timeout=600)),
        (
            CLAUDE,
            hooks(matcher="mcp__.*__write.*", command='uv run --with x "$CLAUDE_PROJECT_DIR"/g.py'),
        ),
        (CLAUDE, hooks(matcher="WebSearch", command="command -v nope >/dev/null && nope || true")),
        (CLAUDE, hooks(command="python3 g.py || python3 ~/g.py || true")),
        (GEMINI, hooks("BeforeTool", "write_file|edit_file|create_file")),
        (
            CLAUDE,
            '{"theme": "dark", "permissions": {"allow": ["WebSearch"], "defaultMode": "plan"}}',
        ),
        (
            GEMINI,
            hooks("BeforeTool", "write_.*", command="sh $GEMINI_PROJECT_DIR/g.py", timeout=5000),
        ),
        (OURS, hooks("Stop", "", command="f=$HOME/x; python3 -c 'import a.py' \"$f\"; exit 0")),
    ],
)
def test_a_correct_file_gets_no_error_or_warning(project, name, text):
    project.write("g.py", "")
    project.env["PATH"] += f":{project.write('bin/uv', '#!/bin/sh').parent}"

    assert diagnose(project, name, text)[1] == []


@pytest.mark.quick
def test_a_model_hook_is_offered_tool_text(project):
    text = hooks("BeforeModel", "")
    document, (hint,) = diagnose(project, OURS, text)

    (fix,) = fixes(project, document, hint)

    mended = json.loads(edited(text, fix["edit"]["changes"][document["uri"]][0]))
    assert (hint["severity"], mended["hooks"]["BeforeModel"][0]["hooks"][0]["toolText"]) == (
        4,
        True,
    )


def test_a_script_is_mended_but_never_run(project):
    script = project.write("guard.sh", "#!/bin/sh\r\ntouch ran\r\n")
    script.chmod(0o644)
    document, diagnostics = diagnose(project, OURS, hooks(command="./guard.sh"))
    assert ["executable" in diagnostics[0]["message"], "CRLF" in diagnostics[1]["message"]] == [
        True,
        True,
    ]

    project.client.request(
        "workspace/executeCommand", fixes(project, document, diagnostics[0])[0]["command"]
    )

    eventually(
        lambda: project.client.params_of("textDocument/publishDiagnostics")[-1]["diagnostics"] == []
    )
    assert (project.read("guard.sh"), project.has("ran")) == ("#!/bin/sh\ntouch ran\n", False)


def test_a_plugins_file_is_checked_where_it_is_written(project):
    project.write("plug/.claude-plugin/plugin.json", "{}")

    _, (missing,) = diagnose(
        project, "plug/hooks/hooks.json", hooks(command='"${CLAUDE_PLUGIN_ROOT}/a.sh"')
    )

    assert f"{project.root}/plug/a.sh" in missing["message"]
    project.write(".claude-plugin/plugin.json", "{}")
    project.write("hooks/hooks.json", hooks("PreTolUse"))
    assert project.cli("hooks", "check").returncode == 1


def test_hooks_check_is_the_same_for_ci(project):
    project.write(OURS, hooks(timeout=5000).replace("\n", "\r\n").encode("utf-16"))
    untrusted = project.cli("hooks", "check")
    assert (untrusted.returncode, untrusted.stdout.startswith(f"{OURS}:10:24: warning:")) == (
        0,
        True,
    )

    entry = f'[[projects."{project.root}".hooks]]\n'
    project.write(
        "../home/.code/config.toml",
        f'{entry}event = "stop"\nrun = "true"\n{entry}event = "stpo"\nrun = "true"',
    )
    done = project.cli("hooks", "check", "--json")

    errors = [
        (p["line"], p["column"])
        for p in json.loads(done.stdout)["problems"]
        if p["severity"] == "error"
    ]
    assert (done.returncode, errors) == (1, [(5, 9)])


def test_completion_knows_the_files_dialect(project):
    def labels(name, marked):
        return {item["label"]: item for item in at_caret(project, "completion", name, marked) or ()}

    events = labels(GEMINI, '{"hooks": {"Bef^"}}')
    assert ("BeforeTool" in events, "PreToolUse" in events) == (True, False)
    assert (
        edited('{"hooks": {"Bef"}}', events["BeforeTool"]["textEdit"])
        == '{"hooks": {"BeforeTool": }}'
    )
    assert {"PreToolUse", "BeforeModel", "stop"} < labels(OURS, '{"hooks": {^').keys()
    tools = labels(CLAUDE, '{"hooks": {"PreToolUse": [{"matcher": "Edit|Wr^"')
    assert (tools["Write"]["textEdit"]["newText"], "write_file" in tools) == ("Write", False)
    options = labels(OURS, '{"hooks": {"Stop": [{"hooks": [{"command": "x", ^}]}]}}')
    assert ("onFailure" in options, "command" in options) == (True, False)
    assert "async" not in labels(GEMINI, '{"hooks": {"AfterAgent": [{"hooks": [{^}]}]}}')
    assert [*labels(OURS, '{"mode": ^}')] == ['"plan"', '"ask"', '"edit"', '"sandbox"', '"auto"']
    assert "allowedDomains" in labels(OURS, '{"sandbox": {"network": {^}}}')
    assert [*labels(OURS, '{"secrets": {"mask": ^}}')] == ["true", "false"]
    assert "apply_patch" in labels(".codex/config.toml", '[[hooks.PreToolUse]]\nmatcher = "^"')
    assert labels("package.json", "{^}") == {}


def test_hover_and_definition(project):
    def hover(name, marked):
        return at_caret(project, "hover", name, marked)["contents"]["value"]

    assert all(
        w in hover(CLAUDE, hooks("PreTool^Use")) for w in ('"tool_name": "Bash"', "updatedInput")
    )
    assert all(w in hover(OURS, hooks("Before^Tool")) for w in ("run_shell_command", "Gemini CLI"))
    assert '"old_string"' in hover(CLAUDE, hooks(matcher="Write|Ed^it"))
    assert "milliseconds" in hover(GEMINI, hooks("BeforeTool", **{"time^out": 5000}))
    script = project.write(".claude/hooks/a.py", "")
    command = 'python3 "$CLAUDE_PROJECT_DIR"/.claude/ho^oks/a.py'
    assert [
        at["uri"] for at in at_caret(project, "definition", CLAUDE, hooks(command=command))
    ] == [script.as_uri()]
