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
    args: list[str] = Field(default=[], description="The program's arguments.")
    env: dict[str, str | int | bool | None] = Field(
        default={}, description="More variables for the program."
    )
    env_file: str | None = Field(
        default=None, description="A `.env` file with more variables. Those in `env` win."
    )
    cwd: str | None = Field(default=None, description="The folder that the program runs in.")
    url: str | None = Field(default=None, description="The address of a server on HTTP.")
    headers: dict[str, str] = Field(
        default={}, description="More headers for each request to the `url`."
    )
    oauth: McpOAuth | None = Field(default=None, description="Options for signing in with OAuth.")
    timeout: float | None = Field(
        default=None, gt=0, le=86_400_000, description="The most seconds that one call may take."
    )
    include_tools: list[str] | None = Field(
        default=None, description="The only tools to offer, by the server's own names."
    )
    exclude_tools: list[str] = Field(
        default=[], description="Tools not to offer, by the server's own names."
    )
    disabled: bool = Field(default=False, description="Turns the server off.")
