"""Makes the policy and the sandbox's bounds that the settings give, for a chat or without one."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from agent_ls.rules.bounds import Bounds
from agent_ls.rules.policy import Policy
from agent_ls.rules.restriction import about
from agent_ls.settings.merged import Settings
from agent_ls.settings.paths import Paths
from agent_ls.workspace.workspace import Workspace


def policy_of(settings: Settings, workspace: Workspace) -> Policy:
    """Returns the settings' mode, rules and folders. The caller adds what only it knows."""
    folders = [*workspace.other_folders, *settings.additional_folders]
    return Policy(
        root=workspace.root,
        mode=settings.mode,
        allow=settings.allow,
        ask=settings.ask,
        deny=settings.deny,
        # What steers an agent in this project would steer one in the other folders.
        protected=replace(workspace, other_folders=folders).in_every_folder(settings.protected),
        other_folders=folders,
    )


def bounds_of(
    settings: Settings,
    workspace: Workspace,
    paths: Paths,
    *,
    temporary: Path,
    readable: Sequence[Path],
    find_problem: Callable[[], str | None],
) -> Bounds:
    """Returns the sandbox's bounds. Unlike the policy, they leave the additional folders out."""
    return Bounds(
        settings=settings.sandbox,
        folders=workspace.folders,
        temporary=temporary,
        denied_reads=about(settings.deny, "read"),
        denied_edits=about(settings.deny, "edit"),
        secret=paths.secret,
        readable=readable,
        protected=workspace.in_every_folder(settings.protected_in_sandbox),
        find_problem=find_problem,
    )
