"""What the chat shows between its printed lines and its input, while the agent works."""

import textwrap
import time
from dataclasses import dataclass, field

from agent_ls.frontends.cli.console import printable
from agent_ls.util.text import one_line

_OUTPUT_LINES = 5
_MAX_WAITING = 3


@dataclass
class Activity:
    """The state of the running turn. The transcript writes it, and the screen draws it."""

    # When the turn began, or None between turns.
    started_at: float | None = None
    is_thinking: bool = False
    # The end of the reply, which is printed once its Markdown block is complete.
    reply: str = ""
    # The end of each running command's output, by call.
    outputs: dict[str, str] = field(default_factory=dict)
    # The prompts that the agent has not taken up yet, by turn.
    waiting: dict[str, str] = field(default_factory=dict)

    @property
    def is_busy(self) -> bool:
        return self.started_at is not None or bool(self.waiting)

    def lines(self, columns: int, rows: int, *, is_asking: bool) -> list[tuple[str, str]]:
        """Returns each line's style and printable text, for a terminal of that size."""
        if self.started_at is None:
            return []
        lines = [("", line) for line in _last_rows(self.reply, columns, rows // 2)]
        lines = [("", ""), *lines] if lines else []
        if not is_asking:
            for output in self.outputs.values():
                shown = _last_rows(output, columns - 4, _OUTPUT_LINES)
                lines += [("class:dim", f"    {line}") for line in shown]
            doing = "Thinking" if self.is_thinking else "Working"
            seconds = int(time.monotonic() - self.started_at)
            lines += [("", ""), ("class:busy", f"{doing} ({seconds}s). Ctrl+C stops.")]
        for prompt in [*self.waiting.values()][-_MAX_WAITING:]:
            lines.append(("class:dim", printable(one_line(f"Waiting: {prompt}", columns))))
        return lines


def _last_rows(text: str, columns: int, count: int) -> list[str]:
    """Returns the last rows that the text fills."""
    width = max(columns - 1, 1)
    # From the start of a line if possible, so that the rows stay the same as the text grows.
    lines = printable(text[-width * count * 4 :]).rstrip().split("\n")[-count:]
    rows = [row for line in lines for row in textwrap.wrap(line, width) or [""]]
    return rows[-count:] if any(rows) else []
