"""Doctor's account of the administrator's limits."""

import os
from collections.abc import Iterator

from agent_ls.models.catalog import unknown_provider
from agent_ls.protocol.private import Check
from agent_ls.settings.administrator import Administrator
from agent_ls.settings.loaded import LoadedSettings
from agent_ls.settings.merged import Settings
from agent_ls.util.system import can_plain_user_replace


def policy_checks(loaded: LoadedSettings, settings: Settings) -> Iterator[Check]:
    """Yields the limits in force, and what is wrong with them. It reads the disk."""
    administrator = Administrator.of(loaded.layers)
    path = administrator.path
    if administrator.is_broken:
        message = f"No prompt runs, and no model or MCP server is used, until {path} is mended."
        yield Check(topic="policy", status="error", message=message)
    elif limits := list(_limits(administrator, settings)):
        yield Check(topic="policy", status="ok", message="\n".join([f"From {path}.", *limits]))
        for message in _slips(administrator, settings):
            yield Check(topic="policy", status="warning", message=message)
    elif os.path.isfile(path):
        yield Check(topic="policy", status="ok", message=f"{path} sets no limits.")


def _limits(administrator: Administrator, settings: Settings) -> Iterator[str]:
    if settings.mode_limits.listed is not None:
        yield settings.mode_limits.summary
    if settings.model_limits.patterns is not None:
        yield settings.model_limits.summary
    if settings.server_limits.listed is not None:
        yield settings.server_limits.summary
    if settings.sandbox.locked_by:
        yield "The sandbox is required."
    elif administrator.requires_sandbox:
        yield "The sandbox is required, but a user may let a command run outside it."
    if administrator.requires_masking:
        yield "Masking is required."


def _slips(administrator: Administrator, settings: Settings) -> Iterator[str]:
    """Yields a warning for each part of the policy that is unlikely to do what was meant."""
    values = administrator.values
    if can_plain_user_replace(administrator.path):
        yield (
            f"An ordinary user can change {administrator.path}. "
            "Let only administrators write to it and its folder."
        )
    for pattern in values.allowed_models or ():
        if unknown_provider(pattern, values.providers):
            key = f"providers.{pattern.partition('/')[0]}.baseUrl"
            yield f'{pattern} allows nothing until the same file has "{key}".'
    for name in settings.server_limits.undefined_names:
        yield f'The name {name} allows nothing until the same file has "mcpServers.{name}".'
