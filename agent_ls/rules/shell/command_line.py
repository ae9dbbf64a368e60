"""Parses a shell command line into its commands, with their words as they are written."""

import functools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from agent_ls.rules.shell.syntax import checked_tree, source

if TYPE_CHECKING:
    from tree_sitter import Node

MAX_PARSED_CHARS = 200_000

# Syntax that only groups commands.
_GROUPS = {
    *("program", "list", "pipeline", "subshell", "compound_statement", "negated_command"),
    *("redirected_statement", "if_statement", "elif_clause", "else_clause"),
    *("command_substitution", "process_substitution"),
}
_FOLDER_STACK = re.compile(r"~[-+\d]")


@dataclass(frozen=True)
class Word:
    """One word of a command: its name, an argument, or the target of a redirection."""

    # Without its quotes. What is not known stays as it was written.
    text: str
    # Its value is not known. As written, that is so for any variable, substitution or braces.
    is_dynamic: bool = False
    # It is a glob, or after expansion a file that one matched.
    is_glob: bool = False


SimpleCommand = tuple[Word, ...]


@dataclass
class CommandLine:
    """The commands of a command line, as far as its syntax shows them."""

    commands: list[SimpleCommand] = field(default_factory=list)
    # The commands that get input from a pipe or a redirection, which may be what they run.
    fed: set[SimpleCommand] = field(default_factory=set)
    # False if it may run something that is not in `commands`.
    is_parsed: bool = True


@functools.lru_cache(maxsize=64)
def parse(line: str) -> CommandLine:
    """Parses a bash command line.

    If it cannot be fully understood, `is_parsed` is False. The result is cached and shared, so do
    not change it.
    """
    if len(line) > MAX_PARSED_CHARS:
        return CommandLine(is_parsed=False)
    root, is_reliable = checked_tree(line)
    script = CommandLine(is_parsed=is_reliable)
    for node, is_fed, redirected in _in_context(root):
        if node.type == "command" and (name := node.child_by_field_name("name")):
            later = _words_after_redirections(redirected) if redirected else []
            arguments = (*node.children_by_field_name("argument"), *later)
            command = tuple(map(_word, (name, *arguments)))
            script.commands.append(command)
            if is_fed:
                script.fed.add(command)
            script.is_parsed &= not (command[0].is_dynamic or command[0].is_glob)
    return script


def written_word(nodes: Sequence["Node"]) -> Word:
    """Returns the word that these adjacent nodes make, without its quotes and unexpanded."""
    parts = list(map(_word, nodes))
    return Word(
        "".join(part.text for part in parts),
        any(part.is_dynamic for part in parts) or bool(_FOLDER_STACK.match(source(nodes[0]))),
        any(part.is_glob for part in parts),
    )


def _in_context(root: "Node") -> Iterator[tuple["Node", bool, "Node | None"]]:
    """Yields each node in the order of the text, and what the nodes around it mean for it.

    That is whether its stdin is a pipe or redirected, and the statement whose redirections follow
    it. Both are handed down, because tree-sitter searches from the root for a node's parent.
    """
    nodes: list[tuple[Node, bool, Node | None]] = [(root, False, None)]
    while nodes:
        node, is_fed, redirected = nodes.pop()
        redirections = node.children_by_field_name("redirect")
        is_fed = is_fed or any(source(r).lstrip("0").startswith("<") for r in redirections)
        yield node, is_fed, redirected
        children = node.children
        for index, child in reversed(list(enumerate(children))):
            is_piped = index > 0 and children[index - 1].type in ("|", "|&")
            is_last = node.type in _GROUPS and child.end_byte == node.end_byte
            outer = node if node.type == "redirected_statement" else redirected if is_last else None
            nodes.append((child, is_fed or is_piped, outer))


def _words_after_redirections(statement: "Node") -> list["Node"]:
    """Returns the arguments of the statement's last command that follow a redirection.

    In `git > log push`, the grammar gives `push` to the redirection.
    """
    return [
        word
        for redirection in statement.children_by_field_name("redirect")
        for word in redirection.children_by_field_name("destination")[1:]
        + redirection.children_by_field_name("argument")
    ]


def _word(node: "Node") -> Word:
    text = source(node)
    match node.type:
        case "word" | "number" | "variable_name" | "=":
            bare = re.sub(r"\\.", "", text)
            has_braces = "{" in bare and source(node.parent or node) != "{}"
            is_dynamic = has_braces or bool(_FOLDER_STACK.match(text))
            return Word(_unescape(text, "."), is_dynamic, bool(re.search(r"[*?[]", bare)))
        case "raw_string":
            return Word(text[1:-1])
        case "ansi_c_string":
            return Word(text[2:-1], is_dynamic="\\" in text)
        case "string":
            is_dynamic = any(child.type != "string_content" for child in node.named_children)
            return Word(_unescape(text[1:-1], r'[$`"\\]'), is_dynamic)
        case "concatenation" | "command_name" | "variable_assignment":
            return written_word(node.children)
    return Word(text, is_dynamic=True)


def _unescape(text: str, escapable: str) -> str:
    return re.sub(rf"\\\n|\\({escapable})", lambda match: match[1] or "", text)
