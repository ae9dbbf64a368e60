"""web_fetch, against sites on loopback. Other addresses are only judged, never contacted."""

import contextlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from agent_ls.rules import policy
from agent_ls.rules.access import Decision, Fetches
from agent_ls.rules.rule import parse_rule
from agent_ls.tools.base import ToolError
from agent_ls.tools.builtin import web
from tests.support.project import CODEX, GEMINI, before_tool
from tests.support.replies import call, say

HTML = b"""<html><head><style>p {}</style><script>track()</script></head><body><nav>Menu</nav>
<h1>Caf\xe9</h1><p>Use <code>a_b</code> &amp; <a href="/more">more</a>.</p><pre>x = 1
  y</pre></body></html>"""
LOOPBACK = {"allow": ["WebFetch(domain:127.0.0.1)"]}


@pytest.fixture
def site():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.seen.append(self.path)
            if self.path == "/slow":
                self.rfile.read(1)
                return
            status, headers, body = {
                "/page": (200, {"Content-Type": "text/html; charset=iso-8859-1"}, HTML),
                "/moved": (301, {"Location": "/page"}, b""),
                "/away": (302, {"Location": f"http://localhost:{server.server_port}/page"}, b""),
                "/loop": (302, {"Location": "/loop"}, b""),
                "/file": (302, {"Location": "file:///no-such-file"}, b""),
                "/long": (200, {}, b"a" * 60_000 + b"the end"),
                "/huge": (200, {}, b"a" * 5_000_001),
                "/pdf": (200, {"Content-Type": "application/pdf"}, b"%PDF"),
            }.get(self.path, (404, {}, b""))
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            with contextlib.suppress(ConnectionError):
                self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def fetch(url, **args):
    return call("web_fetch", url=url, **args)


def test_a_page_comes_back_readable_and_within_limits(project, site):
    project.configure(permissions=LOOPBACK)
    paths = ["/moved", "/long", "/huge", "/pdf", "/loop", "/file", "/nothing"]

    turn = project.turn(
        *(fetch(site.url + path) for path in paths),
        fetch(f"{site.url}/long", offset=60_000),
        say("Ok."),
    )

    page, long, *errors, end = project.model.requests[-1].results
    assert page == "# Café\n\nUse `a_b` & [more](/more).\n\n```\nx = 1\n  y\n```"
    assert (long.endswith("Set offset to read on.]"), end, turn.questions) == (True, "the end", [])
    for error, says in zip(
        errors, ["5 MB", "not text", "10 times", "http or https", "404"], strict=True
    ):
        assert says in error


async def test_a_slow_site_is_given_up_on(site, monkeypatch):
    monkeypatch.setattr(web, "TIMEOUT_SECONDS", 0.2)

    with pytest.raises(ToolError, match="did not arrive"):
        await web.get(f"{site.url}/slow", may_be_private=True)


@pytest.mark.parametrize(
    "host", ["127.0.0.1", "localhost", "0x7f.1", "[::ffff:127.0.0.1]", "example.com@127.0.0.1"]
)
def test_a_private_address_needs_a_yes_even_in_auto_and_past_a_hooks_allow(project, site, host):
    project.add_hook("PreToolUse", before_tool("allow"))

    turn = project.turn(fetch(f"http://{host}:{site.server_port}/page"), say("Ok."), mode="auto")

    assert ("private address" in turn.questions[0]["message"], site.seen) == (True, [])


@pytest.mark.parametrize(("answer", "seen"), [("deny", ["/away"]), ("allow", ["/away", "/page"])])
def test_a_redirect_to_another_host_is_judged_as_a_new_fetch(project, site, answer, seen):
    project.configure(permissions=LOOPBACK)
    project.add_foreign(GEMINI, "BeforeTool", project.recorder("gemini"), matcher="web_fetch")
    project.add_foreign(CODEX, "PreToolUse", project.recorder("codex"))

    turn = project.turn(fetch(f"{site.url}/away"), say("Ok."), answers=[answer])

    new_address = f"http://localhost:{site.server_port}/page"
    assert (turn.questions[0]["command"], site.seen) == (new_address, seen)
    assert project.payloads("gemini")[1]["tool_input"]["prompt"] == new_address
    assert project.payloads("codex")[1]["tool_input"] == {"command": f"curl {new_address}"}
    assert ("Café" in project.model.requests[1].results[0]) == (answer == "allow")


async def test_a_name_that_turns_private_after_it_was_judged_is_not_contacted(site, monkeypatch):
    monkeypatch.setattr(web, "addresses_of", lambda host: ["127.0.0.1"])

    with pytest.raises(ToolError, match="private address"):
        await web.get(f"http://docs.example:{site.server_port}/page", may_be_private=False)
    assert site.seen == []


def test_how_hosts_are_judged(monkeypatch):
    looked_up = []
    known = {"docs.example": ["93.184.215.14"], "intranet.example": ["10.0.0.1"]}
    monkeypatch.setattr(policy, "addresses_of", lambda host: looked_up.append(host) or known[host])

    def decide(host, mode, **rules):
        parsed = {
            kind: [parse_rule(f"WebFetch(domain:{domain})")] for kind, domain in rules.items()
        }
        return policy.Policy(Path("/project"), mode, **parsed).decide(Fetches(host)).decision

    assert [decide("docs.example", mode) for mode in ("plan", "ask", "edit")] == [Decision.ASK] * 3
    assert decide("docs.example", "auto", deny="*.example") is Decision.DENY
    assert decide("docs.example", "ask", allow="Docs.Example") is Decision.ALLOW
    assert decide("docs.example.org", "ask", allow="docs.example") is Decision.ASK
    assert looked_up == []
    assert [decide(host, "auto") for host in known] == [Decision.ALLOW, Decision.ASK]
