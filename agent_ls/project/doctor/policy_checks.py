"""Doctor's account of the administrator's limits."""

from collections.abc import Iterator
from pathlib import Path

from agent_ls.models.catalog import unknown_provider
from agent_ls.protocol.private import Check
from agent_ls.settings.layer import Layer
from agent_ls.settings.loaded import LoadedSettings
from agent_ls.settings.merged import Settings
from agent_ls.settings.policy.administrator import Administrator
from agent_ls.settings.policy.overrides import overrides
from agent_ls.settings.sections.telemetry import content_ban
from agent_ls.settings.watch import Watch
from agent_ls.util.system import can_plain_user_replace
from agent_ls.util.text import counted


def policy_checks(
    loaded: LoadedSettings, settings: Settings, *, is_trusted: bool
) -> Iterator[Check]:
    """Yields the limits in force, and what is wrong with them. It reads the disk.

    Any mistake in the file is an error here, since a rollout script reads only the exit code.
    """
    administrator = settings.administrator
    layer = next(layer for layer in loaded.layers if layer.is_administrators)
    path = administrator.path
    if administrator.is_broken:
        message = f"No prompt runs, and no model or MCP server is used, until {path} is fixed."
        # A file that cannot be opened gets no line among the settings' problems.
        yield Check(topic="policy", status="error", message=f"{message}\n{layer.errors[0]}")
        return
    text = Watch().read_text(path)
    if text is None:
        yield from _no_policy(path)
        return
    if not text.strip("\ufeff \t\r\n"):
        message = f"{path} is empty. Copy the policy there again, or remove the file."
        yield Check(topic="policy", status="error", message=message)
        return
    if mistakes := sum(finding.severity != "hint" for finding in layer.findings):
        message = f"{path} has {counted(mistakes, 'mistake')}. See the settings lines below."
        yield Check(topic="policy", status="error", message=message)
    if limits := [*_limits(administrator, settings), *_other_limits(layer)]:
        yield Check(topic="policy", status="ok", message="\n".join([f"From {path}.", *limits]))
        for message in _slips(administrator, settings):
            yield Check(topic="policy", status="warning", message=message)
    elif not mistakes:
        yield Check(topic="policy", status="ok", message=f"{path} sets no limits.")
    # The others are among the settings' warnings.
    for each in overrides(loaded.in_force(is_trusted=is_trusted)):
        if not each.is_protection:
            yield Check(topic="policy", status="warning", message=each.message)


def _no_policy(path: Path) -> Iterator[Check]:
    yield Check(topic="policy", status="ok", message=f"There is none at {path}.")
    for other in Watch().list_folder(path.parent):
        if ".json" in other.name.lower():
            message = f"{other} is not read. If it is the policy, rename it to {path.name}."
            yield Check(topic="policy", status="warning", message=message)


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


def _other_limits(layer: Layer) -> Iterator[str]:
    values = layer.values.limits.model_dump(by_alias=True, exclude_unset=True, exclude_none=True)
    if values:
        yield f"Limits: {', '.join(f'{key} {value:.10g}' for key, value in values.items())}."
    if layer.deny or layer.ask:
        deny, ask = counted(len(layer.deny), "deny rule"), counted(len(layer.ask), "ask rule")
        yield f"It has {deny} and {ask}."
    if content_ban([layer]):
        yield "Traces may have no content."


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
