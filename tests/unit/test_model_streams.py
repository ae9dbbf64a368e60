"""Reading a provider's stream, however it is split or damaged."""

import asyncio
import contextlib
import itertools
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_ls.models import http
from agent_ls.models.base import ModelError, Reply, Request
from agent_ls.models.catalog import Catalog
from agent_ls.models.gemini import model as gemini
from agent_ls.models.messages import Text, Thought, user_message
from agent_ls.models.openai.chat.think_tags import ThinkTags
from tests.support import replies
from tests.support.fake_anthropic import FakeAnthropic
from tests.support.fake_gemini import FakeGemini
from tests.support.fake_openai import FakeOpenAI
from tests.support.fake_responses import FakeResponses
from tests.support.fuzz import damaged


@pytest.mark.parametrize("kind", [FakeGemini, FakeOpenAI, FakeAnthropic, FakeResponses])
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
            gemini._shared_client.cache_clear()


@given(st.lists(st.integers(0, 40)), st.booleans())
def test_a_leading_think_block_is_thought_however_it_is_split(cuts, is_leading):
    text = "\n" * is_leading + "So " * (not is_leading) + "<think>a < b</think>Use <think> tags <"
    bounds, tags = [0, *sorted(cuts), len(text)], ThinkTags()
    parts = [p for a, b in itertools.pairwise(bounds) for p in tags.split(text[a:b], is_last=False)]
    parts += tags.split("", is_last=True)

    joined = ["".join(p.text for p in parts if isinstance(p, kind)) for kind in (Thought, Text)]
    assert joined == (["a < b", "Use <think> tags <"] if is_leading else ["", text])
