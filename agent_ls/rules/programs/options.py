"""Splits a program's arguments into options and operands, as getopt does."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field


@dataclass
class Arguments:
    # Each option's name and value, in order. A flag's value is empty.
    options: list[tuple[str, str]] = field(default_factory=list)
    operands: list[str] = field(default_factory=list)
    # The options' separate values that follow an operand. BSD's programs take those for files.
    late_values: list[str] = field(default_factory=list)

    def values(self, *names: str) -> list[str]:
        return [value for name, value in self.options if name in names]

    def has(self, *names: str) -> bool:
        return bool(self.values(*names))


@dataclass(frozen=True)
class Syntax:
    """The options of one program that matter to us, each as a list with spaces in between.

    Any other option counts as a harmless flag, so check a new program against its whole manual.
    """

    # They take a value that names no file.
    valued: str = ""
    # They take the name of a file that is read.
    files: str = ""
    # They write, run something, or read a list of files.
    unsafe: str = ""
    # Flags that we look for, or whose name is the start of another option's.
    flags: str = ""
    # No other option takes a value. If one may, any word that looks unsafe counts as unsafe.
    lists_all_values: bool = False

    def parse(self, words: Sequence[str]) -> Arguments | None:
        """Returns None if an option is unsafe, or is an abbreviation of one that matters."""
        takes_value, unsafe = {*self.valued.split(), *self.files.split()}, self.unsafe.split()
        known = {*takes_value, *unsafe, *self.flags.split()}
        if not self.lists_all_values and any(self._looks_unsafe(w, takes_value) for w in words):
            return None
        parsed, rest = Arguments(), iter(words)
        for word in rest:
            if word == "--":
                parsed.operands += rest
            elif word == "-" or not word.startswith("-"):
                parsed.operands.append(word)
            else:
                for name, value in _options_in(word, takes_value):
                    is_short_for = name not in known and any(k.startswith(name) for k in known)
                    if name in unsafe or is_short_for:
                        return None
                    if value is None and name in takes_value:
                        value = next(rest, "")
                        parsed.late_values += [value] if parsed.operands else []
                    parsed.options.append((name, value or ""))
        return parsed

    def files_read(self, parsed: Arguments) -> list[str]:
        """Returns the files that the options name."""
        return parsed.values(*self.files.split())

    def _looks_unsafe(self, word: str, takes_value: set[str]) -> bool:
        options = _options_in(word, takes_value) if re.match(r"--?\w", word) else ()
        names = {name for name, _ in options} - takes_value - set(self.flags.split())
        return any(unsafe.startswith(name) for name in names for unsafe in self.unsafe.split())


def _options_in(word: str, takes_value: set[str]) -> Iterable[tuple[str, str | None]]:
    """Yields each option in a word such as `-rnA3`, with its value if that is attached."""
    if word.startswith("--"):
        name, equals, value = word.partition("=")
        yield name, value if equals else None
        return
    for end, letter in enumerate(word[1:], 2):
        if f"-{letter}" in takes_value:
            yield f"-{letter}", word[end:] or None
            return
        yield f"-{letter}", None
