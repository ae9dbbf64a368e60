"""Writes the page of hooks' runs as Markdown, for an editor that cannot draw it."""

from collections.abc import Iterator

from agent_ls.protocol.hook_pages import HookPage, PageButton
from agent_ls.util.markdown import escaped, fenced
from agent_ls.util.text import LSP_LINE

_Block = tuple[str, list[PageButton]]


def as_markdown(page: HookPage) -> tuple[str, list[tuple[int, PageButton]]]:
    """Returns the text, and each button with the line of its heading, counted from 0."""
    blocks, placed, line = [], [], 0
    for text, buttons in _blocks(page):
        blocks.append(f"{text}\n\n")
        placed += [(line, button) for button in buttons]
        line += len(LSP_LINE.findall(blocks[-1]))
    return "".join(blocks)[:-1], placed


def _blocks(page: HookPage) -> Iterator[_Block]:
    yield f"# {escaped(page.title)}", page.buttons
    yield from ((escaped(line), []) for line in page.lines)
    for section in page.sections:
        aside = f" ({section.aside})" if section.aside else ""
        yield f"## {escaped(section.title + aside)}", section.buttons
        if section.lines:
            yield fenced("\n".join(section.lines)), []
        for each in section.texts:
            yield f"{escaped(each.name)}\n\n{fenced(each.text or '(empty)')}", []
