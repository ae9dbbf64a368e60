"""Fetching a page from a site on loopback."""

import pytest

from agent_ls.tools.base import ToolError
from agent_ls.tools.builtin import web


async def test_a_slow_site_is_given_up_on(site, monkeypatch):
    monkeypatch.setattr(web, "TIMEOUT_SECONDS", 0.2)

    with pytest.raises(ToolError, match="did not arrive"):
        await web.get(f"{site.url}/slow", may_be_private=True)


async def test_a_name_that_turns_private_after_it_was_judged_is_not_contacted(site, monkeypatch):
    monkeypatch.setattr("agent_ls.rules.hosts.addresses_of", lambda host: ["127.0.0.1"])

    with pytest.raises(ToolError, match="private address"):
        await web.get(f"http://docs.example:{site.server_port}/page", may_be_private=False)
    assert site.seen == []
