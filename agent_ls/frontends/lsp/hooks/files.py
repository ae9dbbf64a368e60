"""The language features of hook files and files of test cases, such as fixes and completion."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lsprotocol import types

from agent_ls.editor import OwnEdit
from agent_ls.frontends.lsp.diagnostics import Diagnostics
from agent_ls.frontends.lsp.hooks.changes import HookChanges
from agent_ls.frontends.lsp.hooks.findings import (
    CREATE_SCRIPT,
    REPAIR_SCRIPT,
    as_diagnostic,
    quick_fixes,
)
from agent_ls.frontends.lsp.positions import Positions
from agent_ls.frontends.lsp.rpc import Rpc
from agent_ls.project.project import Project
from agent_ls.settings.findings import Fix
from agent_ls.store.replay import SessionError
from agent_ls.util.system import path_of_uri
from agent_ls.workbench import cases
from agent_ls.workbench.checking import case_fields
from agent_ls.workbench.checking.case_checks import CaseDocument, open_case_file
from agent_ls.workbench.checking.case_help import CaseHelp
from agent_ls.workbench.checking.checks import (
    CheckedFile,
    HookFile,
    may_be_hook_file,
    open_hook_file,
)
from agent_ls.workbench.checking.help import HookFileHelp
from agent_ls.workbench.checking.runnable import repair_script
from agent_ls.workbench.writing.starters import (
    create_script,
    first_line_to_write,
    is_guards_starter,
)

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
    """Checks the open hook files and files of cases, and serves them, for one connection."""

    def __init__(
        self,
        rpc: Rpc,
        project: Callable[[], Project],
        diagnostics: Diagnostics,
        changes: HookChanges,
    ) -> None:
        self._rpc, self._project, self._diagnostics = rpc, project, diagnostics
        self._changes = changes
        self._checking: dict[str, asyncio.Task[None]] = {}
        rpc.on(types.TEXT_DOCUMENT_DID_OPEN, lambda p: self._check_soon(p.text_document.uri))
        rpc.on(types.TEXT_DOCUMENT_DID_CHANGE, lambda p: self._check_soon(p.text_document.uri))
        # A script that was missing may be there now, or a hook that a case names.
        changes.subscribe(self._check_all)
        rpc.on(types.TEXT_DOCUMENT_DID_CLOSE, lambda p: self._closed(p.text_document.uri))
        rpc.on_request(
            types.TEXT_DOCUMENT_COMPLETION, self._complete, types.CompletionOptions(['"', "|"])
        )
        rpc.on_request(types.TEXT_DOCUMENT_HOVER, self._hover)
        rpc.on_request(types.TEXT_DOCUMENT_DEFINITION, self._definition)
        rpc.offer_command(REPAIR_SCRIPT, self._repair_script)
        rpc.offer_command(CREATE_SCRIPT, self._create_script)

    async def open(self, uri: str) -> OpenedHookFile | None:
        """Parses the editor's text of a document. Returns None unless it is an open hook file."""
        text = self._rpc.text_of(uri) if _may_be_hook_uri(uri) else None
        if text is None:
            return None
        paths = self._project().paths
        file = await asyncio.to_thread(open_hook_file, path_of_uri(uri), text, paths)
        return OpenedHookFile(file, self._positions(file)) if file else None

    async def fixes(self, params: types.CodeActionParams) -> list[types.CodeAction]:
        """Returns the quick fixes for the findings that touch the range."""
        uri = params.text_document.uri
        if not (file := await self._open_any(uri)):
            return []
        return await asyncio.to_thread(quick_fixes, uri, file, params.range, self._positions(file))

    async def _open_any(self, uri: str) -> HookFile | CaseDocument | None:
        if not _is_case_uri(uri):
            opened = await self.open(uri)
            return opened.file if opened else None
        if (text := self._rpc.text_of(uri)) is None:
            return None
        case_fields.build_models()
        paths = self._project().paths
        return await asyncio.to_thread(open_case_file, path_of_uri(uri), text, paths)

    def _positions(self, file: CheckedFile) -> Positions:
        return Positions(file.outline.text, self._rpc.workspace.position_codec)

    def _check_all(self) -> None:
        for uri in list(self._checking):
            self._check_soon(uri)

    def _check_soon(self, uri: str) -> None:
        """Checks a document once the typing pauses."""
        if _may_be_hook_uri(uri) or _is_case_uri(uri):
            if earlier := self._checking.get(uri):
                earlier.cancel()
            self._checking[uri] = asyncio.create_task(self._check(uri))

    def _closed(self, uri: str) -> None:
        if task := self._checking.pop(uri, None):
            task.cancel()
            self._diagnostics.replace(uri, "settings", [])

    async def _check(self, uri: str) -> None:
        await asyncio.sleep(_PAUSE_SECONDS)
        if file := await self._open_any(uri):
            findings, positions = await asyncio.to_thread(file.check), self._positions(file)
            self._diagnostics.replace(
                uri, "settings", [as_diagnostic(located, positions) for located in findings]
            )

    async def _complete(self, params: types.CompletionParams) -> list[types.CompletionItem] | None:
        if not (file := await self._open_any(params.text_document.uri)):
            return None
        positions = self._positions(file)
        helper = HookFileHelp(file) if isinstance(file, HookFile) else CaseHelp(file)
        suggestions = await asyncio.to_thread(helper.complete, positions.offset(params.position))
        return [
            types.CompletionItem(
                suggestion.label,
                kind=_KINDS[suggestion.kind],
                documentation=types.MarkupContent(
                    types.MarkupKind.Markdown, suggestion.documentation
                ),
                filter_text=suggestion.text,
                text_edit=types.TextEdit(positions.range(suggestion.span), suggestion.text),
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
        if any(fix.starter is None for fix in await self._offered_fixes(str(uri), script)):
            await asyncio.to_thread(repair_script, Path(script))
        self._changes.announce()

    async def _create_script(self, uri: Any = "", script: Any = "") -> None:
        """Writes a missing script's starter as the user's own edit, and opens it."""
        starters = [
            fix.starter for fix in await self._offered_fixes(str(uri), script) if fix.starter
        ]
        if not starters:
            self._check_all()
            raise SessionError(f"{script} was not created, since no hook here lacks it any more.")
        # Several hooks may share the script, and a guard among them decides.
        path, text = Path(script), max(starters, key=is_guards_starter)

        def write() -> list[OwnEdit]:
            create_script(path, text)
            return [OwnEdit(path, b"", text.encode())]

        try:
            await self._project().trust.make_own_edits(write)
        except OSError as error:
            raise SessionError(f"{path} was not created: {error.strerror}.") from None
        self._changes.announce()
        await self._rpc.show_document(path, first_line_to_write(text))

    async def _offered_fixes(self, uri: str, script: object) -> list[Fix]:
        """Returns a file's current fixes for this script. A command may do only what they offer."""
        opened = await self.open(uri)
        return [
            fix
            for located in (await asyncio.to_thread(opened.file.check) if opened else ())
            for fix in located.finding.fixes
            if fix.script and str(fix.script) == script
        ]


def _may_be_hook_uri(uri: str) -> bool:
    return uri.startswith("file:") and may_be_hook_file(path_of_uri(uri)) and not _is_case_uri(uri)


def _is_case_uri(uri: str) -> bool:
    return uri.startswith("file:") and uri.endswith(cases.SUFFIX)
