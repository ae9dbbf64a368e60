"""Turns a symbol's name into the place that a language server must be asked about."""

import asyncio
import contextlib
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from pydantic import Field

from agent_ls.editor import LanguageError
from agent_ls.protocol.language import Action, LanguageParams, LanguageResult, Location, Symbol
from agent_ls.tools.base import SystemText, ToolError
from agent_ls.tools.builtin import text_file
from agent_ls.util.system import path_of_uri
from agent_ls.util.text import closest, first_few, one_line
from agent_ls.workspace.workspace import Workspace

# As LSP counts lines.
LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
MAX_TRIED_PLACES = 12

SymbolName = Annotated[SystemText, Field(max_length=500, pattern=r"^[^\r\n]*$")]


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

    async def ask(
        self,
        action: Action,
        about: Place | Path | None,
        text: str | None = None,
        related: Sequence[Path] = (),
    ) -> LanguageResult:
        """Raises ToolError if there is no answer."""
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
            self._lines[path] = LINE.findall(file.text)
        return self._lines[path]

    async def outline(self, path: Path) -> list[Symbol]:
        await asyncio.to_thread(self.lines_of, path)
        symbols = (await self.ask("outline", path)).symbols or []
        return sorted(symbols, key=lambda symbol: (symbol.line, len(symbol.parents)))

    async def definitions(self, place: Place) -> list[Location]:
        return (await self.ask("definition", place)).locations or []

    async def find(self, path: Path, symbol: str, line: int | None) -> Place:
        """Returns where a file declares or uses the symbol. `line` counts from 1.

        Raises ToolError if the name stands for several symbols there, since a guess could rename
        the wrong one.
        """
        name, lines = bare_name(symbol), await asyncio.to_thread(self.lines_of, path)
        places = await asyncio.to_thread(self._places, path, symbol, line)
        if not places:
            raise ToolError(await self._not_found(path, name))
        if not line:
            declared = _declarations(await self.outline(path), symbol)
            places = await self.places_of(declared, name) or places
        places = await self.one_for_each_symbol(places)
        owned = [place for place in places if await self._may_belong(place, symbol)]
        if len(owned) == 1:
            return owned[0]
        choices = (
            f"{each.line + 1}: {one_line(lines[each.line], 100)}" for each in owned or places
        )
        what = f"{name} stands for several symbols" if owned else f"No {name} is {symbol}"
        raise ToolError(f"{what} here. Choose one with `line`:\n" + first_few(choices, "\n"))

    async def _may_belong(self, place: Place, symbol: str) -> bool:
        """Returns False if a name such as `Cart.total` has another owner than the place."""
        name = bare_name(symbol)
        if len(name_parts(symbol)) == 1 or (place.before + name).endswith(symbol):
            return True
        definition = next(iter(await self.places_of(await self.definitions(place), name)), place)
        declared = [
            each
            for each in await self.outline(definition.path)
            if bare_name(each.name) == name
            and each.line <= definition.line <= (each.last_line or each.line)
        ]
        # One at the top level belongs to its module, which no outline names.
        return not declared or any(is_named(each, symbol) or _is_at_top(each) for each in declared)

    async def places_of(self, locations: Sequence[Location], name: str) -> list[Place]:
        """Returns where the name is at each of the locations that has it."""
        found = await asyncio.to_thread(list, (self._place_of(each, name) for each in locations))
        return [place for place in found if place]

    def _place_of(self, location: Location, name: str) -> Place | None:
        path, lines = path_of(location), []
        with contextlib.suppress(ToolError):
            lines = self.lines_of(path) if path else []
        # Some servers point at the start of a declaration, which may be a decorator.
        for number in range(len(lines))[location.line : (location.last_line or location.line) + 1]:
            if path and (starts := [match.start() for match in word(name).finditer(lines[number])]):
                start = min(starts, key=lambda start: abs(start - location.character))
                return Place(path, number, lines[number][:start])
        return None

    def _places(self, path: Path, symbol: str, line: int | None) -> list[Place]:
        """Returns the first places that have the name: on that line, or else anywhere."""
        lines, name = self.lines_of(path), bare_name(symbol)

        def matching(text: str, numbers: range) -> Iterator[Place]:
            for number in numbers:
                for match in word(text).finditer(lines[number]):
                    yield Place(path, number, lines[number][: match.start() + text.rfind(name)])

        given = range(line - 1, min(line, len(lines))) if line else range(0)
        for numbers, text in itertools.product((given, range(len(lines))), (symbol, name)):
            if places := list(itertools.islice(matching(text, numbers), MAX_TRIED_PLACES)):
                return places
        return []

    async def one_for_each_symbol(self, places: list[Place]) -> list[Place]:
        """Returns the first place for each definition. Comments and strings have none."""
        by_definition: dict[frozenset[tuple[str, int, int]], Place] = {}
        for place in places if len(places) > 1 else ():
            found = frozenset((d.uri, d.line, d.character) for d in await self.definitions(place))
            if found and not any(found & other for other in by_definition):
                by_definition[found] = place
        return list(by_definition.values()) or places[:1]

    async def _not_found(self, path: Path, name: str) -> str:
        meant = closest(name, (bare_name(symbol.name) for symbol in await self.outline(path)))
        hint = f' Did you mean "{meant}"?' if meant else " Name a file that declares or uses it."
        return f"{self.workspace.show(path)} does not have the name {one_line(name)}.{hint}"


def path_of(location: Location) -> Path | None:
    """Returns the location's file, or None if it is in an archive or a document with no file."""
    return path_of_uri(location.uri) if location.uri.startswith("file:") else None


def word(text: str) -> re.Pattern[str]:
    """Returns a pattern for the text where it is no part of a longer name."""
    return re.compile(rf"(?<!\w){re.escape(text)}(?!\w)")


def name_parts(name: str) -> list[str]:
    """Returns the parts of a name such as `A.b`, `(*A).b` or `A::b(int)`."""
    without_arguments = re.sub(r"(?s)(?<=\w)[(<].*", "", name)
    return [part for part in re.split(r"[.:()*\s]+", without_arguments) if part] or [name]


def bare_name(name: str) -> str:
    return name_parts(name)[-1]


def is_named(symbol: Symbol, written: str) -> bool:
    """Returns whether a name such as `Cart.total` or `total` stands for the symbol."""
    *owners, name = name_parts(written)
    *around, own = [part for each in (*symbol.parents, symbol.name) for part in name_parts(each)]
    return name == own and set(owners[-1:]) <= set(around)


def _declarations(outline: list[Symbol], written: str) -> list[Symbol]:
    """Returns the symbols of that name. One at the top level wins, as it needs no other name."""
    named = [symbol for symbol in outline if is_named(symbol, written)]
    return ([symbol for symbol in named if _is_at_top(symbol)] or named)[:MAX_TRIED_PLACES]


def _is_at_top(symbol: Symbol) -> bool:
    return not symbol.parents and len(name_parts(symbol.name)) == 1
