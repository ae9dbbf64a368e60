"""Matches a file's path against the glob that a model gave."""

import re

from agent_ls.util.rust_regex import Test, rust_regex

_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
_TOKEN = r"(?s)\*\*/|\*\*|\{[^{},]*+,[^{}]*+\}|\[[^\]/]++\]|."


def name_filter(glob: str) -> tuple[Test | None, Test | None]:
    """Returns the tests of the paths that a shell glob includes and excludes, if it names any.

    One without a slash matches at any depth. Commas make a list of globs, and a slash at the end
    stands for all that is in a folder. One after a `!` excludes, and so does a list that starts
    with its only `!`. Raises ValueError if the glob is not valid.
    """
    parts = [""]
    for token in re.findall(_TOKEN, glob):
        if token == ",":
            parts.append("")
        else:
            parts[-1] += token
    parts = [part.strip() for part in parts]
    excluded = [part[1:] for part in parts if part.startswith("!")]
    included = [part for part in parts if not part.startswith("!")]
    if glob.startswith("!") and len(excluded) == 1:
        included, excluded = [], [*excluded, *included]
    # The whole counts too, since a name can have a comma.
    return _any_of(included if excluded else [glob, *included], ""), _any_of(excluded, "(?:/.*)?")


def _any_of(globs: list[str], ending: str) -> Test | None:
    choices = "|".join(_regex(_anchored(each)) for each in dict.fromkeys(globs))
    return rust_regex(rf"(?s)^(?:{choices}){ending}\z") if globs else None


def _anchored(glob: str) -> str:
    whole = f"{glob}**" if glob.endswith("/") else glob
    return (
        re.sub(r"^\.?/", "", whole) if "/" in glob.rstrip("/") or glob[:1] == "/" else f"**/{whole}"
    )


def _regex(glob: str) -> str:
    return re.sub(_TOKEN, _translated, glob)


def _translated(token: re.Match[str]) -> str:
    text = token[0]
    if text[0] == "{" and len(text) > 1:
        return f"(?:{'|'.join(map(_regex, text[1:-1].split(',')))})"
    if text[0] == "[" and len(text) > 1:
        # The brackets may also stand for themselves, as in app/[id]/page.tsx.
        one_of = re.sub(r"^!", "^", re.sub(r"[\\[&~]|(?<=\w\w)-(?=\w\w)", r"\\\g<0>", text[1:-1]))
        return f"(?:{re.escape(text)}|[{one_of}])"
    return _WILDCARDS.get(text) or re.escape(text)
