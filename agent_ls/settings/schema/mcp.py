"""The shape of an MCP server's entry."""

from typing import Literal

from pydantic import Field

from agent_ls.settings.schema.base import Section


class McpOAuth(Section):
    client_id: str | None = Field(
        default=None, description="Needed only if the server does not register clients itself."
    )
    client_secret: str | None = None
    callback_port: int | None = Field(
        default=None,
        ge=1,
        le=65_535,
        description="The browser comes back to `http://localhost:PORT/callback`.",
    )
    redirect_uri: str | None = Field(
        default=None, description="Another address on this machine to come back to."
    )
    resource: str | None = Field(
        default=None, description="What the token is for, if that is not the server's `url`."
    )
    scopes: list[str] | str = Field(
        default=[], description="The scopes to ask for, in place of those that the server names."
    )


class McpEntry(Section):
    type: Literal["stdio", "http", "streamable-http", "sse"] | None = Field(
        default=None, description="Needed only for `sse`."
    )
    command: str | None = Field(
        default=None,
        pattern=r"\S",
        description="A program that speaks MCP on stdio. It starts with no shell.",
    )
    args: list[str] = Field(default=[])
    env: dict[str, str | int | bool | None] = Field(default={})
    env_file: str | None = Field(
        default=None, description="A `.env` file with more variables. Those in `env` win."
    )
    cwd: str | None = None
    url: str | None = Field(default=None, description="The address of a server on HTTP.")
    headers: dict[str, str] = Field(default={})
    oauth: McpOAuth | None = None
    timeout: float | None = Field(
        default=None,
        gt=0,
        le=86_400_000,
        description="Seconds for one call.",
    )
    include_tools: list[str] | None = Field(
        default=None, description="The only tools to offer, by the server's own names."
    )
    exclude_tools: list[str] = Field(default=[])
    disabled: bool = False
