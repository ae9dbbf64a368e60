"""The language features of hook files: diagnostics, fixes, completion, hover and definition."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from lsprotocol import types

from agent_ls.frontends.lsp.diagnostics import SEVERITIES, Diagnostics
from agent_ls.frontends.lsp.positions import Positions
from agent_ls.frontends.lsp.rpc import Rpc
from agent_ls.settings.paths import Paths
from agent_ls.util.system import path_of_uri
from agent_ls.workbench.checks import HookFile, LocatedFinding, may_be_hook_file, open_hook_file
from agent_ls.workbench.help import HookFileHelp
from agent_ls.workbench.runnable import repair_script

_REPAIR_SCRIPT = "agent-ls._mendScript"
_PAUSE_SECONDS = 0.1
_KINDS = {
    "event": types.CompletionItemKind.Event,
    "key": types.CompletionItemKind.Property,
    "value": types.CompletionItemKind.Value,
}


@dataclass(frozen=True)
class OpenedHookFile:
    """A parsed hook file, with the mapping between its offsets and LSP's positions."""

    file: HookFile
    positions: Positions


class HookFiles:
    """Checks the hook files that are open and answers requests about them, for one connection."""

    def __init__(self, rpc: Rpc, paths: Callable[[], Paths], diagnostics: Diagnostics) -> None:
        self._rpc, self._paths, self._diagnostics = rpc, paths, diagnostics
        self._checking: dict[str, asyncio.Task[None]] = {}
        rpc.on(types.TEXT_DOCUMENT_DID_OPEN, lambda p: self._check_soon(p.text_document.uri))
        rpc.on(types.TEXT_DOCUMENT_DID_CHANGE, lambda p: self._check_soon(p.text_document.uri))
        # A saved script may be the one that was missing.
        rpc.on(types.TEXT_DOCUMENT_DID_SAVE, lambda _: self._check_all())
        rpc.on(types.TEXT_DOCUMENT_DID_CLOSE, lambda p: self._closed(p.text_document.uri))
        rpc.on_request(
            types.TEXT_DOCUMENT_COMPLETION, self._complete, types.CompletionOptions(['"', "|"])
        )
        rpc.on_request(types.TEXT_DOCUMENT_HOVER, self._hover)
        rpc.on_request(types.TEXT_DOCUMENT_DEFINITION, self._definition)
        rpc.offer_command(_REPAIR_SCRIPT, self._repair_script)

    async def open(self, uri: str) -> OpenedHookFile | None:
        """Parses the editor's text of a document. Returns None unless it is an open hook file."""
        text = self._rpc.text_of(uri) if _may_be_hook_uri(uri) else None
        if text is None:
            return None
        file = await asyncio.to_thread(open_hook_file, path_of_uri(uri), text, self._paths())
        if not file:
            return None
        return OpenedHookFile(file, Positions(text, self._rpc.workspace.position_codec))

    async def fixes(self, params: types.CodeActionParams) -> list[types.CodeAction]:
        """Returns the quick fixes for the findings that touch the range."""
        uri = params.text_document.uri
        if not (opened := await self.open(uri)):
            return []
        start, end = map(opened.positions.offset, (params.range.start, params.range.end))
        near = [
            located
            for located in await asyncio.to_thread(opened.file.check)
            if located.span[0] <= end and start <= located.span[1]
        ]
        return [action for located in near if (action := _fix(uri, located, opened.positions))]

    def _check_all(self) -> None:
        for uri in list(self._checking):
            self._check_soon(uri)

    def _check_soon(self, uri: str) -> None:
        """Checks a document once the typing pauses."""
        if _may_be_hook_uri(uri):
            if earlier := self._checking.get(uri):
                earlier.cancel()
            self._checking[uri] = asyncio.create_task(self._check(uri))

    def _closed(self, uri: str) -> None:
        if task := self._checking.pop(uri, None):
            task.cancel()
            self._diagnostics.replace(uri, "settings", [])

    async def _check(self, uri: str) -> None:
        await asyncio.sleep(_PAUSE_SECONDS)
        if opened := await self.open(uri):
            findings = await asyncio.to_thread(opened.file.check)
            self._diagnostics.replace(
                uri, "settings", [_diagnostic(located, opened.positions) for located in findings]
            )

    async def _complete(self, params: types.CompletionParams) -> list[types.CompletionItem] | None:
        if not (opened := await self.open(params.text_document.uri)):
            return None
        suggestions = await asyncio.to_thread(
            HookFileHelp(opened.file).complete, opened.positions.offset(params.position)
        )
        return [
            types.CompletionItem(
                suggestion.label,
                kind=_KINDS[suggestion.kind],
                documentation=types.MarkupContent(
                    types.MarkupKind.Markdown, suggestion.documentation
                ),
                filter_text=suggestion.text,
                text_edit=types.TextEdit(opened.positions.range(suggestion.span), suggestion.text),
            )
            for suggestion in suggestions
        ]

    async def _hover(self, params: types.HoverParams) -> types.Hover | None:
        if not (opened := await self.open(params.text_document.uri)):
            return None
        hover = HookFileHelp(opened.file).hover(opened.positions.offset(params.position))
        if not hover:
            return None
        text, span = hover
        return types.Hover(
            types.MarkupContent(types.MarkupKind.Markdown, text), opened.positions.range(span)
        )

    async def _definition(self, params: types.DefinitionParams) -> list[types.Location] | None:
        if not (opened := await self.open(params.text_document.uri)):
            return None
        scripts = await asyncio.to_thread(
            HookFileHelp(opened.file).scripts_at, opened.positions.offset(params.position)
        )
        return [
            types.Location(script.as_uri(), opened.positions.range((0, 0))) for script in scripts
        ]

    async def _repair_script(self, uri: Any = "", script: Any = "") -> None:
        """Repairs a script, but only one that a current finding in that file offers to repair."""
        opened = await self.open(str(uri))
        fixes = (
            located.finding.fix
            for located in (await asyncio.to_thread(opened.file.check) if opened else ())
        )
        for path in {
            fix.script for fix in fixes if fix and fix.script and str(fix.script) == script
        }:
            await asyncio.to_thread(repair_script, path)
        self._check_all()


def _may_be_hook_uri(uri: str) -> bool:
    return uri.startswith("file:") and may_be_hook_file(path_of_uri(uri))


def _diagnostic(located: LocatedFinding, positions: Positions) -> types.Diagnostic:
    finding = located.finding
    message = (
        finding.message[0].upper() + finding.message[1:]
        if finding.message.startswith("the ")
        else finding.message
    )
    return types.Diagnostic(
        positions.range(located.span), message, SEVERITIES[finding.severity], source="agent-ls"
    )


def _fix(uri: str, located: LocatedFinding, positions: Positions) -> types.CodeAction | None:
    fix = located.finding.fix
    if not (fix and (located.edit or fix.script)):
        return None
    action = types.CodeAction(
        fix.title,
        types.CodeActionKind.QuickFix,
        [_diagnostic(located, positions)],
        is_preferred=True,
    )
    if located.edit:
        edit = types.TextEdit(positions.range(located.edit[0]), located.edit[1])
        action.edit = types.WorkspaceEdit(changes={uri: [edit]})
    else:
        action.command = types.Command(fix.title, _REPAIR_SCRIPT, arguments=[uri, str(fix.script)])
    return action
