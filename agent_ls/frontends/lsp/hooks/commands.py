"""Trying and managing hooks from the editor: the lenses, and what a Hooks view needs."""

import asyncio
from collections.abc import Awaitable, Callable
from types import SimpleNamespace
from typing import Any

from lsprotocol import types

from agent_ls.frontends import hook_report
from agent_ls.frontends.lsp.hooks.changes import HookChanges
from agent_ls.frontends.lsp.hooks.files import HookFiles
from agent_ls.frontends.lsp.rpc import Rpc
from agent_ls.hooks.events import Unsupported
from agent_ls.hooks.hook import Hook
from agent_ls.project.hooks.testing import HookTesting, Untrusted
from agent_ls.project.project import Project
from agent_ls.util import files
from agent_ls.util.system import path_of_uri
from agent_ls.util.text import counted
from agent_ls.workbench import cases
from agent_ls.workbench.trial import Trial

_TEST, _REPLAY, _RUN_CASES = "agent-ls._testHook", "agent-ls._replayHook", "agent-ls._runCases"


class HookCommands:
    """Serves the code lenses, commands and requests about hooks, for one connection."""

    def __init__(
        self,
        rpc: Rpc,
        project: Callable[[], Project],
        buffers: object,
        hook_files: HookFiles,
        changes: HookChanges,
    ) -> None:
        self._changes, self.pages = changes, SimpleNamespace()
        self._rpc, self._project, self._files = rpc, project, hook_files
        rpc.on_request(types.TEXT_DOCUMENT_CODE_LENS, self._lenses)
        rpc.offer_command(_TEST, self._test)
        rpc.offer_command(_REPLAY, self._replay)
        rpc.offer_command(_RUN_CASES, self._run_cases)

    @property
    def _service(self) -> HookTesting:
        return HookTesting(self._project())

    async def _lenses(self, params: types.CodeLensParams) -> list[types.CodeLens] | None:
        uri = params.text_document.uri
        if uri.endswith(cases.SUFFIX):
            top = types.Range(types.Position(0, 0), types.Position(0, 0))
            return [
                types.CodeLens(top, types.Command("Run these cases", _RUN_CASES, arguments=[uri]))
            ]
        opened, project = await self._files.open(uri), self._project()
        if not opened or opened.file.paths.root != project.paths.root:
            return None
        await project.hook_records.flush()
        return [
            types.CodeLens(opened.positions.range((start, start)), command)
            for hook in opened.file.hooks
            if hook.kind.event_type is not Unsupported and not hook.problem
            for start in [opened.file.start_of(hook)]
            for command in self._commands(hook)
        ]

    def _commands(self, hook: Hook) -> list[types.Command]:
        """Returns the lenses above one hook: its last run, Test, and Replay if that is possible."""
        record = self._project().hook_records.read(hook.id)
        runs = counted(record.run_count, "run")
        last = f"Last: {record.last_outcome}, {record.last_duration_ms} ms ({runs})"
        commands = [
            types.Command(last if record.run_count else "Not run yet", ""),
            types.Command("Test", _TEST, arguments=[hook.id]),
        ]
        if record.case:
            commands.append(types.Command("Replay", _REPLAY, arguments=[hook.id]))
        return commands

    async def _test(self, hook_id: Any = "") -> None:
        path = await self._service.sample_file(str(hook_id))
        await self._run_cases(path.as_uri())
        await self._rpc.show_document(path)

    async def _run_cases(self, uri: Any = "") -> None:
        test_cases = await self._service.read_cases(path := path_of_uri(str(uri)))
        await self._run_and_report("Hook test", lambda: self._service.test(test_cases, path))

    async def _replay(self, hook_id: Any = "") -> None:
        await self._run_and_report("Hook replay", lambda: self._service.replay(str(hook_id)))

    async def _run_and_report(self, title: str, run: Callable[[], Awaitable[list[Trial]]]) -> None:
        """Runs trials, asking for trust if they need it, and opens their report in the editor."""
        try:
            trials = await run()
        except Untrusted:
            await self._project().review_trust()
            self._changes.announce()
            trials = await run()
        project = self._project()
        text = project.keys.redact(hook_report.as_markdown(title, trials))
        path = project.hook_records.folder / "hook-result.md"
        files.make_private_folder(path.parent)
        await asyncio.to_thread(files.write_bytes, path, text.encode(errors="replace"), 0o600)
        await self._rpc.show_document(path)
