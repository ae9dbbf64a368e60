"""Draws the model's Markdown with rich, a block at a time, and hides none of its text."""

from typing import ClassVar

from markdown_it import MarkdownIt
from rich import markdown
from rich.console import Console, ConsoleOptions, JustifyMethod, RenderResult
from rich.syntax import Syntax
from rich.table import Table

# rich would leave out HTML, such as the <T> of List<T>, and the definitions of links.
_PARSER = MarkdownIt(options_update={"html": False}).enable(["strikethrough", "table"])
_PARSER.disable("reference")
_BLOCK_PARSER = MarkdownIt(options_update={"html": False}).enable("table")
_BLOCK_PARSER.disable(["reference", "inline"])
# Parsing again at each new line would take quadratic time, so a longer block waits for the end.
_MAX_SPLIT_CHARS = 20_000


def split_finished(text: str) -> tuple[str, str]:
    """Splits a reply that is still coming into the blocks that are complete, and the rest."""
    if len(text) > _MAX_SPLIT_CHARS:
        return "", text
    # A line that has not ended may still turn out to belong to the block before it.
    lines = text.split("\n")
    tokens = _BLOCK_PARSER.parse("\n".join([*lines[:-1], ""]))
    starts = [token.map[0] for token in tokens if token.level == 0 and token.map]
    last = next((n for n in reversed(starts[1:]) if not lines[n - 1].strip()), 0)
    return "".join(f"{line}\n" for line in lines[:last]), "\n".join(lines[last:])


class _Heading(markdown.Heading):
    LEVEL_ALIGN: ClassVar[dict[str, JustifyMethod]] = {"h1": "left"}


class _CodeBlock(markdown.CodeBlock):
    """Code with no margin and no line breaks of ours, so that it can be copied."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        syntax = Syntax("", self.lexer_name, theme="ansi_dark", background_color="default")
        code = syntax.highlight(str(self.text))
        code.rstrip()
        code.justify = "default"
        # In a list or a quote, rich would cut a line that is too long.
        is_nested = options.max_width < console.width
        code.no_wrap, code.overflow = not is_nested, "fold" if is_nested else "ignore"
        yield code


class _Table(markdown.TableElement):
    """A table that wraps a long word, where rich's would cut it."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            if isinstance(table, Table):
                table.show_edge = False
                for column in table.columns:
                    column.overflow = "fold"
            yield table


class Markdown(markdown.Markdown):
    """A reply as rich draws it. A link is followed by its address."""

    elements: ClassVar[dict[str, type[markdown.MarkdownElement]]] = markdown.Markdown.elements | {
        "heading_open": _Heading,
        "fence": _CodeBlock,
        "code_block": _CodeBlock,
        "table_open": _Table,
    }

    def __init__(self, text: str) -> None:
        super().__init__("", hyperlinks=False)
        self.parsed = _PARSER.parse(text)
        for token in (child for block in self.parsed for child in block.children or ()):
            if token.type == "softbreak":
                token.type = "hardbreak"
            elif token.markup == "__":  # As in __init__.py. Models write bold with stars.
                token.type, token.tag, token.nesting, token.content = "text", "", 0, "__"
