"""Shows the diagnostics that hooks report, for as long as they are true.

A report is about the file as it was on disk when its hook ended. It is dropped once that changes.
While the editor has another text, it is only hidden: the editor may not have reloaded yet.
"""

import asyncio
import contextlib
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from lsprotocol import types

from agent_ls.frontends.lsp.diagnostics import SEVERITIES, Diagnostics
from agent_ls.frontends.lsp.hooks.changes import HookChanges
from agent_ls.frontends.lsp.hooks.file_version import FileVersion
from agent_ls.frontends.lsp.rpc import Rpc
from agent_ls.project.project import Project
from agent_ls.protocol.events import (
    Envelope,
    Event,
    FilesReviewed,
    HookDiagnostic,
    HookRun,
    ToolFinished,
    TurnStarted,
    Undone,
)
from agent_ls.util.system import path_of_uri

# Many editors cannot watch files, or not outside the project, so we look while there are reports.
_POLL_SECONDS = 1
_KEPT_WRITES = 2000


@dataclass(frozen=True)
class _Run:
    """Where and when a hook ran."""

    hook_id: str
    session_id: str
    turn_id: str | None
    # Its call, and that of the sub-agent which made it. Their writes come before the run.
    call_ids: frozenset[str]
    started: float


@dataclass(eq=False)
class _Report:
    """What one run found in one file."""

    run: _Run
    uri: str
    diagnostics: list[types.Diagnostic]
    version: FileVersion
    is_shown: bool = False


class HookReports:
    """Publishes and withdraws the diagnostics of hooks' runs, for one connection."""

    def __init__(
        self,
        rpc: Rpc,
        diagnostics: Diagnostics,
        project: Callable[[], Project],
        changes: HookChanges,
    ) -> None:
        self._rpc, self._diagnostics, self._project = rpc, diagnostics, project
        # By the file's key and the hook's id.
        self._reports: dict[tuple[str, str], _Report] = {}
        # Each chat's turns that have not been undone, in order.
        self._turns: dict[str, list[str | None]] = {}
        # When each file was last written, and by which call. A slow hook may end after that.
        self._writes: dict[Path, tuple[float, str | None]] = {}
        self._is_due = asyncio.Event()
        self._following: asyncio.Task[None] | None = None
        changes.subscribe(self._is_due.set)
        for method in (
            types.TEXT_DOCUMENT_DID_OPEN,
            types.TEXT_DOCUMENT_DID_CHANGE,
            types.TEXT_DOCUMENT_DID_CLOSE,
        ):
            rpc.on(method, lambda p: self._on_document(p.text_document.uri))
        rpc.on(types.TEXT_DOCUMENT_DID_SAVE, lambda p: self._on_save(p.text_document.uri))

    def follow(self, envelope: Envelope, event: Event) -> None:
        """Takes note of one of a session's events."""
        if isinstance(event, HookRun):
            self._add_run(envelope, event)
        elif isinstance(event, ToolFinished):
            changed = (file.uri for file in event.changes or () if not file.is_put_back)
            self._on_write(changed, event.call_id)
        elif isinstance(event, FilesReviewed) and event.verdict == "reverted":
            self._on_write(event.uris, None)
        elif isinstance(event, TurnStarted):
            self._turns.setdefault(envelope.session_id, []).append(envelope.turn_id)
        elif isinstance(event, Undone):
            turns = self._turns.get(envelope.session_id, [])
            del turns[turns.index(event.from_turn_id) if event.from_turn_id in turns else 0 :]
            self._drop(lambda report: self._is_undone(report.run))
        if isinstance(event, ToolFinished | FilesReviewed | Undone):
            self._is_due.set()

    def _add_run(self, envelope: Envelope, event: HookRun) -> None:
        """Puts a run's diagnostics in place of that hook's earlier ones.

        A run for a call on a file replaces those of that file, and any other run replaces them all.
        A failed run changes nothing.
        """
        if event.outcome == "failed" or not (event.diagnostics or self._reports):
            return
        run = _Run(
            event.hook_id,
            envelope.session_id,
            envelope.turn_id,
            frozenset(filter(None, (event.call_id, envelope.parent_call_id))),
            time.monotonic() - event.duration_ms / 1000,
        )
        if self._is_undone(run):
            return
        earlier = [each.uri for each in self._reports.values() if each.run.hook_id == run.hook_id]
        key_of = self._diagnostics.key_of
        by_key: dict[str, tuple[str, list[types.Diagnostic]]] = {
            key_of(uri): (uri, []) for uri in ([event.uri] if event.uri else earlier)
        }
        for finding in event.diagnostics or ():
            own = by_key.setdefault(key_of(finding.uri), (finding.uri, []))[1]
            own.append(_as_lsp(finding, event.shown_name))
        open_names = {path.name for path in self._open_texts()}
        for key, (uri, diagnostics) in by_key.items():
            known, path = self._reports.get((key, run.hook_id)), path_of_uri(uri)
            if self._is_overtaken(run, path) or (known and known.run.started > run.started):
                continue
            report = _Report(run, uri, diagnostics, FileVersion(path))
            self._reports[key, run.hook_id] = report
            # An open file's text must be compared first.
            self._show(report, is_shown=path.name not in open_names)
            if not diagnostics:
                del self._reports[key, run.hook_id]
        self._is_due.set()
        if not self._following or self._following.done():
            self._following = asyncio.create_task(self._follow_while_any())

    def _is_undone(self, run: _Run) -> bool:
        return bool(run.turn_id) and run.turn_id not in self._turns.get(run.session_id, ())

    def _is_overtaken(self, run: _Run, path: Path) -> bool:
        """Returns whether another has written to the file since the run began."""
        moment, call_id = self._writes.get(path, (0, None))
        return moment > run.started and call_id not in run.call_ids

    def _on_write(self, uris: Iterable[str], call_id: str | None) -> None:
        self._note_writes(uris, call_id)
        self._drop(lambda report: self._is_overtaken(report.run, report.version.path))

    def _on_save(self, uri: str) -> None:
        # It may have saved the same text, so the comparison decides about the present reports.
        self._note_writes([uri], None)
        self._on_document(uri)

    def _note_writes(self, uris: Iterable[str], call_id: str | None) -> None:
        for path in map(path_of_uri, uris):
            self._writes.pop(path, None)
            self._writes[path] = time.monotonic(), call_id
        for path in list(self._writes)[:-_KEPT_WRITES]:
            del self._writes[path]

    def _on_document(self, uri: str) -> None:
        name = path_of_uri(uri).name
        if any(report.version.path.name == name for report in self._reports.values()):
            self._is_due.set()

    async def _follow_while_any(self) -> None:
        while self._reports:
            self._is_due.clear()
            await self._compare_files()
            await self._compare_hooks()
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._is_due.wait(), _POLL_SECONDS)

    async def _compare_files(self) -> None:
        reports, texts = dict(self._reports), self._open_texts()
        states = await asyncio.to_thread(
            lambda: {key: report.version.state(texts) for key, report in reports.items()}
        )
        present = self._open_texts()
        moved_on = {path.name for path, _ in present.items() ^ texts.items()}
        for key, report in reports.items():
            if self._reports.get(key) is not report:
                continue
            is_shown = states[key] == "same"
            if is_shown != report.is_shown and report.version.path.name not in moved_on:
                self._show(report, is_shown=is_shown)
        changed = {reports[key] for key, state in states.items() if state == "changed"}
        self._drop(changed.__contains__)

    async def _compare_hooks(self) -> None:
        """Drops the reports of hooks that are off, gone or no longer trusted."""
        for session_id in {report.run.session_id for report in self._reports.values()}:
            runs = {r.run for r in self._reports.values() if r.run.session_id == session_id}
            loaded, is_trusted = await self._project().load_with_trust(session_id)
            settings = loaded.settings(is_trusted=bool(is_trusted))
            powers = (*settings.template_powers.values(), *settings.agent_powers.values())
            ids = {hook.id for each in (settings, *powers) for hook in each.hooks}
            ended = {run for run in runs if run.hook_id not in ids}
            self._drop(lambda report, ended=ended: report.run in ended)

    def _open_texts(self) -> dict[Path, str]:
        documents = self._rpc.workspace.text_documents.values()
        return {
            path_of_uri(each.uri): each.source for each in documents if each.uri.startswith("file:")
        }

    def _show(self, report: _Report, *, is_shown: bool) -> None:
        report.is_shown = is_shown
        shown = report.diagnostics if is_shown else []
        self._diagnostics.replace(report.uri, report.run.hook_id, shown)

    def _drop(self, is_outdated: Callable[[_Report], bool]) -> None:
        for key in [key for key, report in self._reports.items() if is_outdated(report)]:
            self._show(self._reports.pop(key), is_shown=False)


def _as_lsp(finding: HookDiagnostic, hook: str) -> types.Diagnostic:
    # A client clips the end to the line's length.
    line = types.Range(
        types.Position(finding.line - 1, 0), types.Position(finding.line - 1, 10_000)
    )
    return types.Diagnostic(line, finding.message, SEVERITIES[finding.severity], source=hook)
