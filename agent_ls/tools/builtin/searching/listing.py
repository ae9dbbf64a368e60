"""Makes the list that a search tool returns."""

import itertools
from collections.abc import Callable, Iterable
from pathlib import Path

from agent_ls.tools.base import Output
from agent_ls.tools.facts import Matches
from agent_ls.util.text import counted, one_line

MAX_RESULTS = 200


def listing(
    results: Iterable[tuple[Path, str, str]],
    hides: Callable[[Path], bool],
    empty_text: str,
    max_chars: int,
    advice: str = "Narrow the search.",
) -> Output:
    """Returns the results as a tool's output, cut to size and without the files that rules hide.

    Each result is a file, its name as shown, and the text to show for it. The advice says how
    to get at those that were cut.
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
        lines.append(f"[Only the first {len(shown)} are shown. {advice}]")
    names = tuple(dict.fromkeys(name for _, name, _ in shown))
    # Not for the model, which could probe a secret by asking which patterns match it.
    withheld = ", ".join(path.name for path, is_hidden in hidden.items() if is_hidden)
    notice = (
        f"A rule kept these out of the results: {one_line(withheld, 300)}" if withheld else None
    )
    kept_part = f"the first {counted(len(shown), 'item')}" if is_truncated else None
    return Output(
        "\n".join(lines), Matches(names, is_truncated), notice=notice, kept_part=kept_part
    )
