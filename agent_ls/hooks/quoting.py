"""Quotes the path variables in a hook's command, so that a shell keeps each path one word."""

import re
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

from agent_ls.rules.shell.syntax import syntax_tree

if TYPE_CHECKING:
    from tree_sitter import Node


def quote_variables(line: str, names: Collection[str]) -> str:
    """Returns the line with each use of the named variables in double quotes.

    Other agents paste such paths into the command, so `$DIR/x` and `'${DIR}/x'` work there. Here no
    value is put in the line, so a strange folder name cannot become a command.
    """
    used = "|".join(re.escape(name) for name in names if name in line)
    if not used:
        return line
    source = bytearray(line.encode(errors="replace"))
    for node, text in _quotable_nodes(line):
        if node.type == "raw_string":
            text = re.sub(rf"\$\{{({used})\}}", "'\"\\g<0>\"'", text)
        elif re.fullmatch(rf"\$({used})|\$\{{({used})\}}", text) and not _is_quoted(node):
            text = f'"{text}"'
        source[node.start_byte : node.end_byte] = text.encode()
    return source.decode()


def define_for_powershell(line: str, names: Collection[str]) -> str:
    """Returns the line after a definition of each named variable that it uses as `$NAME`.

    PowerShell has the environment only as `$env:NAME`, and would take `$NAME` for nothing.
    """
    used = dict.fromkeys(name for name in re.findall(r"\$\{?(\w+)", line) if name in names)
    return "".join(f"${name} = $env:{name}; " for name in used) + line


def unquoted_variables(line: str) -> list[tuple[str, str]]:
    """Returns each use of a variable that a shell would split, with the variable's name."""
    words = (
        text
        for node, text in _quotable_nodes(line)
        if not _is_quoted(node) and not _is_assigned(node)
    )
    return list(
        dict.fromkeys(
            (text, use[1]) for text in words if (use := re.fullmatch(r"\$\{?(\w+)\}?", text))
        )
    )


def _quotable_nodes(line: str) -> Iterator[tuple["Node", str]]:
    """Yields the single-quoted strings and plain variables, each with its text.

    The last comes first, so that editing one does not move those still to come.
    """
    nodes = [syntax_tree(line)]
    while nodes:
        node = nodes.pop()
        text = (node.text or b"").decode()
        if node.type == "raw_string" or (
            node.type.endswith("expansion") and re.fullmatch(r"\$\w+|\$\{\w+\}", text)
        ):
            yield node, text
        else:
            nodes.extend(node.named_children)


def _is_quoted(node: "Node") -> bool:
    return bool(node.parent and node.parent.type in ("string", "heredoc_body"))


def _is_assigned(node: "Node") -> bool:
    word = node.parent if node.parent and node.parent.type == "concatenation" else node
    return bool(word.parent and word.parent.type == "variable_assignment")
