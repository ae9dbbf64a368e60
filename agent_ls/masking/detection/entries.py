"""Reads names and values from dotenv, JSON, YAML, TOML, INI and similar files.

One lenient reader serves them all, because a format's own parser gives neither a value's spelling
nor the lines that are commented out, and gives nothing for a file that is half typed.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_STRING = r"""
    (?> "{3} (?s:.){0,20000}? "{3} | '{3} (?s:.){0,20000}? '{3}
      | "(?:[^"\\]|\\(?s:.))*+" | '(?:[^']|''|(?<=\\)'(?!\s))*+' | `[^`]*+` )
    (?= [ \t]*+ (?:[,;\#\]}]|$) )
"""
_ENTRY = re.compile(
    rf"""
    (?: ["'] (?P<quoted_name>[^"'\n]{{1,100}}+) ["'] [ \t]*+ [:=]
      # Base64 ends in `=` too, but that assigns nothing.
      | (?<![\w.+/-]) (?P<name>[^\W\d][\w.-]{{0,99}}+) [ \t]*+ (?: [:?]?=(?!=?$) | :(?=\s) )
    ) (?P<space>[ \t]*+) (?P<string>{_STRING})?
    | (?<!\w) (?P<item> "(?:[^"\\\n]|\\.){{0,4000}}+" | '[^'\n]*+' ) (?= [ \t]*+ (?:[,\]]|$) )
    | (?<!\S) password [ \t]++ (?P<netrc>\S++) (?= [ \t]*+$ | [ \t]++(?:login|machine)\b )
    | ^ [\w.*-]++ : [\d*]++ : [^:\s]++ : [^:\s]++ : (?P<pgpass>\S++) $
    | ^ [ \t]*+ (?:-[ ])? (?P<line> \w++://\S++ | [^\s=\#"'\[\]{{}}]++(?<!:)={{0,2}} ) [ \t]*+ $
    """,
    re.VERBOSE | re.MULTILINE,
)
_OPENS_COLLECTION = re.compile(r"""[\[{](?:[\s"'\[\]{}]|\w+ ?[:=] |$)""")
_COMMENT = re.compile(r"^#(?:\s|$)|[ \t][#;]")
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
        if password := match["netrc"] or match["pgpass"]:
            yield Entry("password", (password.strip('"'),))
        elif match["item"]:
            yield Entry(parent, _unquoted(match["item"]))
        elif match["line"]:
            # A dotenv file's `NAME=` has no value.
            if not re.fullmatch(r"(?:[A-Z\d_]+|[a-z\d_.]+)=", match["line"]):
                yield Entry(parent, (match["line"],))
        elif match["string"]:
            parent = ""
            yield Entry(name, _unquoted(match["string"]))
        else:
            value, place = _bare_value(text, match)
            parent = "" if value or _is_in_comment(text, match) else name
            if value:
                yield Entry(name, (value,))


def _bare_value(text: str, match: re.Match[str]) -> tuple[str, int]:
    """Returns the value without quotes that follows a name, if any, and where to go on."""
    start = match.end()
    if _OPENS_COLLECTION.match(text, start):
        return "", start
    is_in_braces = match["quoted_name"] or text.endswith(("{", "{ ", ", "), 0, match.start())
    rest = (_IN_BRACES if is_in_braces else _REST_OF_LINE).match(text, start)
    assert rest
    value = _COMMENT.split(match["space"] + rest[0], maxsplit=1)[0].strip()
    if re.fullmatch(r"[|>][-+]?", value) and (block := _BLOCK_LINES.match(text, rest.end())):
        return block[0], block.end()
    if " " in value and ":" in match[0] and _is_in_comment(text, match):
        # It is a sentence, such as `# Secret: ask the team`.
        return "", rest.end()
    # A quote that is not closed yet is no part of the value.
    return value.strip("\"'"), rest.end()


def _is_in_comment(text: str, match: re.Match[str]) -> bool:
    before = text[max(0, match.start() - 200) : match.start()]
    return before.rpartition("\n")[2].lstrip().startswith(("#", ";", "// "))


def _unquoted(quoted: str) -> tuple[str, ...]:
    width = 3 if len(quoted) >= 6 and quoted[:3] in ('"""', "'''") else 1
    spelled = quoted[width:-width]
    if quoted[0] == "'":
        return spelled, spelled.replace("''", "'").replace("\\'", "'")
    return spelled, _ESCAPE.sub(_unescape, spelled)


def _unescape(match: re.Match[str]) -> str:
    code = match[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else _CONTROLS.get(code, code)
