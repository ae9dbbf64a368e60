"""A symbol's name, as a model or a language server writes it."""

import re
from typing import Annotated

from pydantic import Field

from agent_ls.protocol.language import Symbol
from agent_ls.tools.base import SystemText

SymbolName = Annotated[SystemText, Field(max_length=500, pattern=r"^[^\r\n]*$")]


def word(text: str) -> re.Pattern[str]:
    """Returns a pattern for the text where it is no part of a longer name."""
    return re.compile(rf"(?<!\w){re.escape(text)}(?!\w)")


def name_parts(name: str) -> list[str]:
    """Returns the parts of a name such as `A.b`, `(*A).b` or `A::b(int)`."""
    without_arguments = re.sub(r"(?s)(?<=\w)[(<].*", "", name)
    return [part for part in re.split(r"[.:()*\s]+", without_arguments) if part] or [name]


def bare_name(name: str) -> str:
    return name_parts(name)[-1]


def is_named(symbol: Symbol, written: str) -> bool:
    """Returns whether a name such as `Cart.total` or `total` stands for the symbol."""
    # TypeScript names a callback after the function that gets it.
    if symbol.name.endswith(") callback"):
        return False
    *owners, name = name_parts(written)
    *around, own = [part for each in (*symbol.parents, symbol.name) for part in name_parts(each)]
    return name == own and set(owners[-1:]) <= set(around)


def is_at_top(symbol: Symbol) -> bool:
    """Returns whether nothing owns the symbol. Go writes a method's owner into its name."""
    return not symbol.parents and len(name_parts(symbol.name)) == 1
