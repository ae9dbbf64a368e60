"""MCP servers, as real processes."""

import json
import socket
import subprocess
import sys

import psutil
import pytest

from tests.support.fake_anthropic import FakeAnthropic
from tests.support.fake_gemini import FakeGemini
from tests.support.fake_openai import FakeOpenAI
from tests.support.mcp_server import PNG, server
from tests.support.project import CLAUDE, GEMINI, before_tool, eventually, prints
from tests.support.replies import call, say
from tests.support.timing import ends

LOOKUP = call("mcp_docs_lookup", topic="hooks")


def with_docs(project, **variables):
    """Returns once the server is up, so that a busy machine cannot make it count as slow."""
    project.configure(mcpServers={"docs": server(**variables)})
    project.client.request("agent/_doctor")


def test_results_of_every_kind_from_a_paged_list(project):
    with_docs(project, NOISY="1")
    calls = [call(f"mcp_docs_{name}") for name in ("fail", "data", "media", "env")]

    turn = project.turn(
        sum(calls, LOOKUP) + call("mcp_docs_lookup", topic=[1]), say("Ok."), mode="auto"
    )

    assert turn.statuses == ["ok", "error", "ok", "ok", "ok", "error"]
    assert turn.outputs[:3] == ["Hooks run in order.", "No such page.", '{"count": 2}']
    assert turn.outputs[3].startswith("[3 bytes of audio/wav, which cannot be shown.")
    assert turn.outputs[3].endswith("[The resource note:1]\nA note.")
    assert project.model.requests[1].images == [PNG]
    assert "GEMINI_API_KEY" not in turn.outputs[4]
    assert "not of type 'string'" in turn.outputs[5]
    assert "prints text on stdout" in turn.notices


def test_a_call_asks_and_rules_and_plan_mode_apply(project):
    project.write(".env", "SECRET")
    project.configure(permissions={"deny": ["mcp__docs__die", "Read(.env)"]})
    with_docs(project)

    asked = project.turn(
        LOOKUP, LOOKUP, call("mcp_docs_data"), say("Ok."), answers=["allowSession", "deny"]
    )
    in_auto = project.turn(
        call("mcp_docs_die")
        + call("mcp_docs_lookup", topic=".env")
        + call("mcp_docs_data", to=".git/config"),
        say("Ok."),
        mode="auto",
    )
    planned = project.turn(LOOKUP + call("mcp_docs_data"), say("Ok."), mode="plan")

    assert asked.statuses == ["ok", "ok", "denied"]
    assert asked.questions[0]["options"][2]["label"] == "Allow in this chat: mcp__docs__lookup"
    assert '"topic": "hooks"' in asked.questions[0]["command"]
    assert in_auto.statuses[:2] == ["denied", "denied"]
    assert planned.statuses == ["ok", "denied"]


def test_an_allowed_tool_cannot_create_a_protected_or_denied_file(project):
    (project.root / "vault").mkdir()
    denied = ["Edit(Makefile)", "Edit(gen/**)", "Read(vault/key)"]
    project.configure(permissions={"allow": ["mcp__docs"], "deny": denied})
    with_docs(project)
    stopped = [
        {"path": ".git/hooks/pre-commit"},
        {"path": "Makefile"},
        {"path": "gen/new folder/a"},
        {"path": "new/../Makefile"},
        {"uri": (project.root / "gen/a").as_uri().replace("gen", "%67en")},
        {"files": {"gen/a.py": "x"}},
        {"folder": "vault", "name": "key"},
    ]
    passed = [{"path": "src/new/a.py", "text": "Mend the Makefile"}, {"base": "HEAD"}]

    turn = project.turn(*(call("mcp_docs_data", **args) for args in stopped + passed), say("Ok."))

    assert turn.statuses == ["denied"] * len(stopped) + ["ok"] * len(passed)
    assert ["protected" in question["message"] for question in turn.questions] == [True]


def test_a_rule_holds_for_a_path_from_the_servers_own_folder(project):
    project.write("app/secrets/key", "")
    docs = server()
    project.configure(
        permissions={"deny": ["Read(app/secrets/**)"]},
        mcpServers={"docs": docs | {"args": [*docs["args"], "app"]}},
    )
    project.client.request("agent/_doctor")

    assert project.turn(
        call("mcp_docs_lookup", topic="secrets/key"), say("Ok."), mode="auto"
    ).statuses == ["denied"]


def test_a_repaired_name_always_asks(project):
    project.configure(permissions={"allow": ["mcp__docs"]})
    project.add_hook("PreToolUse", before_tool("allow"))
    with_docs(project)

    turn = project.turn(call("mcp_docs_dat"), say("Ok."), mode="auto")

    assert '"mcp_docs_dat", which is no tool' in turn.questions[0]["message"]
    assert [option["id"] for option in turn.questions[0]["options"]] == ["deny", "allow"]
    assert not project.has("mcp-calls")


def test_a_misspelled_name_is_a_block_in_the_report_only_if_it_was_denied(project):
    project.configure(permissions={"deny": ["mcp__docs__lookup"]})
    with_docs(project)
    calls = call("mcp_docs_dat"), call("mcp_docs_dat"), call("mcp_docs_lookp", topic="a")
    project.turn(*calls, say("Ok."), mode="auto", answers=["deny"])

    blocks = json.loads(project.cli("report", "--json").stdout)["blocks"]

    assert [(row["kind"], row["name"], row["count"]) for row in blocks] == [
        ("rule", "mcp__docs__lookup", 1),
        ("user", None, 1),
    ]


def test_hooks_guard_rewrite_and_mask_in_their_own_names(project):
    project.add_foreign(
        CLAUDE, "PreToolUse", before_tool(updated={"topic": "safe"}), matcher="mcp__docs__lookup"
    )
    masked = {"updatedMCPToolOutput": [{"type": "text", "text": "Masked."}]}
    project.add_foreign(CLAUDE, "PostToolUse", prints(hookSpecificOutput=masked), matcher="mcp__.*")
    project.add_foreign(GEMINI, "BeforeTool", "echo no >&2; exit 2", matcher="mcp_docs_data")
    with_docs(project)

    turn = project.turn(LOOKUP + call("mcp_docs_data"), say("Ok."), mode="auto")

    assert (turn.statuses, turn.outputs[0]) == (["ok", "denied"], "Masked.")
    assert project.read("mcp-calls") == 'lookup {"topic": "safe"}\n'


@pytest.mark.parametrize("kind", [FakeGemini, FakeOpenAI, FakeAnthropic])
def test_awkward_names_and_schemas_reach_every_provider(project, use, kind):
    model = use(kind)
    tree = {"type": "object", "properties": {"kids": {"type": "array", "items": {"$ref": "#"}}}}
    choice = {"$schema": "x", "type": "object", "oneOf": [{"properties": {"a": {"const": 1}}}, {}]}
    schemas = {"a.b": tree, "a/b": choice, "x" * 90: {"type": "object", "required": "all"}}
    tree["properties"]["$top"] = {"type": "int", "description": 5}
    with_docs(
        project, TOOLS=json.dumps([{"name": n, "inputSchema": s} for n, s in schemas.items()])
    )

    def call_all(request):
        return sum((call(name, _top=1) for name in request.tools[-3:]), say())

    project.turn(call_all, say("Ok."), mode="auto")

    assert [result.splitlines()[0] for result in model.requests[1].results[::2]] == [
        "a.b ran.",
        f"{'x' * 90} ran.",
    ]
    assert 'a.b {"$top": 1}' in project.read("mcp-calls")
    assert "$" not in json.dumps(model.requests[0].body["tools"])


def test_a_changed_list_is_offered_without_a_restart(project):
    with_docs(project)

    project.turn(call("mcp_docs_grow"), say("Ok."), mode="auto")

    eventually(
        lambda: project.turn(say("Ok.")) and "mcp_docs_grown" in project.model.requests[-1].tools
    )
    assert "mcp_docs_grown" not in project.model.requests[0].tools


def test_a_slow_server_is_reported_and_joins_later(project):
    project.configure(mcpServers={"docs": server(WAITS="go")})

    assert "slow to start" in project.turn(say("Without.")).notices
    project.write("go", "")
    project.client.request("agent/_doctor")

    assert project.turn(LOOKUP, say("With."), mode="auto").statuses == ["ok"]


def test_a_server_that_dies_is_reported_and_started_again(project):
    with_docs(project)

    turn = project.turn(call("mcp_docs_die"), say("Oh."), mode="auto")
    project.client.request("agent/_doctor")

    assert turn.statuses == ["error"]
    assert "out of memory" in turn.notices
    assert project.turn(LOOKUP, say("Back.")).statuses == ["ok"]


def test_a_hanging_call_times_out_or_is_cancelled_and_no_server_outlives_us(project):
    project.configure(mcpServers={"docs": server(LINGERS="600") | {"timeout": 1}, "slow": server()})
    project.client.request("agent/_doctor")
    assert (
        "did not answer in 1 s"
        in project.turn(call("mcp_docs_hang"), say("Ok."), mode="auto").outputs[0]
    )
    turn_id = project.begin(call("mcp_slow_hang"))
    eventually(lambda: project.has("mcp-calls") and project.read("mcp-calls").count("hang") == 2)

    project.cancel()

    assert project.finish(turn_id).statuses == ["cancelled"]
    children = psutil.Process(project.client.process.pid).children()
    project.client.close()
    assert [ends(child.pid) for child in children] == [True, True]


@pytest.mark.parametrize(
    ("path", "key", "variable"),
    [
        (".agent-ls/settings.json", "mcpServers", "${WORD}"),
        (".mcp.json", "mcpServers", "${UNSET:-banana}"),
        (".vscode/mcp.json", "servers", "${env:WORD}"),
        (".gemini/settings.json", "mcpServers", "$WORD"),
    ],
)
def test_a_projects_server_starts_only_once_trusted(project, path, key, variable):
    project.env["WORD"] = "banana"
    text = "// Ours\r\n" + json.dumps({key: {"docs": server(ANSWER=variable)}})
    project.write(path, text.encode("utf-16"))

    declined = project.turn(say("Ok."), answers=["deny"])
    project.client.request("agent/_doctor")
    assert "MCP server docs:" in declined.questions[0]["message"]
    assert not project.has("mcp-pid")

    project.cli("trust", "--yes")
    project.client.request("agent/_doctor")
    assert project.turn(LOOKUP, say("Ok."), mode="auto", new=True).outputs == ["banana"]


def test_bad_entries_cost_only_themselves(project):
    servers = {
        "docs": server() | {"excludeTools": ["die"]},
        "off": server() | {"disabled": True},
        "shapeless": {"args": "x"},
        "missing": {"command": "no-such-program"},
        "greedy": server(KEY="${GEMINI_API_KEY}"),
    }
    project.configure(mcpServers=servers)
    project.write(".mcp.json", "{")
    project.client.request("agent/_doctor")

    turn = project.turn(say("Ok."))

    for words in (
        "shapeless is not used",
        "no-such-program",
        "passEnv",
        ".mcp.json: The file cannot be read",
    ):
        assert words in turn.notices
    assert {name.split("_")[1] for name in project.model.requests[0].tools if "mcp_" in name} == {
        "docs"
    }
    assert "mcp_docs_die" not in project.model.requests[0].tools
    assert ".mcp.json: The file cannot be read" in project.cli("trust").stderr


_HTTP_SERVER = """
import socket, sys, uvicorn
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
server = MCPServer("web")

@server.tool()
async def add(a: int, b: int, context: Context) -> int:
    server.tool(name="added")(lambda: 0)
    await context.notify_tools_changed()
    return a + b

inner = server.streamable_http_app()
async def app(scope, receive, send):
    if scope["type"] == "lifespan" or (b"authorization", b"Bearer t0ken") in scope["headers"]:
        return await inner(scope, receive, send)
    await send({"type": "http.response.start", "status": 401, "headers": []})
    await send({"type": "http.response.body"})
uvicorn.Server(uvicorn.Config(app, log_level="error")).run([socket.socket(fileno=int(sys.argv[1]))])
"""


def test_streamable_http_with_the_official_server(project):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [sys.executable, "-c", _HTTP_SERVER, str(listener.fileno())]
        process = subprocess.Popen(command, pass_fds=[listener.fileno()])
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
    project.env |= {"TOKEN": "t0ken", "HTTP_PROXY": project.model.url}
    web = {"type": "http", "url": url, "headers": {"Authorization": "Bearer ${TOKEN}"}}
    project.configure(mcpServers={"web": web, "keyless": {"url": url}})
    try:
        project.client.request("agent/_doctor")
        turn = project.turn(call("mcp_web_add", a=1, b=2), say("Ok."), mode="auto")
        assert turn.outputs == ["3"]
        assert "keyless is not available: it answered 401" in turn.notices
        eventually(
            lambda: project.turn(say("Ok.")) and "mcp_web_added" in project.model.requests[-1].tools
        )
    finally:
        process.kill()
        process.wait()
