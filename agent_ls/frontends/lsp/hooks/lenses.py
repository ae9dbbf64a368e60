"""The code lenses on a hook's entry and its script, and on a file of cases."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterator

from lsprotocol import types

from agent_ls.frontends.lsp.hooks.files import HookFiles
from agent_ls.frontends.lsp.hooks.pages import Pages
from agent_ls.frontends.lsp.rpc import Rpc
from agent_ls.hooks.events import Unsupported
from agent_ls.hooks.hook import Hook
from agent_ls.project.hooks.history import can_try_on_history
from agent_ls.project.hooks.lookup import place_of, scripts_run_by
from agent_ls.project.project import Project
from agent_ls.settings.loaded import LoadedSettings
from agent_ls.util.system import file_key, path_of_uri
from agent_ls.util.text import counted
from agent_ls.workbench import cases
from agent_ls.workbench.runs.store import RunCounts

TEST, REPLAY, RUN_CASES = "agent-ls._testHook", "agent-ls._replayHook", "agent-ls._runCases"
SHOW_RUNS, TRY_ON_PAST_CALLS = "agent-ls._showRuns", "agent-ls._tryOnPastCalls"


class HookLenses:
    """Answers `textDocument/codeLens`, for one connection."""

    def __init__(
        self, rpc: Rpc, project: Callable[[], Project], hook_files: HookFiles, pages: Pages
    ) -> None:
        self._project, self._files, self._pages = project, hook_files, pages
        # The editor asks about every file, and finding the scripts parses each hook's command.
        self._scripts: tuple[LoadedSettings, dict[str, list[Hook]]] | None = None
        rpc.on_request(types.TEXT_DOCUMENT_CODE_LENS, self._lenses)

    async def _lenses(self, params: types.CodeLensParams) -> list[types.CodeLens] | None:
        uri = params.text_document.uri
        if uri.endswith(cases.SUFFIX):
            return [_at(0, types.Command("Run these cases", RUN_CASES, arguments=[uri]))]
        if not uri.startswith("file:"):
            return None
        if buttons := self._pages.lenses(path_of_uri(uri)):
            return [_at(line, command) for line, command in buttons]
        return await self._of_entries(uri) or await self._of_script(uri) or None

    async def _of_entries(self, uri: str) -> list[types.CodeLens]:
        opened, project = await self._files.open(uri), self._project()
        if not opened or opened.file.paths.root != project.paths.root:
            return []
        counts = await project.hook_records.counts((await project.settings.load()).every_hook)
        return [
            types.CodeLens(opened.positions.range((start, start)), command)
            for hook in filter(_can_run, opened.file.hooks)
            for start in [opened.file.start_of(hook)]
            for command in _commands(hook, counts.get(hook.id), uri)
        ]

    async def _of_script(self, uri: str) -> list[types.CodeLens]:
        project = self._project()
        loaded = await project.settings.load()
        if not self._scripts or self._scripts[0] is not loaded:
            self._scripts = loaded, await asyncio.to_thread(_hooks_by_script, loaded)
        hooks = self._scripts[1].get(file_key(path_of_uri(uri)), [])
        counts, commands = await project.hook_records.counts(loaded.every_hook) if hooks else {}, []
        for hook in hooks:
            commands += [types.Command(f"[{place_of(hook)}]", "")] if len(hooks) > 1 else []
            commands += _commands(hook, counts.get(hook.id), uri)
        return [_at(0, command) for command in commands]


def _hooks_by_script(loaded: LoadedSettings) -> dict[str, list[Hook]]:
    by_script = defaultdict(list)
    for hook in filter(_can_run, loaded.every_hook):
        for script in scripts_run_by(hook, loaded.root):
            by_script[file_key(script)].append(hook)
    return by_script


def _can_run(hook: Hook) -> bool:
    return hook.kind.event_type is not Unsupported and not hook.problem


def _commands(hook: Hook, counts: RunCounts | None, uri: str) -> Iterator[types.Command]:
    """Yields one hook's lenses. Each command gets the document too, which may have to be saved."""
    arguments = [hook.id, uri]
    if counts:
        failed = f", {counts.failure_count} failed" if counts.failure_count else ""
        runs = counted(counts.run_count, "run") + failed
        title = f"Last: {counts.last_outcome}, {counts.last_duration_ms} ms ({runs})"
        yield types.Command(title, SHOW_RUNS, arguments=[hook.id])
    else:
        yield types.Command("Not run yet", "")
    yield types.Command("Test", TEST, arguments=arguments)
    if counts:
        yield types.Command("Replay", REPLAY, arguments=arguments)
    if can_try_on_history(hook):
        yield types.Command("Try on past calls", TRY_ON_PAST_CALLS, arguments=arguments)


def _at(line: int, command: types.Command) -> types.CodeLens:
    position = types.Position(line, 0)
    return types.CodeLens(types.Range(position, position), command)
