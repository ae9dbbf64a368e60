"""Every HTTP client skips the proxy for this machine, and uses it for other hosts.

The other hosts have made-up names, which only the proxy that a test starts ever hears of.
"""

import contextlib
import json
import queue
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
from httpcore2 import AnyIOBackend

from agent_ls.util import http
from tests.support.fake_anthropic import FakeAnthropic
from tests.support.fake_gemini import FakeGemini
from tests.support.fake_openai import FakeOllama, FakeOpenAI
from tests.support.replies import call, say, shell

VARIABLES = ["HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"]
# These need no look-up beyond the hosts file.
SPELLINGS = ["localhost", "LocalHost", "127.0.0.1", "127.1", "2130706433", "0x7f.1", "0.0.0.0"]
MCP_RESULTS = {
    "initialize": {
        "protocolVersion": "2025-06-18",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "web", "version": "1"},
    },
    "tools/list": {"tools": [{"name": "who", "inputSchema": {"type": "object"}}]},
}


class Server(ThreadingHTTPServer):
    """Plays a guard, a web site and an MCP server. As a proxy it answers in the host's place."""

    def __init__(self, name, verdict):
        super().__init__(("127.0.0.1", 0), Handler)
        self.name, self.verdict = name, verdict
        self.url = f"http://127.0.0.1:{self.server_port}"
        # The Host header of each request.
        self.hosts = []
        self.sse_messages = queue.Queue()

    def at(self, host, path):
        return f"http://{host}:{self.server_port}{path}"

    def answer_mcp(self, request):
        said = {"content": [{"type": "text", "text": self.name}]}
        result = (MCP_RESULTS | {"tools/call": said}).get(request["method"])
        answer = {"result": result} if result else {"error": {"code": -32601, "message": "No"}}
        return json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer})


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.hosts.append(self.headers["Host"])
        url = urlsplit(self.path)
        if url.path == "/redirect":
            self.respond(302, Location=url.query)
        elif url.path == "/sse":
            self.respond(200, "event: endpoint\ndata: /messages\n\n", "text/event-stream")
            while message := self.server.sse_messages.get():
                self.wfile.write(f"event: message\ndata: {message}\n\n".encode())
        else:
            self.respond(200 if url.path == "/page" else 405, self.server.name, "text/plain")

    def do_POST(self):
        self.server.hosts.append(self.headers["Host"])
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = urlsplit(self.path).path
        if path == "/guard":
            self.respond(200, self.server.verdict)
        elif "id" not in request:
            self.respond(202)
        elif path == "/mcp":
            self.respond(200, self.server.answer_mcp(request))
        else:
            self.server.sse_messages.put(self.server.answer_mcp(request))
            self.respond(202)

    def do_CONNECT(self):
        self.server.hosts.append(self.path)
        self.respond(403)

    def respond(self, status, body="", media_type="application/json", **headers):
        self.send_response(status)
        for name, value in {"Content-Type": media_type, **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass


def serve(name, verdict):
    with Server(name, verdict) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.sse_messages.put(None)
        server.shutdown()


@pytest.fixture
def local():
    yield from serve("local", json.dumps({"decision": "block", "reason": "Not today."}))


@pytest.fixture
def proxy():
    yield from serve("proxy", "")


def guard_with(project, *urls):
    hooks = [{"type": "http", "url": url} for url in urls]
    project.configure(hooks={"PreToolUse": [{"hooks": hooks}]})


def fetch(url):
    return call("web_fetch", url=url)


@pytest.mark.parametrize("variable", VARIABLES)
def test_a_guard_on_this_machine_blocks_whatever_the_proxy_would_say(
    project, local, proxy, variable
):
    project.env[variable] = proxy.url
    guard_with(project, *(local.at(host, "/guard") for host in SPELLINGS))

    turn = project.turn(shell("touch ran"), say("Ok."), mode="auto")

    assert not project.has("ran")
    assert "Not today." in turn.outputs[0]
    assert (proxy.hosts, len(local.hosts)) == ([], len(SPELLINGS))


def test_a_guard_elsewhere_is_reached_through_the_proxy(project, proxy):
    project.env["HTTP_PROXY"] = proxy.url
    guard_with(project, "http://guard.invalid/guard")

    project.turn(shell("touch ran"), say("Ok."), mode="auto")

    # Once for the command, and once for the file that it made.
    assert (project.has("ran"), proxy.hosts) == (True, ["guard.invalid"] * 2)


@pytest.mark.parametrize("variable", ["HTTPS_PROXY", "https_proxy", "ALL_PROXY"])
def test_https_is_tunnelled_only_to_other_hosts(project, local, proxy, variable):
    project.env[variable] = proxy.url
    guard_with(project, f"https://127.1:{local.server_port}/guard", "https://guard.invalid/guard")

    project.turn(shell("touch ran"), say("Ok."), mode="auto")

    assert (project.has("ran"), proxy.hosts) == (False, ["guard.invalid:443"])


def test_web_fetch_skips_the_proxy_for_this_machine_even_after_a_redirect(project, local, proxy):
    project.env["HTTP_PROXY"] = proxy.url
    hosts = ["localhost", "127.0.0.1", "0.0.0.0", "docs.invalid"]
    project.configure(permissions={"allow": [f"WebFetch(domain:{host})" for host in hosts]})

    project.turn(
        fetch(local.at("localhost", "/redirect?/page")),
        fetch(local.at("0.0.0.0", "/page")),
        fetch("http://docs.invalid/page"),
        fetch(f"http://docs.invalid/redirect?{local.url}/page"),
        say("Ok."),
    )

    pages = project.model.requests[-1].results
    assert [page.split()[-1] for page in pages] == ["local", "local", "proxy", "local"]
    assert proxy.hosts == ["docs.invalid"] * 2


@pytest.mark.parametrize(("kind", "path"), [("http", "/mcp"), ("sse", "/sse")])
def test_only_an_mcp_server_elsewhere_is_reached_through_the_proxy(
    project, local, proxy, kind, path
):
    project.env["HTTP_PROXY"] = proxy.url
    urls = {"near": local.at("127.1", path), "far": f"http://mcp.invalid{path}"}
    project.configure(mcpServers={name: {"type": kind, "url": url} for name, url in urls.items()})
    project.client.request("agent/_doctor")

    turn = project.turn(call("mcp_near_who"), call("mcp_far_who"), say("Ok."), mode="auto")

    assert (turn.outputs, set(proxy.hosts)) == (["local", "proxy"], {"mcp.invalid"})


@pytest.mark.parametrize("kind", [FakeGemini, FakeOpenAI, FakeAnthropic, FakeOllama])
def test_a_model_on_this_machine_is_reached_directly(project, use, proxy, kind):
    model = use(kind)
    project.env |= {name: value.replace("127.0.0.1", "127.1") for name, value in model.env.items()}
    project.env["all_proxy"] = proxy.url

    assert (project.turn(say("Direct.")).text, proxy.hosts) == ("Direct.", [])


def test_a_proxy_that_cannot_be_used_fails_only_the_requests_that_need_it(project, local, proxy):
    project.env["ALL_PROXY"] = proxy.url.replace("http", "gopher")
    guard_with(project, local.at("localhost", "/guard"))
    project.configure(mcpServers={"far": {"url": "http://mcp.invalid/mcp"}})
    project.configure(providers={"far": {"baseUrl": "http://model.invalid/v1"}})
    project.client.request("agent/_doctor")

    near = project.turn(shell("touch ran"), say("Ok."), mode="auto")
    far = project.turn(model="far/coder")

    assert (near.reason, near.only("hookBlocked")["reason"]) == ("done", "Not today.")
    assert "Check the proxy" in near.notices
    assert "Check the proxy" in far.only("turnEnded")["message"]


@pytest.fixture
def routes(local, proxy, monkeypatch):
    """Sets the proxy for this process, and sends each direct connection to the local server."""
    for name in ("no_proxy", "https_proxy", "all_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    monkeypatch.setenv("http_proxy", proxy.url)

    async def connect(backend, host, port, **options):
        assert port in (local.server_port, proxy.server_port)
        return await connect_tcp(backend, "127.0.0.1", port, **options)

    connect_tcp = AnyIOBackend.connect_tcp
    monkeypatch.setattr(AnyIOBackend, "connect_tcp", connect)


@pytest.mark.parametrize(
    ("host", "answered_by"),
    [
        *((host, "local") for host in ("localhost.", "a.b.LOCALHOST", "a.localhost.", "0")),
        *((host, "local") for host in ("127.255.0.9", "127.0.0.1.", "0177.1", "0x7F000001")),
        *((host, "local") for host in ("[::1]", "[0:0:0:0:0:0:0:1]", "[::]", "[::1%25lo]")),
        *((host, "local") for host in ("[::ffff:127.0.0.2]", "[::FFFF:7f00:1]", "ip6-localhost")),
        *((host, "local") for host in ("exempt.invalid", "www.exempt.invalid")),
        *((host, "proxy") for host in ("localhost.invalid", "127.0.0.1.invalid", "notlocalhost")),
        *((host, "proxy") for host in ("localhost@other.invalid", "192.0.2.1", "[2001:db8::1]")),
    ],
)
async def test_the_route_of_each_spelling_after_a_redirect(
    local, routes, monkeypatch, host, answered_by
):
    monkeypatch.setenv("no_proxy", "exempt.invalid")

    async with await http.open_client(follow_redirects=True) as client:
        response = await client.get(f"http://docs.invalid/redirect?{local.at(host, '/page')}")

    assert response.text == answered_by
