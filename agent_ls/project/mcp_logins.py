"""Logs in to and out of an MCP server by its name, outside any chat."""

import asyncio
import contextlib
from collections.abc import Callable
from dataclasses import replace

from agent_ls.project.project import Project
from agent_ls.protocol.mcp import ListLoginsResult, McpServerSummary
from agent_ls.tools.mcp.logins import LoginError
from agent_ls.tools.mcp.server import McpServer, MissingValue
from agent_ls.trust.questions import HOW_TO_TRUST
from agent_ls.util.text import counted, did_you_mean, first_few

_START_SECONDS = 30


async def list_logins(project: Project) -> ListLoginsResult:
    servers = filter(_has_login, (await project.trusted_settings()).mcp_servers)
    return ListLoginsResult(
        servers=[McpServerSummary(name=each.name, source=each.source) for each in servers]
    )


async def login(project: Project, name: str, tell: Callable[[str], None]) -> str:
    """Asks for the server's missing inputs, signs in if need be, and checks that it works.

    Returns a sentence on the outcome. Raises LoginError.
    """
    (server, env), pool = await _find(project, name), project.mcp_pool
    await pool.logins.ask_inputs(server)
    try:
        connection = pool.connect(pool.expand(server, env), env)
    except MissingValue as error:
        raise LoginError(str(error)) from None
    await connection.until_ready(_START_SECONDS)
    # A server may list its tools to anybody, and want a token only for calls.
    if connection.needs_sign_in or (connection.server.may_use_oauth and not server.inputs):
        signing_in = pool.logins.sign_in(connection, tell)
        await asyncio.wait([signing_in])
        if signing_in.cancelled():
            raise LoginError(f"A newer sign-in to {server.subject} has taken this one's place.")
        if failure := signing_in.result():
            raise LoginError(failure)
        await connection.until_ready(_START_SECONDS)
    if connection.has_failed or not connection.has_settled.is_set():
        raise LoginError(project.keys.redact(connection.problem or ""))
    return f"The MCP server {name} is ready, with {counted(len(connection.tools), 'tool')}."


async def logout(project: Project, name: str) -> str:
    """Forgets the server's tokens and inputs. Returns a sentence on that, or raises LoginError."""
    (server, env), pool = await _find(project, name), project.mcp_pool
    had_values = bool(pool.logins.answers.values(server))
    had_tokens = False
    with contextlib.suppress(MissingValue):
        # Tokens belong to the address, so a header's unset variable must not keep them on disk.
        address = pool.expand(replace(server, headers=()), env)
        had_tokens = bool(address.url) and await pool.logins.sign_out(address)
        pool.stop(pool.expand(server, env))
    try:
        await asyncio.to_thread(pool.logins.answers.forget, server)
    except OSError as error:
        raise LoginError(f"The inputs of {server.subject} could not be deleted: {error}.") from None
    if had_values or had_tokens:
        return f"Logged out of {server.subject}."
    return f"Nothing was stored for {server.subject}."


def _has_login(server: McpServer) -> bool:
    return server.may_use_oauth or bool(server.inputs)


async def _find(project: Project, name: str) -> tuple[McpServer, dict[str, str]]:
    """Returns the trusted server of that name, and the environment that it would get."""
    loaded, is_trusted = await project.load_with_trust()
    settings = loaded.settings(is_trusted=is_trusted is True)
    servers = {server.name: server for server in settings.mcp_servers}
    if name in servers:
        return servers[name], project.keys.env_for_children(settings)
    defined = (server for layer in loaded.layers for server in layer.servers if server.name == name)
    if refusal := next(filter(None, map(settings.server_limits.refusal, defined)), None):
        raise LoginError(refusal)
    if any(server.name == name for server in loaded.settings(is_trusted=True).mcp_servers):
        raise LoginError(
            f"The MCP server {name} is this project's, which needs trust. {HOW_TO_TRUST}"
        )
    hint = did_you_mean(name, servers) or f" There are: {first_few(servers) or 'none'}."
    raise LoginError(f"No MCP server is called {name}.{hint}")
