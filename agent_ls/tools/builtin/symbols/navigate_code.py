"""Answers questions about code with the editor's language servers."""

import asyncio
import contextlib
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from agent_ls.protocol.language import Symbol
from agent_ls.rules.access import Access, Reads, Request
from agent_ls.tools.base import (
    Arguments,
    BuiltinTool,
    CallContext,
    Output,
    Prepared,
    SystemText,
    ToolError,
)
from agent_ls.tools.builtin.symbols import outline
from agent_ls.tools.builtin.symbols.finder import Finder, NotInFile
from agent_ls.tools.builtin.symbols.locations import Locations
from agent_ls.tools.builtin.symbols.lookup import Lookup, Place, path_of
from agent_ls.tools.builtin.symbols.mentions import Mentions, is_code
from agent_ls.tools.builtin.symbols.names import SymbolName, bare_name, is_named
from agent_ls.tools.facts import Matches
from agent_ls.util.text import clip, first_few
from agent_ls.workspace.workspace import Workspace

_TYPE_CHARS = 4000


class NavigateArguments(Arguments):
    action: Literal["definition", "references", "type", "outline", "symbols"] = Field(
        description="type gives the documentation too. outline is of a file. "
        "symbols searches the project's names."
    )
    symbol: SymbolName | None = Field(default=None, description="Such as total or Cart.total.")
    file_path: SystemText | None = Field(
        default=None, description="A file that declares or uses it, if you know one."
    )
    line: int | None = Field(default=None, ge=1, description="Where, if the name is ambiguous.")

    @model_validator(mode="after")
    def _has_its_subject(self) -> Self:
        needed = "file_path" if self.action == "outline" else "symbol"
        if not getattr(self, needed):
            raise ValueError(f"{self.action} needs {needed}")
        return self


@dataclass
class NavigateCode(BuiltinTool[NavigateArguments]):
    name = "navigate_code"
    description = "Asks the editor's language servers about code. It is more exact than a search."
    arguments = NavigateArguments

    workspace: Workspace
    mentions: Mentions
    output_chars: int

    def title(self, args: NavigateArguments) -> str:
        if args.action == "outline":
            return f"Outline {self.workspace.name_of(args.file_path or '.')}"
        what = {"references": "references to", "symbols": "symbols like"}.get(args.action)
        return f"Find the {what or f'{args.action} of'} {args.symbol}"

    def access(self, args: NavigateArguments) -> Access:
        return Reads(self.workspace.resolve(args.file_path or "."))

    async def prepare(self, args: NavigateArguments, context: CallContext) -> Prepared:
        reads = []
        if args.file_path:
            path = self.workspace.resolve(args.file_path)
            reads.append((Request("read_file", {"file_path": str(path)}), Reads(path)))
        if args.symbol and args.action != "outline":
            search = Request("grep_search", {"pattern": bare_name(args.symbol)})
            reads.append((search, Reads(self.workspace.root, "Grep")))
        return Prepared(partial(self._run, args, context), reads=tuple(reads))

    async def _run(self, args: NavigateArguments, context: CallContext) -> Output:
        path = self.workspace.resolve(args.file_path) if args.file_path else None
        lookup = Lookup(self.workspace)
        locations = Locations(lookup, context.policy, path, self.output_chars)
        if path and args.action == "outline":
            symbols = await lookup.outline(path)
            return Output(outline.text_of(symbols, args.line or 1, self.output_chars))
        mentions = replace(self.mentions, cache={})
        query = _Query(args.symbol or "", path, args.line, lookup, locations, mentions)
        match args.action:
            case "definition":
                found = await lookup.definitions(await query.place())
                return await asyncio.to_thread(locations.definitions, found)
            case "references":
                return await query.references()
            case "type":
                return await query.type()
            case _:
                return await asyncio.to_thread(locations.symbols, await query.search())


@dataclass(frozen=True)
class _Query:
    """One call's question about a symbol."""

    symbol: str
    path: Path | None
    line: int | None
    lookup: Lookup
    locations: Locations
    mentions: Mentions

    async def search(self) -> list[Symbol]:
        """Returns the project's symbols that match, with those of exactly that name first."""
        name, policy = bare_name(self.symbol), self.locations.policy
        related = await self.mentions.to_open(name, self.path, policy, is_whole=False)
        found: list[Symbol] = []
        with contextlib.suppress(ToolError) if related else contextlib.nullcontext():
            start = related[0] if related else None
            found += (await self.lookup.ask("symbols", start, name, related)).symbols or ()
        # Some servers cannot search a project, but all can outline a file.
        for path in () if found else related:
            found += [s for s in await self.lookup.outline(path) if name.lower() in s.name.lower()]
        # A document's headings count as symbols too.
        in_code = (each for each in found if (path := path_of(each)) and is_code(path))
        distinct = {(each.uri, each.line, each.name): each for each in in_code}
        return sorted(distinct.values(), key=lambda each: not is_named(each, self.symbol))

    async def place(self) -> Place:
        """Returns where the symbol is: by the named file if that has it, or else by the project."""
        finder, missing = Finder(self.lookup, self.locations.policy, self.symbol), None
        if self.path:
            try:
                return await finder.in_file(self.path, self.line)
            except NotInFile as error:
                missing = error
        name = bare_name(self.symbol)
        related = await self.mentions.to_open(name, self.path, self.locations.policy)
        if missing and not related:
            raise missing
        return await finder.in_files(related)

    async def references(self) -> Output:
        """Lists the references, and says where else the name is, since a server can miss some."""
        place = await self.place()
        name, policy = bare_name(self.symbol), self.locations.policy
        related = await self.mentions.to_open(name, place.path, policy)
        found = (await self.lookup.ask("references", place, related=related)).locations or ()
        output = await asyncio.to_thread(self.locations.references, found)
        known = {(path_of(each), each.line + 1) for each in found}
        others = await self.mentions.other_than(known, name, policy)
        return replace(output, text=f"{output.text}\n[{others}]") if others else output

    async def type(self) -> Output:
        place = await self.place()
        sites = {
            (path, d.line) for d in await self.lookup.definitions(place) if (path := path_of(d))
        }
        # A constant's type can be its value.
        if await asyncio.to_thread(any, (self.locations.hides(path) for path, _ in sites)):
            raise ToolError("It is defined in a file that a rule keeps you from reading.")
        text = ((await self.lookup.ask("hover", place)).text or "").strip()
        lines = [clip(text, min(_TYPE_CHARS, self.locations.max_chars))]
        names = sorted(f"{self.lookup.workspace.show(path)}:{line + 1}" for path, line in sites)
        lines += [f"[Defined at {first_few(names, limit=3)}.]"] if names else []
        files = Matches(tuple({self.lookup.workspace.show(path) for path, _ in sites}), False)
        return Output("\n".join(lines) if text else "The language server knows no type.", files)
