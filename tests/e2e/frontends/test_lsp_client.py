"""The server, seen through an LSP client that we did not write."""

import asyncio

import pytest_lsp
from lsprotocol import types

from agent_ls.frontends.lsp.rpc import plain_converter
from tests.support.client import SPEAKS_OURS, TIMEOUT_SECONDS
from tests.support.project import AGENT_LS
from tests.support.replies import say, shell


async def test_a_turn_with_a_question_and_an_orderly_shutdown(project):
    project.model.script(shell("touch ran"), say("Done."))
    client = pytest_lsp.LanguageClient(converter_factory=plain_converter)
    events = asyncio.Queue()
    client.feature("agent/event")(lambda event: events.put_nowait(event))
    client.feature("agent/approve")(lambda _: {"optionId": "allow"})
    await client.start_io(*AGENT_LS, "serve", env=project.env)

    async with asyncio.timeout(TIMEOUT_SECONDS):
        capabilities = types.ClientCapabilities(**SPEAKS_OURS)
        await client.initialize_session(
            types.InitializeParams(capabilities, root_uri=project.root.as_uri())
        )
        content = [{"type": "text", "text": "Go"}]
        await client.protocol.send_request_async("agent/prompt", {"content": content})
        while (event := await events.get())["type"] != "turnEnded":
            pass
        await client.shutdown_session()
        await client.stop()

    assert event["reason"] == "done"
    assert project.has("ran")
