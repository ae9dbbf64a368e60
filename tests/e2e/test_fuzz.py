"""Whatever we parse gives a result or a clear error. Each input is a good one, damaged."""

import asyncio
import contextlib
import copy
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_ls.dialects.registry import DIALECTS
from agent_ls.frontends.markdown import to_markdown
from agent_ls.hooks.events import Unsupported
from agent_ls.hooks.hook import Exited, Hook
from agent_ls.models import http
from agent_ls.models.base import ModelError, Reply, Request
from agent_ls.models.catalog import Catalog
from agent_ls.models.gemini import model as gemini
from agent_ls.models.messages import user_message
from agent_ls.protocol.events import events_from_wire
from agent_ls.rules.access import Decision, Edits, Runs
from agent_ls.rules.policy import Policy
from agent_ls.rules.rule import parse_rule
from agent_ls.settings.load import load_settings
from agent_ls.settings.paths import Paths
from agent_ls.settings.templates import read_templates
from agent_ls.settings.watch import Watch
from agent_ls.store.recovery import closing_events
from agent_ls.store.replay import SessionError, join_deltas, replay
from agent_ls.workbench.checks import hook_files, problems_in
from agent_ls.workbench.help import Help
from agent_ls.workbench.samples import event_of, sample_context, sample_for
from tests.support import replies
from tests.support.fake_anthropic import FakeAnthropic
from tests.support.fake_gemini import FakeGemini
from tests.support.fake_openai import FakeOpenAI

ODD = [
    None,
    True,
    0,
    -1,
    1e300,
    "",
    "*",
    "(",
    "\0",
    "\ud800",
    "a/../b",
    [],
    {},
    [None],
    {"": []},
    [{}],
]


@st.composite
def damaged(draw, good):
    """With up to three of its values replaced or removed."""
    value = [copy.deepcopy(good)]
    for _ in range(draw(st.integers(1, 3))):
        places, holders = [], [value]
        for holder in holders:
            for key in holder if isinstance(holder, dict) else range(len(holder)):
                places.append((holder, key))
                holders += [holder[key]] if isinstance(holder[key], dict | list) else []
        holder, key = draw(st.sampled_from(places))
        if holder is not value and draw(st.integers(0, 4)) == 0:
            del holder[key]
        else:
            holder[key] = copy.deepcopy(draw(st.sampled_from(ODD)))
    return value[0]


def spliced(text, pieces):
    def splice(start, length, piece):
        return text[:start] + piece + text[start + length :]

    return st.builds(splice, st.integers(0, len(text)), st.integers(0, 8), st.sampled_from(pieces))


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
    "permissions": {"deny": ["Read(.env)"], "allow": ["Bash(ls:*)"]},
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
MARKDOWN = "---\nname: a\ndescription: b\ntools: [Read, Bash(a:*)]\nhooks: {}\n---\nText $1"
FILES = st.one_of(
    st.tuples(
        st.sampled_from(
            [
                ".agent-ls/settings.json",
                ".claude/settings.json",
                ".gemini/settings.json",
                ".codex/hooks.json",
                ".mcp.json",
            ]
        ),
        damaged(SETTINGS).map(json.dumps) | spliced(json.dumps(SETTINGS), [*'"{[]},:\\', "/*", ""]),
    ),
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
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(root / "home"))
        patch.setattr("agent_ls.system.SYSTEM_SETTINGS_ROOT", root / "etc")
        places = Paths.of(root, {})

        loaded, files = load_settings(places).settings(is_trusted=True), hook_files(places, Watch())
        said = [*loaded.errors, *loaded.warnings, *read_templates(places).warnings]
        for opened in files:
            Help(opened).complete(min(caret, len(file[1])))
            Help(opened).hover(min(caret, len(file[1])))

        assert all(problem["line"] >= 1 for problem in problems_in(files))
    assert all(isinstance(message, str) and "pydantic" not in message for message in said)


OUTPUT = {
    "decision": "deny",
    "reason": "No",
    "continue": True,
    "systemMessage": "Hi",
    "agentLs": {
        "choices": [{"label": "a", "decision": "allow"}],
        "diagnostics": [{"file": "a", "line": 1, "message": "b"}],
    },
    "hookSpecificOutput": {
        "additionalContext": "c",
        "updatedInput": {"command": "ls"},
        "tool_input": {"command": "ls"},
        "decision": {"behavior": "allow", "updatedInput": {"command": "ls"}},
        "updatedToolOutput": {"stdout": "a"},
        "llm_request": {"messages": [{"role": "user", "content": "a"}], "config": {"topK": 1}},
        "llm_response": {"candidates": [{"content": {"parts": ["a"]}}]},
        "toolConfig": {"mode": "ANY", "allowedFunctionNames": ["glob"]},
        "tailToolCallRequest": {"name": "glob", "args": {}},
    },
}
HOOKS = [
    Hook("", "", event, dialect, Path(), "user")
    for dialect in DIALECTS
    for event, kind in dialect.events.items()
    if kind.event_type is not Unsupported
]


@settings(max_examples=400)
@given(st.sampled_from(HOOKS), damaged(OUTPUT), st.sampled_from([0, 0, 1, 2]))
def test_hook_output(hook, output, code):
    context = sample_context(Path("/session"), Path("/project"), "model")
    event = event_of(sample_for(hook, context), hook.dialect, context)

    outcome = hook.dialect.outcome(hook, event, context, Exited(code, json.dumps(output), ""))

    if hook.is_guard and isinstance(output, dict) and output.get("decision") == "deny":
        assert outcome.refuses


_SHELL = st.lists(
    st.sampled_from(
        [
            *"$`'\"\\(){}[]<>|&;*~#=!\n ",
            "rm",
            " x",
            "sh -c ",
            "<<",
            "if ",
            "cd ",
            "\ud800",
            "Bash(",
            "Read(",
            "é",
        ]
    ),
    max_size=12,
).map("".join)


@settings(max_examples=400)
@given(_SHELL, _SHELL, st.sampled_from(["Bash", "Read", "Edit"]))
def test_shell_commands_and_rules(tmp_path_factory, line, pattern, tool):
    rules = [parse_rule("Bash(rm:*)"), parse_rule("Read(.env)")]
    with contextlib.suppress(ValueError):
        rules.append(parse_rule(f"{tool}({pattern})"))
    policy = Policy(tmp_path_factory.getbasetemp(), "ask", allow=rules, deny=rules)
    # Tools refuse what the system cannot take.
    line = line.replace("\ud800", "")

    assert policy.decide(Runs(f"rm x\n{line}")).decision is not Decision.ALLOW
    assert policy.decide(Edits(policy.root / "a")).decision is not Decision.ALLOW


@pytest.mark.parametrize("kind", [FakeGemini, FakeOpenAI, FakeAnthropic])
def test_stream_bodies(kind):

    request = Request("coder", "System", [user_message("Hi")])
    with kind() as server, asyncio.Runner() as runner:
        model = Catalog(Path(), server.env, {}).open(server.name)

        async def last_piece():
            await model.connect()
            return [piece async for piece in model.stream(request)][-1]

        good = replies.think("Hm") + replies.say("Hi") + replies.shell("ls")
        server.script(good)
        runner.run(last_piece())
        lines = server.stream(good).decode().splitlines()

        @given(damaged([json.loads(line[6:]) for line in lines if line.startswith("data: {")]))
        def check(chunks):
            events = (
                f"data: {json.dumps(c)}\n\n"
                for c in (chunks if isinstance(chunks, list) else [chunks])
            )
            server.script(replies.Reply(body="".join(events).encode()))
            with contextlib.suppress(ModelError):
                assert isinstance(runner.run(last_piece()), Reply)

        try:
            check()
        finally:  # They hold connections of this loop.
            runner.run(http.client().aclose())
            http.client.cache_clear()
            gemini._client.cache_clear()


def test_logs(project):
    write = replies.call("write_file", file_path="a", content="b")
    project.turn(
        replies.say("On ", "it.") + write, replies.say("Done."), answers=["allow"], mode="ask"
    )
    lines = (project.home / "sessions" / project.session_id / "log.jsonl").read_text().splitlines()

    @settings(max_examples=400)
    @given(damaged(list(map(json.loads, lines))), st.integers(0, 8))
    def check(records, lost):
        kept = records[: len(records) - lost] if isinstance(records, list) else []
        with contextlib.suppress(SessionError):
            stored = replay([json.dumps(record).encode() for record in kept], str(project.root))
            list(closing_events(stored))
            events = events_from_wire(join_deltas(stored.events))
            assert to_markdown("Title", ((event, False) for _, event in events))

    check()
