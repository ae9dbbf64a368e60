"""Publishes the diagnostics of hooks and of settings files to the editor."""

from lsprotocol import types

from agent_ls.frontends.lsp.rpc import Rpc
from agent_ls.util.system import file_key, path_of_uri

SEVERITIES = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "info": types.DiagnosticSeverity.Information,
    "hint": types.DiagnosticSeverity.Hint,
}


class Diagnostics:
    """Keeps each file's diagnostics by owner, for the life of the server.

    An owner is a hook's id, or "settings". LSP replaces all of a file's diagnostics at once, so
    each update must send those of the other owners too.
    """

    def __init__(self, rpc: Rpc) -> None:
        self._rpc = rpc
        self._by_file: dict[str, dict[str, list[types.Diagnostic]]] = {}
        # Each file's URI as we first had it, since clients spell one in several ways.
        self._uris: dict[str, str] = {}
        self._keys: dict[str, str] = {}

    def replace(self, uri: str, owner: str, diagnostics: list[types.Diagnostic]) -> None:
        """Replaces one owner's diagnostics for a file, and publishes all of that file's."""
        key = self.key_of(uri)
        owners = self._by_file.setdefault(key, {})
        if owners.pop(owner, None) is None and not diagnostics and owner != "settings":
            return
        if diagnostics:
            owners[owner] = diagnostics
        combined = [diagnostic for own in owners.values() for diagnostic in own]
        params = types.PublishDiagnosticsParams(self._uris.setdefault(key, uri), combined)
        self._rpc.text_document_publish_diagnostics(params)

    def key_of(self, uri: str) -> str:
        """Returns one string for every URI of a file. It stays, even if a link is removed."""
        if uri not in self._keys:
            self._keys[uri] = file_key(path_of_uri(uri))
        return self._keys[uri]
