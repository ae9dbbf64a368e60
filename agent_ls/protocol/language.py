"""The private request that has a client ask the user's own language servers."""

from typing import Literal

from pydantic import Field

from agent_ls.protocol.base import WireModel
from agent_ls.protocol.content import Range
from agent_ls.protocol.methods import Method

Action = Literal["definition", "references", "hover", "outline", "symbols", "rename"]


class TouchedFile(WireModel):
    """A file that has changed on disk, which the language servers may not have noticed."""

    uri: str
    is_deleted: bool | None = None


class LanguageParams(WireModel):
    """Asks a client that announced `agentLs._language`. An error's message is for the model."""

    action: Action
    uri: str | None = None
    """The file in question. The client opens it unseen, and waits for its language server."""
    line: int | None = None
    """The symbol's line, counted from 0."""
    before: str | None = None
    """That line's text before the symbol. Each language server counts columns in its own way."""
    text: str | None = None
    """The query for `symbols`, or the new name for `rename`."""
    touched: list[TouchedFile]
    related: list[str]
    """More files to open unseen, since a language server may know only those that are open."""


class Location(WireModel):
    """A symbol's name in a file."""

    uri: str
    line: int = Field(ge=0)
    """Counted from 0."""
    character: int
    """In any unit, so it is only near the name."""
    last_line: int | None = None
    """Where the symbol's whole declaration ends, if that is known."""


class Symbol(Location):
    """A declaration."""

    name: str
    kind: int
    """LSP's `SymbolKind`."""
    parents: list[str]
    """The names of the symbols around it, the outermost first."""
    detail: str | None = None


class TextEdit(WireModel):
    """New text for a range."""

    range: Range
    new_text: str


class FileEdits(WireModel):
    """Edits whose ranges are all about the file as it is now."""

    uri: str
    edits: list[TextEdit]


class FileMove(WireModel):
    """A file that a rename would also move."""

    old_uri: str
    new_uri: str


class LanguageResult(WireModel):
    """The language servers' answer, in the fields that the action has. Nothing is applied."""

    locations: list[Location] | None = None
    symbols: list[Symbol] | None = None
    text: str | None = None
    files: list[FileEdits] | None = None
    moves: list[FileMove] | None = None
    encoding: Literal["utf-8", "utf-16", "utf-32"] | None = None
    """The unit of the edits' columns. Without it, UTF-16."""


LANGUAGE = Method("agent/_language", "request to the client", LanguageParams, LanguageResult)
