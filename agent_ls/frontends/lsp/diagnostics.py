"""Publishes diagnostics. LSP replaces a file's all at once, and several owners may have some."""

import os
from collections import defaultdict
from pathlib import Path

from lsprotocol import types

from agent_ls.frontends.lsp.rpc import Rpc
from agent_ls.protocol.events import HookDiagnostic, HookRun
from agent_ls.util.system import comparable, path_of_uri

SEVERITIES = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "info": types.DiagnosticSeverity.Information,
    "hint": types.DiagnosticSeverity.Hint,
}


class Diagnostics:
    def __init__(self, rpc: Rpc) -> None:
        self._rpc = rpc
        self._by_file: dict[str, dict[str, list[types.Diagnostic]]] = defaultdict(dict)
        # Each file's URI as we first had it, since clients spell one in several ways.
        self._uris: dict[str, str] = {}

    def replace(self, uri: str, owner: str, diagnostics: list[types.Diagnostic]) -> None:
        key = comparable(Path(os.path.realpath(path_of_uri(uri))))
        owners = self._by_file[key]
        if owners.pop(owner, None) is None and not diagnostics and owner != "settings":
            return
        owners |= {owner: diagnostics} if diagnostics else {}
        every = [diagnostic for own in owners.values() for diagnostic in own]
        params = types.PublishDiagnosticsParams(self._uris.setdefault(key, uri), every)
        self._rpc.text_document_publish_diagnostics(params)

    def take_from(self, run: HookRun) -> None:
        """A run replaces its hook's findings for its call's file, or with no such file, for all."""
        if run.outcome == "failed":
            return
        earlier = [
            self._uris[key] for key, owners in self._by_file.items() if run.hook_id in owners
        ]
        found: dict[str, list[HookDiagnostic]] = {
            uri: [] for uri in ([run.uri] if run.uri else earlier)
        }
        for finding in run.diagnostics or ():
            found.setdefault(finding.uri, []).append(finding)
        for uri, findings in found.items():
            self.replace(uri, run.hook_id, [_as_lsp(finding, run.hook) for finding in findings])


def _as_lsp(finding: HookDiagnostic, hook: str) -> types.Diagnostic:
    # A client clips the end to the line's length.
    line = types.Range(
        types.Position(finding.line - 1, 0), types.Position(finding.line - 1, 10_000)
    )
    return types.Diagnostic(line, finding.message, SEVERITIES[finding.severity], source=hook)
