"""Renames a symbol in every file, with the editor's language servers."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import Field

from agent_ls.protocol.language import LanguageResult, TextEdit
from agent_ls.rules.access import Access, Edits
from agent_ls.rules.policy import Policy
from agent_ls.tools.base import (
    Arguments,
    BuiltinTool,
    CallContext,
    Output,
    Prepared,
    SystemText,
    ToolError,
    unless_cancelled,
)
from agent_ls.tools.builtin.editing.file_writer import FileWriter, Write
from agent_ls.tools.builtin.reading import text_file
from agent_ls.tools.builtin.symbols.finder import Finder
from agent_ls.tools.builtin.symbols.lookup import Lookup
from agent_ls.tools.builtin.symbols.mentions import Mentions
from agent_ls.tools.builtin.symbols.names import SymbolName, bare_name, word
from agent_ls.tools.builtin.symbols.rename_edits import Mismatch, Renaming
from agent_ls.util.system import file_key, path_of_uri
from agent_ls.util.text import counted, first_few
from agent_ls.workspace.workspace import Workspace

MAX_FILES = 200
_NAMED_FILES = 30
_RETRY_SECONDS = 1


class RenameArguments(Arguments):
    file_path: SystemText = Field(description="A file that declares or uses the symbol.")
    symbol: SymbolName = Field(description="Such as total or Cart.total.")
    new_name: SymbolName
    line: int | None = Field(default=None, ge=1, description="Where, if the name is ambiguous.")


@dataclass
class RenameSymbol(BuiltinTool[RenameArguments]):
    name = "rename_symbol"
    description = (
        "Renames a symbol in all files through the editor's language server, "
        "and says where the old name remains."
    )
    arguments = RenameArguments

    workspace: Workspace
    writer: FileWriter
    mentions: Mentions

    def title(self, args: RenameArguments) -> str:
        return f"Rename {args.symbol} to {bare_name(args.new_name)}"

    def access(self, args: RenameArguments) -> Access:
        return Edits(self.workspace.resolve(args.file_path))

    async def prepare(self, args: RenameArguments, context: CallContext) -> Prepared:
        old, new, policy = bare_name(args.symbol), bare_name(args.new_name), context.policy
        if old == new:
            raise ToolError("The new name is the same as the old one.")
        lookup = Lookup(self.workspace)
        path = self.workspace.resolve(args.file_path)
        place = await Finder(lookup, policy, args.symbol).in_file(path, args.line)
        related = await self.mentions.to_open(old, path, policy)

        async def plan() -> tuple[list[Write], list[str]]:
            result = await lookup.ask("rename", place, new, related)
            renaming = Renaming(old, new, result.encoding or "utf-16")
            return await asyncio.to_thread(self._plan, result, renaming, policy)

        try:
            writes, report = await plan()
        except _Outdated:
            await asyncio.sleep(_RETRY_SECONDS)
            writes, report = await plan()

        async def run() -> Output:
            output = await self.writer.write_together(writes, "\n".join(report))
            if output.is_error:
                return output
            remaining = await unless_cancelled(self.mentions.remaining(old, context.policy))
            return replace(output, text=f"{output.text}\n{remaining}") if remaining else output

        return Prepared(run, edits=tuple(write.change for write in writes))

    def _plan(
        self, result: LanguageResult, renaming: Renaming, policy: Policy
    ) -> tuple[list[Write], list[str]]:
        """Returns the writes, and the lines that tell the model of them. Raises ToolError."""
        writes = [
            write
            for path, edits in sorted(_edits_by_file(result).items())
            if (write := self._write_of(path, edits, renaming, policy))
        ]
        if not writes:
            raise ToolError(f"The language server cannot rename {renaming.old} there.")
        names = first_few((write.change.name for write in writes), limit=_NAMED_FILES)
        what = f"Renamed {renaming.old} to {renaming.new}"
        report = [f"{what} in {counted(len(writes), 'file')}: {names}."]
        if taken := [
            w.change.name for w in writes if word(renaming.new).search(w.change.old or "")
        ]:
            report.append(f"Check for a clash: {first_few(taken)} already had {renaming.new}.")
        alias = f"{renaming.new} as {renaming.old}"
        if aliased := [write.change.name for write in writes if alias in write.change.new]:
            report.append(f'"{alias}" keeps the old name for users of {first_few(aliased)}.')
        for move in result.moves or ():
            source, target = (
                self.workspace.show(path_of_uri(u)) for u in (move.old_uri, move.new_uri)
            )
            report.append(f"No file was moved. To finish, move {source} to {target}.")
        return writes, report

    def _write_of(
        self, path: Path, edits: Sequence[TextEdit], renaming: Renaming, policy: Policy
    ) -> Write | None:
        """Returns None for a file that stays the same, or that is gone but still open."""
        try:
            file = text_file.load(self.workspace, path)
            text = renaming.apply(file.text, edits) if file else ""
            return self.writer.plan(path, file, text) if file and text != file.text else None
        except (Mismatch, ToolError) as error:
            if policy.hides(path, "Read"):
                raise ToolError("It would change a file that you may not read.") from None
            if isinstance(error, ToolError):
                raise
            raise _Outdated(
                f"Nothing was changed: the language server's edits to {self.workspace.show(path)} "
                "do not fit the file, or do more than rename. Find the references, and use replace."
            ) from None


class _Outdated(ToolError):
    """The server's copy of a file differs from ours, perhaps only for the moment."""


def _edits_by_file(result: LanguageResult) -> dict[Path, list[TextEdit]]:
    """Returns the edits by where each file is now. Raises ToolError."""
    moves, files = result.moves or (), result.files or ()
    uris = [*(file.uri for file in files), *(u for m in moves for u in (m.old_uri, m.new_uri))]
    if not all(uri.startswith("file:") for uri in uris):
        raise ToolError("It would change a document that is no file yet. Ask the user to save it.")
    if len(files) > MAX_FILES:
        raise ToolError(f"It would change {len(files):,} files, and the limit is {MAX_FILES}.")
    origins = {move.new_uri: move.old_uri for move in moves}
    by_file: dict[Path, list[TextEdit]] = {}
    # A file that a link gives a second name is written once, and its guards get its real name.
    paths: dict[str, Path] = {}
    named = [(path_of_uri(origins.get(file.uri, file.uri)), file.edits) for file in files]
    for path, edits in sorted(named, key=lambda each: each[0] != each[0].resolve()):
        by_file.setdefault(paths.setdefault(file_key(path), path), []).extend(edits)
    return by_file
