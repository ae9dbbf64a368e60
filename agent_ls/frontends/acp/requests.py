"""Translates what an ACP client sends: a prompt's content, and its own MCP servers."""

import re
from collections.abc import Iterator
from typing import Any

from acp import schema

from agent_ls.protocol.content import Block, FileBlock, ImageBlock, TextBlock
from agent_ls.store.replay import SessionError
from agent_ls.tools.mcp.server import McpServer


def blocks_of(given: Any) -> Iterator[Block]:
    """Yields our form of one content block.

    A file is read by us, whatever text came with it, so that the guards judge that reading.
    """
    source = getattr(given, "resource", given)
    if isinstance(given, schema.TextContentBlock):
        yield TextBlock(text=given.text)
    elif isinstance(given, schema.ImageContentBlock):
        yield ImageBlock(mime_type=given.mime_type, data=given.data)
    elif (uri := getattr(source, "uri", "")).startswith("file:"):
        lines = re.search(r"#L(\d+)(?:[:-]L?(\d+))?$", uri)
        selection = None
        if lines:
            selection = {
                "start": {"line": max(0, int(lines[1]) - 1), "character": 0},
                "end": {"line": int(lines[2] or lines[1]), "character": 0},
            }
        yield FileBlock.model_validate({"uri": uri.partition("#")[0], "range": selection})
    elif uri:
        yield TextBlock(text=f"{uri}\n{getattr(source, 'text', '')}".strip())
    else:
        raise SessionError("agent-ls takes text, images and files.")


def server_of(given: Any) -> McpServer:
    """Returns our form of an MCP server that the client has configured."""

    def pairs(key: str) -> tuple[tuple[str, str], ...]:
        return tuple((entry.name, entry.value) for entry in getattr(given, key, ()))

    is_program = isinstance(given, schema.McpServerStdio)
    return McpServer(
        given.name,
        source="the editor's settings",
        argv=(given.command, *given.args) if is_program else (),
        env=pairs("env"),
        url=None if is_program else getattr(given, "url", ""),
        headers=pairs("headers"),
        is_sse=isinstance(given, schema.SseMcpServer),
    )
