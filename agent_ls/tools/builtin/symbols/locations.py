"""A language server's locations as text for the model, without what it may not read."""

import contextlib
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from agent_ls.protocol.language import Location, Symbol
from agent_ls.rules.access import Decision, Reads
from agent_ls.rules.policy import Policy
from agent_ls.tools.base import Output, ToolError
from agent_ls.tools.builtin.searching.listing import listing
from agent_ls.tools.builtin.symbols.lookup import Lookup, path_of
from agent_ls.tools.builtin.symbols.outline import described
from agent_ls.util.text import one_line

L = TypeVar("L", bound=Location)

_LINE_CHARS = 200
_DEFINITION_LINES = 40
_CONTINUATION = re.compile(r"[{})\]]|end\b|where\b")


@dataclass
class Locations:
    """Writes the results of one call. Its methods read the disk, so call them in a thread."""

    lookup: Lookup
    policy: Policy
    # The file that the call names, which it has been allowed to read.
    allowed: Path | None
    max_chars: int
    _is_free: dict[Path, bool] = field(default_factory=dict)

    def hides(self, path: Path) -> bool:
        return path != self.allowed and self.policy.hides(path, "Read")

    def definitions(self, found: Sequence[Location]) -> Output:
        """Lists the definitions. The text of a single one is read by a call that guards judge."""
        output = self._listing(found, self._reference, "The language server knows no definition.")
        match [(path, each) for path, each in self._in_files(found) if not self.hides(path)]:
            case [(path, only)] if lines := self._lines(path):
                last = _end_of_block(lines, only.line) if only.last_line is None else only.last_line
                end = min(last + 1, only.line + _DEFINITION_LINES)
                args = {
                    "file_path": self.lookup.workspace.show(path),
                    "start_line": only.line + 1,
                    "end_line": end,
                }
                more = f"\nThe definition ends at line {last + 1}." if last >= end else ""
                if last > only.line:
                    return replace(
                        output, text=output.text + more, follow_up=("read_file", args), is_kept=True
                    )
        return output

    def references(self, found: Iterable[Location]) -> Output:
        by_line = {(each.uri, each.line): each for each in found}
        in_order = (by_line[key] for key in sorted(by_line))
        return self._listing(in_order, self._reference, "The language server knows no references.")

    def symbols(self, found: Iterable[Symbol]) -> Output:
        return self._listing(
            found,
            lambda _, each: f" {described(each)}",
            "The language server knows no such symbol.",
        )

    def _listing(
        self, found: Iterable[L], describe: Callable[[Path, L], str], empty_text: str
    ) -> Output:
        def results() -> Iterator[tuple[Path, str, str]]:
            for path, each in self._in_files(found):
                name = self.lookup.workspace.show(path)
                yield path, name, f"{name}:{each.line + 1}:{describe(path, each)}"

        return listing(results(), self.hides, empty_text, self.max_chars)

    def _in_files(self, found: Iterable[L]) -> Iterator[tuple[Path, L]]:
        """Skips the locations in files that are gone, which an editor can still have open."""
        for each in found:
            if (path := path_of(each)) and (path == self.allowed or path.is_file()):
                yield path, each

    def _reference(self, path: Path, location: Location) -> str:
        line = "".join(self._lines(path)[location.line : location.line + 1])
        start = max(0, location.character - _LINE_CHARS // 2) if len(line) > _LINE_CHARS else 0
        return f" {'…' if start else ''}{one_line(line[start:], _LINE_CHARS)}".rstrip()

    def _lines(self, path: Path) -> list[str]:
        """Returns no lines of a file that only a question would let the model read."""
        if path not in self._is_free:
            ruling = self.policy.decide(Reads(path))
            self._is_free[path] = path == self.allowed or ruling.decision is Decision.ALLOW
        with contextlib.suppress(ToolError):
            return self.lookup.lines_of(path) if self._is_free[path] else []
        return []


def _end_of_block(lines: list[str], first: int) -> int:
    """Returns where a declaration ends by its indentation, as many servers do not say."""

    def depth(line: str) -> int:
        return len(line) - len(line.lstrip())

    last, own = first, depth("".join(lines[first : first + 1]))
    for number, line in enumerate(itertools.islice(lines, first + 1, None), first + 1):
        if not line.strip():
            continue
        if depth(line) < own or (depth(line) == own and not _CONTINUATION.match(line, own)):
            break
        last = number
    return last
