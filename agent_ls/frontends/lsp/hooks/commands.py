"""The commands that show a hook's runs, and try it on a sample, a run or the past calls."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from agent_ls.frontends.lsp.buffers.buffers import LspBuffers
from agent_ls.frontends.lsp.hooks import lenses
from agent_ls.frontends.lsp.hooks.batches import Batches
from agent_ls.frontends.lsp.hooks.case_pages import run_cases, try_hook
from agent_ls.frontends.lsp.hooks.changes import HookChanges
from agent_ls.frontends.lsp.hooks.files import HookFiles
from agent_ls.frontends.lsp.hooks.history_page import try_on_past_calls
from agent_ls.frontends.lsp.hooks.launcher import Launcher
from agent_ls.frontends.lsp.hooks.pages import Pages
from agent_ls.frontends.lsp.hooks.run_pages import replay, show_run, show_runs
from agent_ls.frontends.lsp.hooks.unsaved import UnsavedFiles
from agent_ls.frontends.lsp.rpc import Rpc
from agent_ls.hooks.hook import Hook
from agent_ls.project.project import Project
from agent_ls.protocol.hook_pages import SHOW_HOOK_RUN
from agent_ls.util.system import path_of_uri

_Command = Callable[[Launcher, Hook, UnsavedFiles], Awaitable[None]]


class HookCommands:
    """Routes each lens and request to its page, for one connection."""

    def __init__(
        self,
        rpc: Rpc,
        project: Callable[[], Project],
        buffers: LspBuffers,
        hook_files: HookFiles,
        changes: HookChanges,
    ) -> None:
        self.pages = Pages(rpc, project)
        batches = Batches(rpc, self.pages)
        self._lenses = lenses.HookLenses(rpc, project, hook_files, self.pages)

        def launcher() -> Launcher:
            return Launcher(project(), self.pages, batches, buffers, changes)

        def start(command: _Command, name: Any = "", uri: Any = None) -> Awaitable[None]:
            own, document = launcher(), path_of_uri(str(uri)) if uri else None
            return own.start(partial(command, own), str(name), document)

        offer = rpc.offer_command
        offer(lenses.TEST, partial(start, try_hook))
        offer(lenses.REPLAY, partial(start, replay))
        offer(lenses.TRY_ON_PAST_CALLS, partial(start, try_on_past_calls))
        offer(lenses.SHOW_RUNS, lambda hook_id="": show_runs(launcher(), str(hook_id)))
        offer(lenses.RUN_CASES, lambda uri="": run_cases(launcher(), path_of_uri(str(uri))))
        rpc.on_method(SHOW_HOOK_RUN, lambda p: show_run(launcher(), p.hook_id, p.run_id))
