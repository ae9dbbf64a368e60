"""Turns HTML into Markdown, in a process that a time limit or a cancel can end.

The parser and the converter both take quadratic time on some pages, such as one with a long list.
"""

import asyncio
import contextlib
import html
import os
import re
import sys
from pathlib import Path

from agent_ls.util import process

CONVERT_SECONDS = 10
# A larger page would not be converted in that time.
_MAX_TAGS = 100_000
_MAX_MARKDOWN_BYTES = 20_000_000
_NOT_CONTENT = ("script", "style", "noscript", "template", "svg", "nav", "iframe")
# Each alternative also matches at the end of the text, so that none is tried twice.
_MARKUP = re.compile(
    rf"(?is)<({'|'.join(_NOT_CONTENT)})\b.*?(?:</\1\s*+>|\Z)|<!--.*?(?:-->|\Z)"
    r"|<(?:(/?(?:p|div|br|li|tr|h\d|pre)\b)|[a-z/!?])[^>]*+>?"
)


async def convert(page: str) -> str:
    """Returns the page as Markdown, or as plain text if that takes too long."""
    if page.count("<") <= _MAX_TAGS:
        with contextlib.suppress(OSError):
            finished = await process.run(
                [sys.executable, "-P", "-m", __name__],
                cwd=Path(sys.executable).parent,
                env=os.environ,
                timeout=CONVERT_SECONDS,
                keep_bytes=_MAX_MARKDOWN_BYTES,
                flood_bytes=_MAX_MARKDOWN_BYTES,
                stdin=page.encode(errors="replace"),
            )
            if finished.exit == 0:
                return finished.stdout.text
    return await asyncio.to_thread(_plain_text, page)


def _plain_text(page: str) -> str:
    def gap_for(markup: re.Match[str]) -> str:
        return "\n" if markup[2] else " " if markup[0].lower() in ("</td>", "</th>") else ""

    lines = (line.rstrip() for line in html.unescape(_MARKUP.sub(gap_for, page)).split("\n"))
    note = "[This page is too complex for Markdown, so it is plain text.]"
    return "\n".join([note, *filter(None, lines)])


def _markdown(page: str) -> str:
    from bs4 import BeautifulSoup
    from markdownify import MarkdownConverter

    soup = BeautifulSoup(page, "html.parser")
    for element in soup((*_NOT_CONTENT, "img")):
        element.extract()
    markdown = MarkdownConverter(heading_style="ATX", escape_underscores=False).convert_soup(soup)
    return re.sub(r"\n{4,}", "\n\n", markdown).strip()


if __name__ == "__main__":
    sys.stdout.buffer.write(_markdown(sys.stdin.buffer.read().decode()).encode(errors="replace"))
