"""Parses a shell command line into its commands, with their words as they are written."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from agent_ls.rules.syntax import checked_tree, descendants, source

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
    fed: list[SimpleCommand] = field(default_factory=list)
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
    for node in descendants(root):
        if node.type == "command" and (name := node.child_by_field_name("name")):
            arguments = (*node.children_by_field_name("argument"), *_words_after_redirections(node))
            command = tuple(map(_word, (name, *arguments)))
            script.commands.append(command)
            if _has_redirected_input(node):
                script.fed.append(command)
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


def _has_redirected_input(command: "Node") -> bool:
    """Returns whether the command's stdin comes from a pipe or a redirection."""
    node: Node | None = command
    while node:
        redirections = node.children_by_field_name("redirect")
        is_piped = (before := node.prev_sibling) and before.type in ("|", "|&")
        if is_piped or any(source(r).lstrip("0").startswith("<") for r in redirections):
            return True
        node = node.parent
    return False


def _words_after_redirections(command: "Node") -> list["Node"]:
    """Returns the command's arguments that follow a redirection.

    In `git > log push`, the grammar gives `push` to the redirection.
    """
    node = command
    while (parent := node.parent) and parent.type in _GROUPS:
        if parent.type == "redirected_statement":
            redirections = parent.children_by_field_name("redirect")
            return [
                word
                for redirection in redirections
                for word in redirection.children_by_field_name("destination")[1:]
                + redirection.children_by_field_name("argument")
            ]
        if parent.end_byte != command.end_byte:
            break
        node = parent
    return []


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
