"""A damaged settings file or template gives a result or a clear error."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_ls.settings.load import load_settings
from agent_ls.settings.other_agents.unapplied import as_lines, unapplied_in
from agent_ls.settings.paths import Paths
from agent_ls.settings.watch import Watch
from agent_ls.util import jsonc
from agent_ls.workbench.checking.checks import hook_files, problems_in
from agent_ls.workbench.checking.help import HookFileHelp
from tests.support.fuzz import damaged, spliced

ENTRY = {
    "type": "command",
    "name": "a",
    "command": "./a.sh",
    "args": [],
    "if": "Bash(a)",
    "timeout": 1,
    "cwd": ".",
    "env": {"A": "b"},
}
SETTINGS = {
    "model": "x/y",
    "providers": {"x": {"baseUrl": "http://127.0.0.1:9", "keyVariable": "K"}},
    "permissions": {
        "deny": ["Read(.env)"],
        "allow": ["Bash(ls:*)"],
        "additionalDirectories": ["../a"],
        "defaultMode": "plan",
    },
    "deniedMcpServers": [{"serverName": "b"}, {"serverCommand": ["a"]}, {"serverUrl": "http://a"}],
    "allowedMcpServers": [{"serverName": "a"}],
    "allowedHttpHookUrls": ["http://a/*"],
    "limits": {"steps": 1},
    "plugins": ["p"],
    "env": {"A": "b"},
    "enabledPlugins": {"p": True},
    "mcpServers": {"a": {"command": "a", "args": ["b"], "env": {"A": "b"}, "timeout": 5}},
    "hooks": {
        "SessionStart": [{"matcher": "startup", "hooks": [ENTRY]}],
        "PreToolUse": [{"matcher": "Bash", "hooks": [{"command": "sh a.sh"}]}],
    },
}
TOML = (
    '[[hooks.Stop]]\nmatcher = "a"\n[[hooks.Stop.hooks]]\ncommand = "a"\n[features]\nhooks = true\n'
)
TOML += '[mcp_servers.a]\nurl = "http://a"\nhttp_headers = {A = "b"}\nscopes = ["a"]\n'
TOML += '[agents.a]\nconfig_file = "config.toml"\n[[skills.config]]\npath = "a"\nenabled = false\n'
MARKDOWN = (
    "---\nname: a\ndescription: b\ntools: [Read, Bash(a:*)]\nallowed-tools: Bash(a) Read\n"
    "hooks: {Stop: [{hooks: [{command: a, once: true}]}]}\nskills: [a]\n---\nText $1"
)
MANIFEST = {
    "name": "p",
    "commands": {"a": {"source": "./a.md"}},
    "skills": ["./"],
    "agents": "./a",
    "mcpServers": SETTINGS["mcpServers"],
    "contextFileName": ["a.md"],
}
MANIFESTS = ["p/.claude-plugin/plugin.json", "home/.gemini/extensions/p/gemini-extension.json"]
FILES = st.one_of(
    st.tuples(
        st.sampled_from(
            [
                ".agent-ls/settings.json",
                ".claude/settings.json",
                ".gemini/settings.json",
                ".codex/hooks.json",
                ".mcp.json",
                "home/.claude.json",
            ]
        ),
        damaged(SETTINGS).map(json.dumps) | spliced(json.dumps(SETTINGS), [*'"{[]},:\\', "/*", ""]),
    ),
    st.tuples(st.sampled_from(MANIFESTS), damaged(MANIFEST).map(json.dumps)),
    st.tuples(st.just(".codex/config.toml"), spliced(TOML, [*"\"'[]=.\n", "", "1"])),
    st.tuples(
        st.sampled_from(
            [".claude/agents/a.md", ".agent-ls/agents/a.md", ".agents/skills/a/SKILL.md"]
        ),
        spliced(MARKDOWN, [*"\"'[]{}():\n*&!", "", "---"]),
    ),
)


@settings(max_examples=400)
@given(FILES, st.integers(0, 600))
def test_settings(tmp_path_factory, file, caret):
    root = tmp_path_factory.mktemp("fuzz")
    (root / file[0]).parent.mkdir(parents=True, exist_ok=True)
    (root / file[0]).write_text(file[1])
    if file[0].startswith("p/"):
        (root / ".agent-ls").mkdir()
        (root / ".agent-ls/settings.json").write_text('{"plugins": ["p"]}')
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(root / "home"))
        patch.setattr("agent_ls.util.system.SYSTEM_SETTINGS_ROOT", root / "etc")
        paths = Paths.of(root, {})

        loaded, files = load_settings(paths), hook_files(paths, Watch())
        merged = loaded.settings(is_trusted=True)
        unapplied = as_lines(unapplied_in(loaded, merged), root)
        said = [*merged.errors, *merged.warnings, *(line.text for line in unapplied)]
        for opened in files:
            HookFileHelp(opened).complete(min(caret, len(file[1])))
            HookFileHelp(opened).hover(min(caret, len(file[1])))

        assert all(problem["line"] >= 1 for problem in problems_in(files))
    assert all(isinstance(message, str) and "pydantic" not in message for message in said)
    if file[0].endswith(".json"):
        try:
            jsonc.parse(file[1])
        except jsonc.JsonError:
            assert any(file[0] in message for message in said)
