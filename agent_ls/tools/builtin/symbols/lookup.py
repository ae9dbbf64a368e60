"""One call's requests to the language servers, and the files that it reads for them."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from agent_ls.editor import LanguageError
from agent_ls.protocol.language import Action, LanguageParams, LanguageResult, Location, Symbol
from agent_ls.tools.base import ToolError
from agent_ls.tools.builtin.reading import text_file
from agent_ls.util.system import path_of_uri
from agent_ls.util.text import LSP_LINE
from agent_ls.workspace.workspace import Workspace


@dataclass(frozen=True)
class Place:
    """Where a symbol's name starts."""

    path: Path
    # Counted from 0.
    line: int
    before: str


@dataclass
class Lookup:
    """Asks the language servers for one call, and keeps the files that it reads for that."""

    workspace: Workspace
    _lines: dict[Path, list[str]] = field(default_factory=dict)
    _outlines: dict[Path, list[Symbol]] = field(default_factory=dict)

    async def ask(
        self,
        action: Action,
        about: Place | Path | None,
        text: str | None = None,
        related: Sequence[Path] = (),
    ) -> LanguageResult:
        """Returns the language server's answer. Raises ToolError if there is none."""
        place = about if isinstance(about, Place) else None
        path = about.path if isinstance(about, Place) else about
        params = LanguageParams(
            action=action,
            uri=path and path.as_uri(),
            line=place and place.line,
            before=place and place.before,
            text=text,
            touched=[],
            related=[each.as_uri() for each in related],
        )
        servers = self.workspace.view.language_servers
        assert servers, "the tools are offered only with language servers"
        try:
            return await servers.ask(params)
        except LanguageError as error:
            raise ToolError(str(error)) from None

    def lines_of(self, path: Path) -> list[str]:
        """Returns a file's lines, with any unsaved changes. Raises ToolError. Use a thread."""
        if path not in self._lines:
            if (file := text_file.load(self.workspace, path)) is None:
                raise ToolError(f"There is no file {self.workspace.show(path)}.")
            self._lines[path] = LSP_LINE.findall(file.text)
        return self._lines[path]

    async def outline(self, path: Path) -> list[Symbol]:
        if path not in self._outlines:
            await asyncio.to_thread(self.lines_of, path)
            symbols = (await self.ask("outline", path)).symbols or []
            self._outlines[path] = sorted(symbols, key=lambda each: (each.line, len(each.parents)))
        return self._outlines[path]

    async def definitions(self, place: Place) -> list[Location]:
        return (await self.ask("definition", place)).locations or []


def path_of(location: Location) -> Path | None:
    """Returns the location's file, or None if it is in an archive or a document with no file."""
    return path_of_uri(location.uri) if location.uri.startswith("file:") else None
