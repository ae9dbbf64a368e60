"""Keeps a server's inputs and tokens out of the text that comes from it."""

from collections.abc import Mapping

from agent_ls.masking.occurrences import redact
from agent_ls.tools.mcp.server import McpServer
from agent_ls.util.json_strings import with_schema_texts
from agent_ls.util.jsonc import Json

# Hiding a shorter value would garble ordinary words.
_MIN_CHARS = 4


class Secrets:
    """What one connection has given its server, which may quote it in a result or an error."""

    def __init__(self, server: McpServer) -> None:
        self._values = {value: f"[input:{name}]" for name, value in server.values}
        passwords = {f"[input:{each.id}]" for each in server.inputs if each.is_password}
        self._secrets = {v: label for v, label in self._values.items() if label in passwords}

    def add_token(self, token: str) -> None:
        # A new dict, because threads read it.
        self._secrets = self._secrets | {token: "[token]"}

    def redact(self, text: str) -> str:
        """Hides the passwords and tokens. Other inputs, such as a folder, are of use in results."""
        return _redacted(text, self._secrets)

    def redact_entry(self, listed: Json) -> Json:
        """Redacts a listed tool or prompt, at any depth. The names that calls use stay."""
        return with_schema_texts(listed, self.redact) if self._secrets else listed

    def redact_all(self, text: str) -> str:
        """Hides every input too, for our own words about the server."""
        return _redacted(text, self._values | self._secrets)


def _redacted(text: str, labels: Mapping[str, str]) -> str:
    return redact(text, {v: label for v, label in labels.items() if len(v) >= _MIN_CHARS})
