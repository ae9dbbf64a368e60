"""An MCP server's tool as one of ours."""

import asyncio
import functools
import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from agent_ls.models.base import ToolSpec
from agent_ls.rules.access import Access, Calls
from agent_ls.tools import json_schema
from agent_ls.tools.base import CallContext, Output, Prepared, Tool, ToolError
from agent_ls.tools.mcp.connection import McpConnection
from agent_ls.tools.mcp.result import output_of
from agent_ls.tools.portable_schema import portable, portable_key
from agent_ls.util.jsonc import Json
from agent_ls.util.text import one_line

MAX_NAME_CHARS = 64
_MAX_DESCRIPTION_CHARS = 4000


def tools_of(
    connections: Iterable[McpConnection], output_folder: Path, output_chars: int
) -> Iterator["McpTool"]:
    """Yields the servers' tools. A name that is too long or not unique gets a hash at its end."""
    listed = {(c.server.name, tool["name"]): (c, tool) for c in connections for tool in c.tools}
    names = {
        key: re.sub(r"[^\w-]", "_", "mcp_{}_{}".format(*key), flags=re.ASCII) for key in listed
    }
    uses = Counter(names.values())
    for key, name in names.items():
        if uses[name] > 1 or len(name) > MAX_NAME_CHARS:
            digest = hashlib.sha256(json.dumps(key).encode()).hexdigest()[:6]
            name = f"{name[: MAX_NAME_CHARS - 7]}_{digest}"
        yield McpTool(name, *listed[key], output_folder, output_chars)


class McpTool(Tool[Json]):
    """One tool of a connected MCP server. `listed` is its entry in the server's `tools/list`."""

    def __init__(
        self,
        name: str,
        connection: McpConnection,
        listed: Json,
        output_folder: Path,
        output_chars: int,
    ) -> None:
        self.name = name
        self._connection, self._listed = connection, listed
        self._output_folder, self._output_chars = output_folder, output_chars

    @property
    def source(self) -> Path:
        """The file that names its server."""
        return Path(self._connection.server.source)

    @functools.cached_property
    def _spec(self) -> ToolSpec:
        description = self._listed.get("description") or self._listed.get("title") or self.name
        schema = portable(self._listed["inputSchema"])
        return ToolSpec(self.name, description[:_MAX_DESCRIPTION_CHARS], schema, is_from_file=True)

    @property
    def spec(self) -> ToolSpec:
        return self._spec

    @property
    def full_schema(self) -> Json:
        schema = self._listed["inputSchema"]
        fields = schema.get("properties") or {}
        # The model knows the arguments by their portable names.
        renamed = {portable_key(key): field for key, field in fields.items()}
        return schema | {"properties": renamed | fields}

    def validate(self, raw: Json) -> Json:
        # The model knows the arguments by their portable names, and the server by its own.
        original_keys = {
            portable_key(key): key for key in self._listed["inputSchema"].get("properties") or ()
        }
        raw = {
            key if key in original_keys.values() else original_keys.get(key, key): value
            for key, value in raw.items()
        }
        try:
            problems = json_schema.mismatches(raw, self._listed["inputSchema"])
        except json_schema.BadSchema:  # The server will judge.
            return raw
        if problems:
            raise ToolError(f"Invalid arguments: {problems}")
        return raw

    def as_json(self, args: Json) -> Json:
        return args

    def title(self, args: Json) -> str:
        shown = one_line(json.dumps(args, ensure_ascii=False), 80) if args else ""
        return f"Call {self._connection.server.name}: {self._listed['name']} {shown}".rstrip()

    def access(self, args: Json) -> Access:
        server = self._connection.server
        return Calls(
            server.name,
            self._listed["name"],
            is_read_only=self._listed.get("annotations", {}).get("readOnlyHint") is True,
            words=tuple(_strings(args)),
            folders=(server.cwd, *server.argv[1:]),
            program=self._connection.secrets.redact_all(server.argv[0]) if server.argv else None,
        )

    async def prepare(self, args: Json, context: CallContext) -> Prepared:
        async def run() -> Output:
            result = await self._connection.call(self._listed["name"], args)
            stem, redact = self._output_folder / context.call_id, self._connection.secrets.redact
            return await asyncio.to_thread(output_of, result, stem, self._output_chars, redact)

        whole = json.dumps(args, indent=2, ensure_ascii=False)
        return Prepared(run, command=f"{self.name} {whole}")


def _strings(value: Any) -> Iterator[str]:
    """Yields every string in some JSON, at any depth. A map of files has their paths as keys."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from (key for key in value if "." in key or "/" in key)
        yield from _strings(list(value.values()))
    elif isinstance(value, list):
        for inner in value:
            yield from _strings(inner)
