"""Turns the chat's lines and Markdown into terminal output, in order and off the event loop."""

import asyncio
import io
import textwrap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from rich.console import Console
from rich.segment import Segment, Segments
from rich.text import Text
from rich.theme import Theme

from agent_ls.frontends.cli.chat.markdown import Markdown
from agent_ls.frontends.cli.console import printable

# rich's own styles for code have a black background, which a light terminal shows as bars.
_THEME = Theme({"markdown.code": "cyan", "markdown.code_block": "none"})


@dataclass(frozen=True)
class Item:
    text: str
    # None for Markdown.
    style: str | None


class Printer:
    """Queues what the chat prints. It lives as long as the screen."""

    def __init__(self, write: Callable[[str], None], width: Callable[[], int]) -> None:
        self._write, self._width = write, width
        self._items: asyncio.Queue[Item] = asyncio.Queue()
        self._is_after_markdown = False

    def tell(self, text: str, style: str = "") -> None:
        """Prints the text as it is, with a style in rich's words."""
        gap = "\n" if self._is_after_markdown and not text.startswith("\n") else ""
        self._items.put_nowait(Item(gap + text, style))
        self._is_after_markdown = False

    def tell_prose(self, text: str, style: str = "") -> None:
        """Prints sentences, which unlike a command or its output are broken between words."""
        self.tell("\n".join(_wrapped(line, self._width()) for line in text.split("\n")), style)

    def tell_markdown(self, text: str) -> None:
        if text.strip():
            self._items.put_nowait(Item(text, None))
            self._is_after_markdown = True

    async def until_printed(self) -> None:
        await self._items.join()

    async def run(self) -> None:
        """Prints what is queued, until it is cancelled."""
        while True:
            items = [await self._items.get()]
            items += [self._items.get_nowait() for _ in range(self._items.qsize())]
            self._write(await asyncio.to_thread(render, items, self._width()))
            for _ in items:
                self._items.task_done()


def render(items: Sequence[Item], width: int) -> str:
    """Returns the items as lines with colours, for a terminal of that width."""
    output = io.StringIO()
    console = Console(
        file=output,
        width=width,
        force_terminal=True,
        color_system="standard",
        legacy_windows=False,
        soft_wrap=True,
        theme=_THEME,
    )
    for item in items:
        if item.style is None:
            console.print(Segments(_markdown_segments(console, item.text)))
        else:
            console.print(Text(printable(item.text), item.style))
    return output.getvalue()


def _wrapped(line: str, width: int) -> str:
    if len(line) <= width:
        return line
    indent = line[: len(line) - len(line.lstrip())][: width // 2]
    return textwrap.fill(
        line, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def _markdown_segments(console: Console, text: str) -> Iterator[Segment]:
    """Yields an empty line, and then the text's lines without the spaces that rich pads with."""
    lines = []
    for segments in Segment.split_lines(console.render(Markdown(printable(text)))):
        # Again, since Markdown can spell a control character as an entity.
        line = Text.assemble(*((printable(each.text), each.style or "") for each in segments))
        line.rstrip()
        lines.append(line)
    while lines and not lines[0]:
        del lines[0]
    while lines and not lines[-1]:
        del lines[-1]
    for line in (Text(), *lines):
        yield from line.render(console, end="\n")
