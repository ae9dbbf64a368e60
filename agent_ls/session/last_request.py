"""Keeps a session's last request to a model, so that the user can open it."""

import contextlib
from collections.abc import Callable
from pathlib import Path

from agent_ls.masking.request_text import request_text
from agent_ls.models.base import Request
from agent_ls.util import files
from agent_ls.util.text import timestamp


class LastRequest:
    """Holds the request in memory until it is wanted, since writing it at every step is slow."""

    def __init__(self, path: Path, redact: Callable[[str], str]) -> None:
        """`redact` takes the providers' keys out of what is stored."""
        self.path, self._redact = path, redact
        self._unsaved: tuple[Request, str, str] | None = None

    def keep(self, request: Request, provider: str) -> None:
        self._unsaved = request, provider, timestamp()

    def forget(self) -> None:
        self._unsaved = None

    def text(self) -> str | None:
        """Returns None if no request is known. Call it in a thread."""
        if unsaved := self._unsaved:
            return self._redact(request_text(*unsaved))
        with contextlib.suppress(OSError):
            return self.path.read_bytes().decode(errors="replace")
        return None

    def save(self) -> bool:
        """Brings the file up to date, and returns whether there is one. Call it in a thread."""
        if unsaved := self._unsaved:
            try:
                files.write_bytes(self.path, (self.text() or "").encode(errors="replace"), 0o600)
            except OSError:
                return False
            if self._unsaved is unsaved:
                self.forget()
        return self.path.exists()
