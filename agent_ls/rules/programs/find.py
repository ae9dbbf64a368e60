"""find, and the commands that it hands its files to, by `-exec` or through xargs."""

import itertools
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from agent_ls.rules.programs.effect import Effect, combined, paths_in
from agent_ls.rules.programs.find_expression import PLACEHOLDER, Expression, Found, Primary, parse
from agent_ls.rules.programs.plain import SHOW_NOTHING
from agent_ls.rules.programs.walk import Walk, is_split_by_xargs
from agent_ls.util.paths import native

# Judges another command, given its words.
Judge = Callable[[Sequence[str]], Effect]

_WRITING = {"-delete", "-fprint", "-fprint0", "-fls"}
_PRINTS = frozenset({Primary("-print"), Primary("-print0")})
_PRUNES = frozenset({Primary("-prune")})
_XARGS_FLAGS = {
    **dict.fromkeys(("-0", "--null"), frozenset({"-0"})),
    **dict.fromkeys(("-r", "--no-run-if-empty"), frozenset({"-r"})),
    **dict.fromkeys(("-0r", "-r0"), frozenset({"-0", "-r"})),
    "-I{}": frozenset({"-I"}),
}
# To these, a file's name is only ever a file to read, however many of them there are.
_TAKE_FILES = {
    *("cat", "head", "tail", "wc", "grep", "ls", "stat", "file", "du", "md5sum", "basename"),
    "dirname",
}


@dataclass(frozen=True)
class _Find:
    """A parsed find command."""

    starts: Sequence[str]
    expression: Expression
    follows_links: bool

    def values(self, name: str) -> list[tuple[str, ...]]:
        """Returns the values of each primary with that name."""
        return [primary.values for primary in self.expression.primaries() if primary.name == name]

    def walk(self, start: str, folder: Path, actions: frozenset[Primary]) -> Walk:
        """Returns the walk to the files under one start for which an action may be reached."""
        depths = [int(depth) for (depth,) in self.values("-maxdepth") if depth.isdecimal()]
        max_depth = max(depths, default=math.inf)
        # -depth turns -prune off, and what -mindepth skips is not tested, and so not pruned.
        may_prune = not (self.values("-depth") or self.values("-mindepth"))
        # Through links a file has several paths, and the finds disagree on a start's last slash.
        has_path = not (self.follows_links or start.endswith("/"))

        def found(below: str, *, is_folder: bool) -> Found:
            path = f"{start}/{below}" if has_path else None
            return Found(below.rpartition("/")[2], path, is_folder)

        def keeps_file(below: str) -> bool:
            return True in self.expression.reaches(actions, found(below, is_folder=False))

        def enters_folder(below: str) -> bool:
            if below.count("/") + 1 >= max_depth:
                return False
            entry = found(below, is_folder=True)
            return not may_prune or False in self.expression.reaches(_PRUNES, entry)

        return Walk(folder / native(start), True, keeps_file, enters_folder, self.follows_links)


def find(arguments: Sequence[str], folder: Path, judge: Judge) -> Effect | None:
    if not (parsed := _parse(arguments)):
        return None
    primaries = list(parsed.expression.primaries())
    compared = [p.values[0] for p in primaries if re.search("newer|samefile", p.name)]
    own = Effect(
        is_read_only=not any(primary.name in _WRITING for primary in primaries),
        looks_at=[folder, *paths_in(folder, [*parsed.starts, *compared])],
    )
    handed = [
        _handed_files(p.values, parsed, frozenset([p]), folder, judge, is_split=False)
        for p in primaries
        if p.name == "-exec"
    ]
    # As in `-exec grep -r x ;`, which is given no file.
    handed += [judge(c) for c in parsed.values("-exec") if PLACEHOLDER not in c]
    return combined([own, *handed])


def xargs(
    arguments: Sequence[str], fed_by: Sequence[str], folder: Path, judge: Judge
) -> Effect | None:
    """Returns the effect of `find … | xargs …`, or None if the input is something else."""
    options, command = _xargs_options(arguments)
    is_split = "-0" not in options
    parsed = _parse(fed_by[1:]) if fed_by[:1] == ["find"] else None
    if not parsed or not command or command[0].startswith("-"):
        return None
    names = {primary.name for primary in parsed.expression.primaries()}
    if names & {"-exec", "-ls", "-printf", *_WRITING}:
        return None
    if is_split and any(map(is_split_by_xargs, parsed.starts)):
        return None
    if not names & {"-print", "-print0"}:
        terms = [(False, parsed.expression), (False, Primary("-print"))]
        parsed = replace(parsed, expression=Expression([terms]))
    handed = _handed_files(command, parsed, _PRINTS, folder, judge, is_split=is_split)
    # If find prints nothing, GNU's xargs still runs the command, and `grep -r` searches the folder.
    return handed if options & {"-r", "-I"} else combined([handed, judge(command)])


def may_run_commands(arguments: Sequence[str]) -> bool:
    """Returns whether a find command that we could not parse may start other programs."""
    return any(word.startswith(("-exec", "-ok")) for word in arguments)


def _parse(arguments: Sequence[str]) -> _Find | None:
    options = list(itertools.takewhile(re.compile(r"-[HLPE]|-O\d").fullmatch, arguments))
    rest = arguments[len(options) :]
    starts = list(itertools.takewhile(lambda word: not re.match(r"-.|[(!]$", word), rest))
    expression = parse(rest[len(starts) :])
    follows_links = "-L" in options or "-follow" in rest
    return expression and _Find(starts or ["."], expression, follows_links)


def _xargs_options(arguments: Sequence[str]) -> tuple[set[str], list[str]]:
    """Returns which of `-0`, `-r` and `-I` are set, and the words after the options we know."""
    rest = list(arguments)
    options: set[str] = set()
    while True:
        match rest:
            case [option, *_] if option in _XARGS_FLAGS:
                options |= _XARGS_FLAGS[option]
                rest = rest[1:]
            case ["-I", "{}", *rest]:
                options.add("-I")
            case ["-n" | "-P", _, *rest]:
                pass
            case [option, *_] if re.fullmatch(r"-[nP]\d+", option):
                rest = rest[1:]
            case _:
                return options, rest


def _handed_files(
    command: Sequence[str],
    parsed: _Find,
    actions: frozenset[Primary],
    folder: Path,
    judge: Judge,
    *,
    is_split: bool,
) -> Effect:
    """Returns the effect of a command that gets the files for which find reaches the actions."""
    # Two, since `grep -v` takes the first for its pattern.
    inner = judge([*command, PLACEHOLDER, PLACEHOLDER])
    if command[0] in SHOW_NOTHING and not inner.is_read_only:
        return inner
    walks = [replace(parsed.walk(s, folder, actions), is_split=is_split) for s in parsed.starts]
    is_read = folder / PLACEHOLDER in (*inner.reads, *inner.mentions) or bool(inner.searches)
    # As in `{}.bak`, or in `sh -c 'cat {}'`.
    is_changed = any(PLACEHOLDER in word and word != PLACEHOLDER for word in command)
    gets_folders = any(
        True in parsed.expression.reaches(actions, Found(None, None, True, is_link))
        for is_link in (False, True)
    )
    is_unknown = is_changed or (bool(inner.searches) and gets_folders)
    return replace(
        inner,
        is_read_only=inner.is_read_only and command[0] in _TAKE_FILES and not is_unknown,
        reads=[*inner.reads, *(paths_in(folder, parsed.starts) if is_read else ())],
        searches=[*inner.searches, *(walks if is_read else ())],
        may_read_more=inner.may_read_more or (is_unknown and not inner.looks_at),
    )
