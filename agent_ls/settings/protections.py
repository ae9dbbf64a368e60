"""Names the guards and restricting settings that are in force only while a project is trusted."""

from collections.abc import Iterator

from agent_ls.hooks.hook import Hook
from agent_ls.protocol.base import MODES
from agent_ls.settings.load import LoadedSettings, Settings
from agent_ls.settings.paths import needs_trust
from agent_ls.settings.scripts import short_name


def project_protections(loaded: LoadedSettings) -> list[str]:
    """Returns a phrase for each protection that is lost without trust, such as "the mode plan".

    Deny and ask rules are not among them, since those hold in an untrusted project too.
    """
    if not loaded.snapshot:
        return []
    trusted, untrusted = loaded.settings(is_trusted=True), loaded.settings(is_trusted=False)
    guards = (hook for hook in trusted.hooks if hook.can_withhold and needs_trust(hook.scope))
    return list(dict.fromkeys([*map(guard_phrase, guards), *_restrictions(trusted, untrusted)]))


def guard_phrase(hook: Hook) -> str:
    return f"the guard {short_name(hook)}"


def _restrictions(trusted: Settings, untrusted: Settings) -> Iterator[str]:
    """Yields the project's settings that narrow, or take the place of, the user's own."""
    modes = list(MODES)
    if modes.index(trusted.mode) < modes.index(untrusted.mode):
        yield f"the mode {trusted.mode}"
    # Without these, the chat would go to another server than the one that the project chose.
    if trusted.model != untrusted.model:
        yield f"the model {trusted.model}"
    for name, provider in untrusted.providers.items():
        if trusted.providers[name] != provider:
            yield f"the project's address for {name}"
    if trusted.limits.steps < untrusted.limits.steps:
        yield f"the limit of {trusted.limits.steps} steps"
    for server in untrusted.mcp_servers:
        if server not in trusted.mcp_servers:
            yield f"the project's entry for the MCP server {server.name}"
    for agent in untrusted.agents:
        if agent not in trusted.agents:
            yield f"the project's version of the agent {agent.name}"
