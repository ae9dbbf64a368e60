"""What the three search tools share: name patterns, and the list that they return."""

import itertools
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from agent_ls.rules.policy import Policy
from agent_ls.tools.base import Output, ToolError
from agent_ls.tools.facts import Found

MAX_RESULTS = 200
_MAX_ALTERNATIVES = 100


def name_filter(pattern: str) -> Callable[[str], bool]:
    """A gitignore pattern, with `{a,b}` as in a shell."""
    from pathspec import GitIgnoreSpec

    pieces = re.split(r"\{([^{}]*,[^{}]*)\}", re.sub(r"^\./", "/", pattern))
    choices = [piece.split(",") if i % 2 else [piece] for i, piece in enumerate(pieces)]
    patterns = itertools.islice(map("".join, itertools.product(*choices)), _MAX_ALTERNATIVES)
    try:
        return GitIgnoreSpec.from_lines(patterns).match_file
    except (ValueError, re.error):
        raise ToolError(f"{pattern} is not a valid glob.") from None


def listing(results: Iterable[tuple[Path, str, str]], policy: Policy, nothing: str) -> Output:
    """Each result is a file, its name as shown, and the line to show for it."""
    hidden: dict[Path, bool] = {}

    def is_visible(result: tuple[Path, str, str]) -> bool:
        if result[0] not in hidden:
            hidden[result[0]] = policy.hides(result[0])
        return not hidden[result[0]]

    visible = list(itertools.islice(filter(is_visible, results), MAX_RESULTS + 1))
    shown, is_truncated = visible[:MAX_RESULTS], len(visible) > MAX_RESULTS
    lines = [line for _, _, line in shown] or [nothing]
    if is_truncated:
        lines.append(f"[Only the first {MAX_RESULTS} are shown. Narrow the search.]")
    names = tuple(dict.fromkeys(name for _, name, _ in shown))
    return Output("\n".join(lines), Found(names, is_truncated))
