"""Reads names and values from dotenv, JSON, YAML, TOML, INI and similar files.

One lenient reader serves them all, because a format's own parser gives neither a value's spelling
nor the lines that are commented out, and gives nothing for a file that is half typed.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_QUOTED = r"""
    \"\"\"(?s:.){0,20000}?\"\"\" | '''(?s:.){0,20000}?'''
    | (?: "(?:[^"\\]|\\(?s:.))*+" | '(?:[^'\\]|''|\\.?)*+' | `[^`]*+` ) (?=[ \t]*+(?:[,;:\#\]}]|$))
"""
_ENTRY = re.compile(
    rf"""
    (?: ["'](?P<quoted_name>[^"'\n]{{1,100}})["'] [ \t]*+ [:=]
      | (?<![\w.+/-]) (?P<name>[^\W\d][\w.-]{{0,99}}+) [ \t]*+ (?: [:?]?=(?!=*$(?<===)) | :(?=\s) )
    ) [ \t]*+ (?P<value>{_QUOTED})?
    | (?P<item>{_QUOTED})
    | (?<!\S) (?P<netrc>password) [ \t]++ (?P<word>\S++) (?=[ \t]*+$|[ \t]++(?:login|machine)\b)
    | ^[ \t]*+ (?:-[ ])? (?P<line> \w++://\S++ | [^\s=\#"'\[\]{{}}]++(?<!:)={{0,2}} ) [ \t]*+$
    """,
    re.VERBOSE | re.MULTILINE,
)
_REST_OF_LINE = re.compile(r".*")
_IN_BRACES = re.compile(r"[^,}\]\n]*")
_BLOCK_LINES = re.compile(r"\n+([ \t]+).*(?:\n+\1.*)*")
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|[nrt\"'\\/$`])")
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t"}


@dataclass(frozen=True)
class Entry:
    """A value, as the file spells it and as programs may read it. A lone one has no name."""

    name: str
    spellings: tuple[str, ...]


def read_entries(text: str) -> Iterator[Entry]:
    """Yields the entries in order. The items of a list have the list's name."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    place, parent = 0, ""
    while match := _ENTRY.search(text, place):
        place, name = match.end(), match["quoted_name"] or match["name"]
        if match["netrc"]:
            yield Entry("password", (match["word"].strip('"'),))
        elif match["item"]:
            yield Entry(parent, _unquoted(match["item"]))
        elif match["line"]:
            yield Entry(parent, (match["line"],))
        elif match["value"]:
            parent = ""
            yield Entry(name, _unquoted(match["value"]))
        else:
            spellings, place = _bare_value(text, match)
            parent = (
                ""
                if spellings or (match[0].rstrip().endswith("=") and text[place : place + 1] != "[")
                else name
            )
            if spellings:
                yield Entry(name, spellings)


def _bare_value(text: str, match: re.Match[str]) -> tuple[tuple[str, ...], int]:
    """Returns the spellings of the value after a name, if there is one, and where to go on."""
    start = match.end()
    if re.match(r"[\[{](?:[\s\"'\[\]{}]|\w+ ?[:=] |$)", text[start : start + 100]):
        return (), start
    is_in_braces = match["quoted_name"]
    rest = (_IN_BRACES if is_in_braces else _REST_OF_LINE).match(text, start)
    assert rest
    value = re.split(r"(?:^|[ \t])#(?:\s|$)|[ \t][#;]", rest[0], maxsplit=1)[0].strip()
    if re.fullmatch(r"[|>][-+]?", value) and (block := _BLOCK_LINES.match(text, rest.end())):
        return (block[0],), block.end()
    # A quote that is not closed yet is no part of the value.
    return ((value.strip("\"'"),) if value else ()), rest.end()


def _unquoted(quoted: str) -> tuple[str, ...]:
    width = 3 if len(quoted) >= 6 and quoted[:3] in ('"""', "'''") else 1
    spelled = quoted[width:-width]
    if quoted[0] == "'":
        return spelled, spelled.replace("''", "'").replace("\\'", "'")
    return spelled, _ESCAPE.sub(_unescape, spelled)


def _unescape(match: re.Match[str]) -> str:
    code = match[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else _CONTROLS.get(code, code)
