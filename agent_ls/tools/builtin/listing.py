"""What the three search tools share: name patterns, and the list that they return."""

import itertools
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from agent_ls.tools.base import Output, ToolError
from agent_ls.tools.facts import Matches
from agent_ls.util.text import one_line

MAX_RESULTS = 200
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def name_filter(glob: str) -> Callable[[str], object]:
    """Returns a test of paths against a shell glob. One without a slash matches at any depth."""
    anchored = re.sub(r"^\.?/", "", glob) if "/" in glob else f"**/{glob}"
    try:
        return re.compile(_regex(anchored)).fullmatch
    except re.error:
        raise ToolError(f"{glob} is not a valid glob.") from None


def _regex(glob: str) -> str:
    def translate(token: re.Match[str]) -> str:
        text = token[0]
        if text[0] == "{" and len(text) > 1:
            return f"(?:{'|'.join(map(_regex, text[1:-1].split(',')))})"
        if text[0] == "[" and len(text) > 1:
            # The brackets may also stand for themselves, as in app/[id]/page.tsx.
            one_of = re.sub(r"^!", "^", re.sub(r"[\\[]|(?<=\w\w)-(?=\w\w)", r"\\\g<0>", text[1:-1]))
            return f"(?:{re.escape(text)}|[{one_of}])"
        return _WILDCARDS.get(text) or re.escape(text)

    return re.sub(r"(?s)\*\*/|\*\*|\{[^{}]*,[^{}]*\}|\[[^\]/]+\]|.", translate, glob)


def listing(
    results: Iterable[tuple[Path, str, str]],
    hides: Callable[[Path], bool],
    empty_text: str,
    max_chars: int,
) -> Output:
    """Returns the results as a tool's output, cut to size and without the files that rules hide.

    Each result is a file, its name as shown, and the line to show for it.
    """
    hidden: dict[Path, bool] = {}

    def is_visible(result: tuple[Path, str, str]) -> bool:
        if result[0] not in hidden:
            hidden[result[0]] = hides(result[0])
        return not hidden[result[0]]

    visible = list(itertools.islice(filter(is_visible, results), MAX_RESULTS + 1))
    sizes = itertools.accumulate(len(line) + 1 for _, _, line in visible[:MAX_RESULTS])
    shown = visible[: max(1, sum(size <= max_chars for size in sizes))]
    is_truncated = len(shown) < len(visible)
    lines = [line for _, _, line in shown] or [empty_text]
    if is_truncated:
        lines.append(f"[Only the first {len(shown)} are shown. Narrow the search.]")
    names = tuple(dict.fromkeys(name for _, name, _ in shown))
    # Not for the model, which could probe a secret by asking which patterns match it.
    withheld = ", ".join(path.name for path, is_hidden in hidden.items() if is_hidden)
    notice = (
        f"A rule kept these out of the results: {one_line(withheld, 300)}" if withheld else None
    )
    return Output("\n".join(lines), Matches(names, is_truncated), notice=notice)
