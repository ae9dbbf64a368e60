"""MCP entries, results and the arguments of prompts."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_ls.dialects.files import SourceFile
from agent_ls.rules.access import Calls
from agent_ls.rules.rule import parse_rule
from agent_ls.settings.mcp.files import read_mcp_file
from agent_ls.settings.watch import Watch
from agent_ls.tools.mcp.prompt import parse_arguments
from agent_ls.tools.mcp.result import output_of

SEEDED = settings(derandomize=True, max_examples=100, deadline=None, database=None)


def read(folder, content, **file):
    (folder / ".mcp.json").write_text(json.dumps(content))
    return read_mcp_file(SourceFile("user", folder / ".mcp.json", **file), "mcpServers", Watch())


@pytest.mark.parametrize("is_bare", [True, False])
def test_a_plugins_server_has_its_name_folders_and_options(tmp_path, is_bare):
    args = ["${CLAUDE_PLUGIN_ROOT}/a.js", "${OTHER}", "${user_config.api_key}"]
    entries = {"db": {"command": "node", "args": args}}
    content = entries | {"$schema": "x"} if is_bare else {"mcpServers": entries}

    layer = read(tmp_path, content, plugin="kit@shop", variables={"CLAUDE_PLUGIN_ROOT": "/kit"})

    (server,) = layer.servers
    started = server.expanded(tmp_path, {"OTHER": "b"}, {"api_key": "c"})
    assert (server.name, layer.findings) == ("plugin:kit:db", [])
    assert started.argv == ("node", "/kit/a.js", "b", "c")
    assert dict(started.env) == {"CLAUDE_PLUGIN_ROOT": "/kit"}
    assert [(each.id, each.is_password) for each in server.inputs] == [("api_key", True)]
    assert parse_rule("mcp__plugin_kit_db").matches_call(Calls(server.name, "query").name)


def test_keys_that_matter_and_are_not_used_are_named(tmp_path):
    entries = {
        "a": {"url": "https://a.test", "headersHelper": "./token", "tools": ["*"]},
        "b": {"command": "b", "sandboxEnabled": True, "disabled_tools": ["drop"]},
        "off": {"command": "b", "sandboxEnabled": True, "disabled": True},
        "odd": {"url": "https://a.test", "oauth": {"callbackPort": "any"}},
    }

    layer = read(tmp_path, {"mcpServers": entries})

    assert [(each.what, each.is_protection) for each in layer.unapplied] == [
        ("the setting headersHelper of the MCP server a", False),
        ("the setting sandboxEnabled of the MCP server b", True),
        ("the setting disabled_tools of the MCP server b", True),
    ]
    assert [server.name for server in layer.servers] == list(entries)
    assert "oauth.callbackPort" in layer.warnings[0]


@pytest.mark.parametrize(
    ("texts", "structured", "is_added"),
    [
        (['{\n  "a": 1, "b": 2}'], {"b": 2, "a": 1}, False),
        (["3"], {"result": 3}, False),
        (["3"], {"result": "3"}, False),
        (["x", "y"], {"result": ["x", "y"]}, False),
        (["Done."], {"id": 7}, True),
        (['{"a": 1}'], {"a": 1, "b": 2}, True),
    ],
)
def test_structured_content_is_added_unless_the_text_has_it(texts, structured, is_added):
    content = [{"type": "text", "text": text} for text in texts]

    output = output_of({"content": content, "structuredContent": structured}, Path("c"), 99, str)

    assert (output.text != "\n".join(texts)) == is_added


@pytest.mark.parametrize(
    ("typed", "values"),
    [
        ("", {}),
        ("hooks very  plain\ntone", {"topic": "hooks", "tone": "very  plain\ntone"}),
        ('"the rules" it\'s fine', {"topic": "the rules", "tone": "it's fine"}),
        ("tone='a b' x=1 y", {"tone": "a b", "topic": "x=1 y"}),
    ],
)
def test_the_arguments_of_a_prompt(typed, values):
    assert parse_arguments(typed, ["topic", "tone"]) == (values, "")


@SEEDED
@given(st.text("ab1='\" \n"), st.lists(st.sampled_from("ab"), unique=True))
def test_no_typed_word_is_lost(typed, names):
    values, rest = parse_arguments(typed, names)

    assert "".join([*values.values(), rest]).count("1") == typed.count("1")
