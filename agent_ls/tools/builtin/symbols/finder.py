"""Turns a symbol's name into the one place that a language server must be asked about."""

import asyncio
import contextlib
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from agent_ls.protocol.language import Location, Symbol
from agent_ls.rules.policy import Policy
from agent_ls.tools.base import ToolError
from agent_ls.tools.builtin.symbols.lookup import Lookup, Place, path_of
from agent_ls.tools.builtin.symbols.names import bare_name, is_at_top, is_named, name_parts, word
from agent_ls.tools.builtin.symbols.outline import described
from agent_ls.util.system import is_within
from agent_ls.util.text import closest, first_few, one_line

# Each place that is tried costs a request.
_MAX_PLACES = 30
_PLACES_OF_EACH_FILE = 3


class NotInFile(ToolError):
    """The file does not have the name at all."""


@dataclass(frozen=True)
class Finder:
    """Finds the symbol that one call names.

    It returns the declaration where it can, since at an import a rename would only make an alias.
    A name that could mean several symbols is a ToolError, unless just one is at the top level.
    """

    lookup: Lookup
    policy: Policy
    symbol: str

    @property
    def _name(self) -> str:
        return bare_name(self.symbol)

    async def in_file(self, path: Path, line: int | None) -> Place:
        """Finds what a file declares or uses under the name. `line` counts from 1."""
        if not (places := await asyncio.to_thread(self._places, path, line, _MAX_PLACES)):
            meant = closest(
                self._name, (bare_name(s.name) for s in await self.lookup.outline(path))
            )
            hint = (
                f' Did you mean "{meant}"?' if meant else " Name a file that declares or uses it."
            )
            name = self.lookup.workspace.show(path)
            raise NotInFile(f"{name} does not have the name {one_line(self._name)}.{hint}")
        if line:
            found = await self._symbols_at(places[:_MAX_PLACES])
            declared_there = [each for each in found if (each.path, each.line) == (path, line - 1)]
            return await self._only(declared_there or found)
        named = [each for each in await self.lookup.outline(path) if is_named(each, self.symbol)]
        is_qualified = len(name_parts(self.symbol)) > 1
        meant = named if is_qualified else list(filter(is_at_top, named))
        declared = await asyncio.to_thread(self._places_of, meant or named)
        return await self._likeliest(declared if meant and declared else [*declared, *places])

    async def in_files(self, paths: Sequence[Path]) -> Place:
        """Finds the symbol by its first uses in each of these files."""

        def first_places() -> Iterator[Place]:
            for path in paths:
                with contextlib.suppress(ToolError):
                    yield from self._places(path, None, _PLACES_OF_EACH_FILE)

        places = await asyncio.to_thread(list, itertools.islice(first_places(), _MAX_PLACES))
        if not places:
            raise ToolError(f"No source file of the project has the name {self._name}.")
        return await self._likeliest(places)

    async def _likeliest(self, places: Sequence[Place]) -> Place:
        found = await self._symbols_at(places[:_MAX_PLACES])
        if len(found) > 1 and len(name_parts(self.symbol)) == 1:
            at_top = [each for each in found if any(map(is_at_top, await self._declared_at(each)))]
            found = at_top if len(at_top) == 1 else found
        return await self._only(found)

    async def _only(self, found: Sequence[Place]) -> Place:
        if len(found) > 1:
            raise await self._with_choices(f"{self._name} stands for several symbols.", found)
        return found[0]

    async def _with_choices(self, problem: str, places: Sequence[Place]) -> ToolError:
        """Quotes no line, since the hooks that mask a result do not see an error."""
        choices = [
            f"{self.lookup.workspace.show(each.path)}:{each.line + 1}"
            + "".join(f": {described(symbol)}" for symbol in await self._declared_at(each))
            for each in places
        ]
        listed = first_few(choices, "\n")
        return ToolError(f"{problem} Choose one with file_path and line:\n{listed}")

    async def _symbols_at(self, places: Sequence[Place]) -> list[Place]:
        """Returns one place for each symbol of the right owner."""
        if len(name_parts(self.symbol)) == 1:
            return await self._distinct(places) or [places[0]]
        # The code may spell the owner out, as in `self.total`.
        spelled = [each for each in places if (each.before + self._name).endswith(self.symbol)]
        if found := await self._distinct(spelled):
            return found
        found = await self._distinct(places) or [places[0]]
        if owned := [place for place in found if await self._may_belong(place)]:
            return owned
        raise await self._with_choices(f"None of these is known as {self.symbol}.", found)

    async def _distinct(self, places: Sequence[Place]) -> list[Place]:
        """Returns one place for each definition. Comments and strings have none."""
        by_definitions: dict[frozenset[tuple[str, int, int]], Place] = {}
        for place in places:
            definitions = await self.lookup.definitions(place)
            key = frozenset((each.uri, each.line, each.character) for each in definitions)
            if key and not any(key & other for other in by_definitions):
                declared = await asyncio.to_thread(self._places_of, definitions[:1])
                by_definitions[key] = next(iter(declared), place)
        return list(dict.fromkeys(by_definitions.values()))

    async def _may_belong(self, place: Place) -> bool:
        """Returns whether the declaration there can have the owner that the name gives it."""
        owner = name_parts(self.symbol)[-2]
        match await self._declared_at(place):
            case [declared] if is_at_top(declared):
                return owner in (place.path.stem, *place.path.parts)
            case [declared]:
                return is_named(declared, self.symbol)
        # An outline can lack the members of a type.
        return bool(word(owner).search("".join(self.lookup.lines_of(place.path)[: place.line + 1])))

    async def _declared_at(self, place: Place) -> list[Symbol]:
        """Returns the innermost entry of the outline for the name there, or nothing."""
        return [
            each
            for each in await self.lookup.outline(place.path)
            if is_named(each, self._name)
            and each.line <= place.line <= (each.last_line or each.line)
        ][-1:]

    def _places(self, path: Path, line: int | None, limit: int) -> list[Place]:
        """Returns the first places that have the name: on that line, or else anywhere."""
        lines = self.lookup.lines_of(path)

        def matching(text: str, numbers: range) -> Iterator[Place]:
            for number in numbers:
                for match in word(text).finditer(lines[number]):
                    start = match.start() + text.rfind(self._name)
                    yield Place(path, number, lines[number][:start])

        given = range(line - 1, min(line, len(lines))) if line else range(0)
        for numbers in (given, range(len(lines))):
            firsts = (
                itertools.islice(matching(text, numbers), limit)
                for text in (self.symbol, self._name)
            )
            if places := list(dict.fromkeys(itertools.chain(*firsts))):
                # In an import's path, the name would count as a second symbol: the module.
                return [place for place in places if not place.before.endswith("/")] or places
        return []

    def _places_of(self, locations: Sequence[Location]) -> list[Place]:
        """Returns where the name is at each location that has it, and that may be shown."""
        return [place for each in locations if (place := self._place_of(each))]

    def _place_of(self, location: Location) -> Place | None:
        path, folders = path_of(location), self.lookup.workspace.folders
        if not (path and any(is_within(path, f) for f in folders)) or self.policy.hides(
            path, "Read"
        ):
            return None
        with contextlib.suppress(ToolError):
            lines, last = self.lookup.lines_of(path), location.last_line or location.line
            # Some servers point at the start of a declaration, which may be a decorator.
            for number in range(len(lines))[location.line : last + 1]:
                if starts := [match.start() for match in word(self._name).finditer(lines[number])]:
                    start = min(starts, key=lambda start: abs(start - location.character))
                    return Place(path, number, lines[number][:start])
        return None
