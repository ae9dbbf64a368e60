"""Serves the requests of a Hooks view."""

from collections.abc import Callable

from agent_ls.frontends.lsp.hooks.changes import HookChanges
from agent_ls.frontends.lsp.rpc import Rpc
from agent_ls.project.hooks.listing import HookListing
from agent_ls.project.project import Project
from agent_ls.protocol.hooks import LIST_HOOKS, SWITCH_HOOK, SwitchHookParams


def route_listing(rpc: Rpc, project: Callable[[], Project], changes: HookChanges) -> None:
    async def switch(params: SwitchHookParams) -> None:
        try:
            await HookListing(project()).switch(params.hook_id, is_on=params.is_on)
        finally:
            changes.announce()

    async def dismiss() -> None:
        await HookListing(project()).dismiss_vanished()
        changes.refresh_client()

    rpc.offer_command("agent-ls._dismissVanishedGuards", dismiss)
    rpc.on_method(LIST_HOOKS, lambda p: HookListing(project()).list_hooks(p.session_id))
    rpc.on_method(SWITCH_HOOK, switch)
