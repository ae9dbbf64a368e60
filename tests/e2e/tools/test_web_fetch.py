"""web_fetch, against sites on loopback. Other addresses are only judged, never contacted."""

import pytest

from tests.support.project import CODEX, GEMINI, before_tool
from tests.support.replies import call, say

LOOPBACK = {"allow": ["WebFetch(domain:127.0.0.1)"]}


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
