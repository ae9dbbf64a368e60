"""Expands a word as bash would: braces, `~`, variables, splitting and globs."""

import codecs
import itertools
import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from agent_ls.rules.shell.command_line import Word
from agent_ls.rules.shell.syntax import source
from agent_ls.util.paths import native

if TYPE_CHECKING:
    from tree_sitter import Node

MAX_EXPANDED_WORDS = 10_000
# Matching a name takes its length to the power of the number of stars.
_MAX_STARS = 6
_MAX_GLOB_CHARS = 1000
SUBSTITUTIONS = {
    "command_substitution",
    "process_substitution",
    "arithmetic_expansion",
    "expansion",
}

_TOKEN = re.compile(
    rb"""(?P<escape>\\.[\x80-\xbf]*) | \$(?P<name>[A-Za-z_]\w*|[\d@*#?$!-])
    | (?P<substitution>\$[({\[]|`) | (?P<text>[^\\$`'"<>]+|.)""",
    re.DOTALL | re.VERBOSE,
)
_UNQUOTED_TOKEN = re.compile(
    rb"'(?P<raw>[^']*)' | \$'(?P<ansi>(?:[^'\\]|\\.)*)' | (?P<substitution>[<>]\(|\$\")",
    re.DOTALL | re.VERBOSE,
)
_HAS_WILDCARD = re.compile(r"(?s)[^*?]*+[*?]|[^[]*+\[.*\]")
_HAS_BRACES = re.compile(r"(?s)[^{]*+\{(?>.*?(?:,|\.\.)).*\}")
# In a pattern, these stand for the border between two words, and for the place of a quote or a
# variable. A command line with either counts as unknown.
_BORDER, _QUOTE, _VALUE = "\x00", "\x01", "\x02"


@dataclass(frozen=True)
class Scope:
    """What a word's value depends on. None stands for anything that is not known."""

    folder: Path | None
    variable: Callable[[str], str | None]
    # Judges the commands in a substitution, and returns what it expands to.
    substitute: Callable[["Node | None"], str | None]
    # False once the line has changed how bash splits words or matches globs.
    is_default: bool


def expand(nodes: Sequence["Node"], scope: Scope) -> list[Word]:
    """Returns the words that one written word becomes. One that is not known is dynamic."""
    pattern, is_known = _pattern(nodes, scope, is_split=True)
    if is_known:
        words = list(itertools.islice(_words(pattern, scope), MAX_EXPANDED_WORDS + 1))
        if len(words) <= MAX_EXPANDED_WORDS:
            return words
    return [Word(_literal(pattern), is_dynamic=True)]


def expand_value(nodes: Sequence["Node"], scope: Scope) -> str | None:
    """Returns the value that an assignment gives, which is neither split nor matched to files."""
    pattern, is_known = _pattern(nodes, scope, is_split=False)
    expanded = _with_home(pattern, scope) if is_known and ":~" not in pattern else None
    return None if expanded is None else _literal(expanded)


def _pattern(nodes: Sequence["Node"], scope: Scope, *, is_split: bool) -> tuple[str, bool]:
    """Returns the word with its variables filled in and a backslash before each quoted character.

    The second value says whether all of it is known. What is not stays as it was written.
    """
    text, start = b"".join(node.text or b"" for node in nodes), nodes[0].start_byte
    substitutions = {
        node.end_byte - start - len((node.text or b"").lstrip()): node
        for node in _substitutions(nodes)
    }
    # Braces come before variables, so `$a{b,c}` names `$ab` and `$ac`.
    is_known = not re.search(rb"[\x01\x02]|\$\w+\{", text)
    pieces, position, is_quoted = [], 0, False
    while position < len(text):
        token = None if is_quoted else _UNQUOTED_TOKEN.match(text, position)
        token = token or _TOKEN.match(text, position)
        assert token and token.lastgroup
        kind, written = token.lastgroup, token[token.lastgroup].decode(errors="replace")
        position = token.end()
        if kind in ("name", "substitution"):
            if node := substitutions.get(token.start()):
                position = node.end_byte - start
            value = scope.variable(written) if kind == "name" else scope.substitute(node)
            piece = _value(value, scope, is_split=is_split and not is_quoted)
            is_known &= piece is not None
            guess = value or text[token.start() : position].decode(errors="replace")
            pieces.append(piece or _escaped(guess))
        elif kind == "ansi":
            is_known &= (decoded := _ansi_c(written)) is not None
            pieces.append(_QUOTE + _escaped(written if decoded is None else decoded))
        elif kind == "text" and written == '"':
            is_quoted = not is_quoted
            pieces.append(_QUOTE)
        else:
            pieces.append(_plain(kind, written, is_quoted=is_quoted))
    return "".join(pieces), is_known and not is_quoted


def _substitutions(nodes: Sequence["Node"]) -> Iterator["Node"]:
    for node in nodes:
        if node.type in SUBSTITUTIONS and source(node):
            yield node
        else:
            yield from _substitutions(node.children)


def _plain(kind: str, written: str, *, is_quoted: bool) -> str:
    if kind == "raw":
        return _QUOTE + _escaped(written)
    if kind == "escape" and (not is_quoted or written[1] in '$`"\\\n'):
        return "" if written == "\\\n" else _escaped(written[1:])
    return _escaped(written) if is_quoted else re.sub(r"[$\\]", r"\\\g<0>", written)


def _value(value: str | None, scope: Scope, *, is_split: bool) -> str | None:
    if value is None or re.search(r"[\x00-\x02]", value):
        return None
    if not is_split:
        return _VALUE + _escaped(value)
    if "\\" in value or not scope.is_default:
        return None
    fields = re.split(r"[ \t\n]+", value)
    return _VALUE + _BORDER.join(re.sub(r"[{},.~$]", r"\\\g<0>", field) for field in fields)


def _ansi_c(written: str) -> str | None:
    if re.fullmatch(r"(?:[ -\[\]-~]|\\[abfnrtv\\'\"])*", written):
        return codecs.decode(written, "unicode_escape")
    return None


def _escaped(text: str) -> str:
    return re.sub(r"[^\w/]", r"\\\g<0>", text)


def _literal(pattern: str) -> str:
    text = re.sub(r"\\(.)|[\x01\x02]", lambda match: match[1] or "", pattern, flags=re.DOTALL)
    return text.replace(_BORDER, " ")


def _words(pattern: str, scope: Scope) -> Iterator[Word]:
    for alternative in _alternatives(pattern):
        if alternative is None or (expanded := _with_home(alternative, scope)) is None:
            yield Word(_literal(pattern), is_dynamic=True)
            continue
        for field in expanded.split(_BORDER):
            if _HAS_WILDCARD.match(re.sub(r"(?s)\\.", "", field)):
                yield from _matches(field, scope)
            elif field.strip(_VALUE):
                yield Word(_literal(field))


def _alternatives(pattern: str) -> Sequence[str | None]:
    """Expands braces: `a.{b,c}` gives `a.b` and `a.c`. None stands for too many."""
    bare = re.sub(r"(?s)\\.", "", pattern)
    if not _HAS_BRACES.match(bare):
        return [pattern]
    import bracex

    # Bash has rules of its own for braces that do not pair up.
    if bare.count("{") != bare.count("}") or "{}" in bare:
        return [None]
    try:
        return bracex.expand(pattern, keep_escapes=True, limit=MAX_EXPANDED_WORDS)
    except bracex.ExpansionLimitException:
        return [None]


def _with_home(pattern: str, scope: Scope) -> str | None:
    if not (tilde := re.match(r"~([\w.+-]*)(?=/|$)", pattern)):
        return pattern
    if name := {"": "HOME", "+": "PWD", "-": "OLDPWD"}.get(tilde[1]):
        home = scope.variable(name)
    else:
        home = None if re.fullmatch(r"[+-]?\d+", tilde[1]) else os.path.expanduser(tilde[0])
    return None if home is None else _escaped(home) + pattern[tilde.end() :]


def _matches(pattern: str, scope: Scope) -> Iterator[Word]:
    """Yields the files that a glob matches, or as bash does the glob itself if there is none."""
    from wcmatch import glob

    literal = _literal(pattern)
    is_placed = scope.folder or os.path.isabs(native(literal))
    stars = max(len(re.findall(r"(?<!\\)\*+", name)) for name in pattern.split("/"))
    if not (scope.is_default and is_placed) or stars > _MAX_STARS or len(literal) > _MAX_GLOB_CHARS:
        yield Word(literal, is_dynamic=True)
        return
    folder = os.path.realpath(scope.folder or os.curdir)
    pattern = re.sub(r"\\([^*?\[\]\\!^-])|[\x01\x02]", lambda match: match[1] or "", pattern)
    # Python's globs lack bash's [=a=] and [.a.].
    pattern = re.sub(r"\[[^\]]*\[[=.].*?[=.]\][^\]]*\]", "?", pattern)

    def find(wanted: str) -> list[str]:
        # Before version 5.2, bash lets `.*` match `..`.
        found = glob.iglob(wanted, root_dir=folder, flags=glob.SCANDOTDIR)
        return sorted(itertools.islice(found, MAX_EXPANDED_WORDS + 1))

    names = find(native(pattern))
    if not names and ".." in pattern:
        # `new/../*` matches nothing yet, but will once the command has made `new`.
        names = find(os.path.normpath(os.path.join(glob.escape(folder), pattern)))
    if not names:
        yield Word(literal)
    # Bash's order depends on the locale, and an option's place matters.
    is_doubtful = not literal.startswith("-") or len(names) > 1
    yield from (Word(name, name.startswith("-") and is_doubtful, is_glob=True) for name in names)
