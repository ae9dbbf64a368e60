"""A file's symbols as text for the model."""

import re
from collections.abc import Iterator, Sequence

from agent_ls.protocol.language import Symbol
from agent_ls.util.text import one_line

# In the order of LSP's `SymbolKind`.
_KINDS = (
    *("file", "module", "namespace", "package", "class", "method", "property", "field"),
    *("constructor", "enum", "interface", "function", "variable", "constant", "string", "number"),
    *("boolean", "array", "object", "key", "null", "member", "struct", "event", "operator"),
    "type parameter",
)
_WITH_A_BODY = {"function", "method", "constructor"}
_WITH_A_VALUE = {"variable", "constant", "property", "field"}


def kind_of(symbol: Symbol) -> str:
    return _KINDS[symbol.kind - 1] if 0 < symbol.kind <= len(_KINDS) else "symbol"


def described(symbol: Symbol) -> str:
    """Returns a phrase such as "method total in Cart"."""
    owner = f" in {symbol.parents[-1]}" if symbol.parents else ""
    return one_line(f"{kind_of(symbol)} {symbol.name}{owner}", 200)


def text_of(symbols: Sequence[Symbol], first_line: int, max_chars: int) -> str:
    """Returns a line for each symbol from that line on, as far as they fit."""
    lines, room = [], max_chars
    for symbol in (each for each in _without_locals(symbols) if each.line + 1 >= first_line):
        last = symbol.last_line if (symbol.last_line or 0) > symbol.line else None
        span = f"{symbol.line + 1}" + (f"-{last + 1}" if last else "")
        # Some servers give a signature here, and others only repeat the kind and the name.
        detail = symbol.detail or ""
        is_repeat = detail == kind_of(symbol) or detail.endswith(f" {symbol.name}")
        words = one_line(f"{kind_of(symbol)} {symbol.name} {'' if is_repeat else detail}", 160)
        lines.append(f"{'  ' * len(symbol.parents)}{span} {words}")
        if (room := room - len(lines[-1]) - 1) < 0:
            lines[-1] = f"[More follow. Set line to {symbol.line + 1} for those.]"
            break
    return "\n".join(lines) or "The language server reports no declarations there. Read the file."


def _without_locals(symbols: Sequence[Symbol]) -> Iterator[Symbol]:
    """Leaves out local variables, keys and callbacks, which would be most of the lines."""
    kinds: dict[str, str] = {}
    for symbol in symbols:
        owner, kind = kinds.get("".join(symbol.parents[-1:])), kind_of(symbol)
        kinds[symbol.name] = kind
        is_inner = owner in _WITH_A_BODY | _WITH_A_VALUE
        is_one_line = symbol.last_line in (None, symbol.line)
        # A test's callback has the test's title in its name, and is worth a line.
        is_nameless = re.fullmatch(r"<\w+>|[\w.]+\(\) callback", symbol.name)
        if not (is_inner and (kind in _WITH_A_VALUE or is_one_line or is_nameless)):
            yield symbol
