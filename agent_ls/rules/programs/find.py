"""find, and the commands that it hands its files to, by `-exec` or through xargs."""

import itertools
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from agent_ls.rules.programs.effect import Effect, paths_in
from agent_ls.rules.programs.walk import Walk, name_test

# Judges another command, given its words.
Judge = Callable[[Sequence[str]], Effect]

_UNSAFE = re.compile(r"-(delete|fprint.*|fls|files0-from|ok.*|execdir)")
# To these, a file's name is only ever a file to read, however many of them there are.
_TAKE_FILES = {
    "cat",
    "head",
    "tail",
    "wc",
    "grep",
    "ls",
    "stat",
    "file",
    "du",
    "md5sum",
    "basename",
}
_XARGS_OPTIONS = re.compile(r"(-[0r]+|--null|--no-run-if-empty|-[nP]\0?\d+|-I\0?\{\})\0")
_ANY_FILE = "{}"


def find(arguments: Sequence[str], folder: Path, judge: Judge) -> Effect:
    tests, command, rest = _split_at_exec(arguments)
    named = [word for word in (*tests, *rest) if not word.startswith("-")]
    own = Effect(
        is_read_only=not any(map(_UNSAFE.fullmatch, (*tests, *rest))) and "-exec" not in rest,
        looks_at=[folder, *paths_in(folder, named)],
    )
    if any(re.fullmatch(r"-(exec.*|ok.*)", word) for word in (*tests, *rest)):
        return replace(own, is_given=own.looks_at, may_read_more=True)
    if not command:
        return own
    handed = _handed_files(command, tests, folder, judge, is_split=False)
    return replace(
        handed,
        is_read_only=own.is_read_only and handed.is_read_only,
        looks_at=[*own.looks_at, *handed.looks_at],
    )


def xargs(
    arguments: Sequence[str], fed_by: Sequence[str], folder: Path, judge: Judge
) -> Effect | None:
    """Returns the effect of `find … | xargs …`, or None if the input is something else."""
    line, is_split = "".join(f"{word}\0" for word in arguments), True
    while option := _XARGS_OPTIONS.match(line):
        is_split &= not re.fullmatch(r"-r?0r?|--null", option[1])
        line = line[option.end() :]
    command, tests = line.split("\0")[:-1], fed_by[1:]
    prints_other_text = any(
        re.fullmatch(r"-(exec.*|ok.*|f?ls|f?printf|files0.*)", a) for a in tests
    )
    if fed_by[:1] != ["find"] or prints_other_text or not command or command[0].startswith("-"):
        return None
    if is_split and any(re.search(r"[\s'\"\\]", start) for start in _starts(tests)):
        return None
    return _handed_files(command, tests, folder, judge, is_split=is_split)


def _split_at_exec(arguments: Sequence[str]) -> tuple[list[str], list[str], list[str]]:
    """Returns the words before the first `-exec`, its command, and the words after that."""
    words = list(arguments)
    if "-exec" not in words:
        return words, [], []
    start = words.index("-exec") + 1
    ends = (
        end
        for end in range(start, len(words))
        if words[end] == ";" or words[end - 1 : end + 1] == [_ANY_FILE, "+"]
    )
    end = next(ends, len(words))
    # After an option, the word may be that option's value, and the rest tests of find's own.
    if re.fullmatch(r"-(i?(whole)?name|i?path|i?regex|i?lname|printf)", words[start - 2]):
        return [*words, "-delete"], [], []
    return words[: start - 1], words[start:end], words[end + 1 :]


def _handed_files(
    command: Sequence[str], tests: Sequence[str], folder: Path, judge: Judge, *, is_split: bool
) -> Effect:
    """Returns the effect of a command that gets the files which pass find's tests."""
    inner = judge([*command, _ANY_FILE])
    keeps, starts = _name_filter(tests), paths_in(folder, _starts(tests))
    walks = [Walk(start, True, keeps, is_split=is_split) for start in starts]
    is_read = folder / _ANY_FILE in (*inner.reads, *inner.is_given) or bool(inner.searches)
    # As in `{}.bak`, or in `sh -c 'cat {}'`.
    is_changed = any(_ANY_FILE in word and word != _ANY_FILE for word in command)
    is_unknown = is_changed or (bool(inner.searches) and not _finds_only_files(tests))
    return replace(
        inner,
        is_read_only=inner.is_read_only and command[0] in _TAKE_FILES and not is_unknown,
        reads=[*inner.reads, *(start for start in starts if is_read)],
        searches=[*inner.searches, *(walks if is_read else ())],
        may_read_more=inner.may_read_more or (is_unknown and not inner.looks_at),
    )


def _starts(tests: Sequence[str]) -> list[str]:
    words = itertools.dropwhile(lambda word: re.fullmatch(r"-[HLPEXdfsx]+|-O\d|--", word), tests)
    return list(itertools.takewhile(lambda word: not re.match(r"-.|[(!]$", word), words)) or ["."]


def _finds_only_files(tests: Sequence[str]) -> bool:
    return not {"-o", "-or", ",", "!", "-not"} & set(tests) and (
        "-type",
        "f",
    ) in itertools.pairwise(tests)


def _name_filter(tests: Sequence[str]) -> Callable[[str], bool]:
    """Returns a test that passes at least the names that find's tests pass.

    If each alternative of the expression tests the name, then a file must pass one of those tests.
    """
    alternatives: list[list[Callable[[str], bool]]] = [[]]
    for before, word, after in zip(["", *tests], tests, [*tests[1:], ""], strict=False):
        is_negated = before in ("!", "-not")
        if word in ("-o", "-or", ","):
            alternatives.append([])
        elif word in ("-name", "-iname") and not is_negated:
            alternatives[-1].append(name_test(after, ignores_case=word == "-iname"))
        elif (word == "(" and is_negated) or (word.startswith("-print") and not alternatives[-1]):
            return lambda _: True
    if not all(alternatives):
        return lambda _: True
    return lambda name: any(test(name) for tested in alternatives for test in tested)
