"""Parses a shell command line into the commands that it would run."""

import functools
import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

MAX_PARSED_CHARS = 200_000

# Syntax that only groups commands. Any other may set a variable or a function, and so change
# what the commands after it mean.
_GROUPS = {
    *("program", "list", "pipeline", "subshell", "compound_statement", "negated_command"),
    *("redirected_statement", "if_statement", "elif_clause", "else_clause"),
    *("command_substitution", "process_substitution"),
}
_STATEFUL = {
    *("variable_assignment", "declaration_command", "unset_command", "function_definition"),
    *("for_statement", "c_style_for_statement", "arithmetic_expansion", "test_command"),
    *("subscript", "binary_expression"),
}
# The grammar splits a word at a line continuation, where bash joins it; and it takes some
# characters for space that bash does not.
_MISREAD = re.compile(r"\S\\\n\S|[\r\f\v\x00]")
_FOLDER_STACK = re.compile(r"~[-+\d]")


@dataclass(frozen=True)
class Word:
    """One word of a command: its name, an argument, or the target of a redirection."""

    # Without its quotes. An expansion stays as it was written.
    text: str
    # It holds a variable, a substitution or braces, so its value is not known.
    is_dynamic: bool = False
    is_glob: bool = False


SimpleCommand = tuple[Word, ...]


@dataclass
class CommandLine:
    """What a command line would run, read and write, as far as its syntax shows."""

    commands: list[SimpleCommand] = field(default_factory=list)
    # The targets of redirections. Those in `appends` are in `writes` too.
    reads: list[Word] = field(default_factory=list)
    writes: list[Word] = field(default_factory=list)
    appends: list[Word] = field(default_factory=list)
    # The commands that get input from a pipe or a redirection, which may be what they run.
    fed: list[SimpleCommand] = field(default_factory=list)
    # False if it may run something that is not in `commands`.
    is_parsed: bool = True
    # True if it may set a variable or a function, and so change what later commands mean.
    is_stateful: bool = False


@functools.lru_cache(maxsize=64)
def parse(line: str) -> CommandLine:
    """Parses a bash command line.

    If it cannot be fully understood, `is_parsed` is False. The result is cached and shared, so do
    not change it.
    """
    if len(line) > MAX_PARSED_CHARS:
        return CommandLine(is_parsed=False)
    root = syntax_tree(line)
    script = CommandLine(is_parsed=not root.has_error and not _MISREAD.search(line))
    # A stack, because recursion would overflow on deeply nested input.
    nodes = [root]
    while nodes:
        node = nodes.pop()
        _add_node(node, script)
        nodes.extend(reversed(node.named_children))
    return script


def syntax_tree(line: str) -> "Node":
    """Returns the root of the line's tree-sitter syntax tree."""
    return _parser().parse(line.encode(errors="replace")).root_node


def _add_node(node: "Node", script: CommandLine) -> None:
    """Adds what one node runs or redirects to the script, without visiting its children."""
    script.is_stateful |= node.type in _STATEFUL
    if node.type == "command" and (name := node.child_by_field_name("name")):
        words = (name, *node.children_by_field_name("argument"), *_words_after_redirections(node))
        command = tuple(map(_word, words))
        script.commands.append(command)
        if _has_redirected_input(node):
            script.fed.append(command)
        script.is_parsed &= not (command[0].is_dynamic or command[0].is_glob)
    elif node.type == "file_redirect":
        _add_redirection(node, script)
    elif node.type == "heredoc_redirect":
        parts = {child.type: _source(child) for child in node.children}
        is_quoted = re.search(r"['\"\\]", parts.get("heredoc_start", ""))
        # The grammar misses some substitutions in a here-document.
        script.is_parsed &= bool(is_quoted) or not re.search(
            r"`|\$\(", parts.get("heredoc_body", "")
        )
    elif node.type == "expansion":
        script.is_parsed &= not re.search(r"`|\$\(", _source(node))
        script.is_stateful |= not re.fullmatch(r"\$\{\w+\}", _source(node))


def _has_redirected_input(command: "Node") -> bool:
    """Returns whether the command's stdin comes from a pipe or a redirection."""
    node: Node | None = command
    while node:
        redirections = node.children_by_field_name("redirect")
        is_piped = (before := node.prev_sibling) and before.type in ("|", "|&")
        if is_piped or any(_source(r).lstrip("0").startswith("<") for r in redirections):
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


def _add_redirection(node: "Node", script: CommandLine) -> None:
    operator = next((child.type for child in node.children if not child.is_named), "")
    for target in map(_word, node.children_by_field_name("destination")[:1]):
        is_descriptor = operator.endswith("&") and re.fullmatch(r"\d+|-", target.text)
        if not is_descriptor and target.text != "/dev/null":
            (script.writes if ">" in operator else script.reads).append(target)
            if operator.endswith(">>"):
                script.appends.append(target)


def _word(node: "Node") -> Word:
    source = _source(node)
    match node.type:
        case "word" | "number":
            bare = re.sub(r"\\.", "", source)
            has_braces = "{" in bare and _source(node.parent or node) != "{}"
            is_dynamic = has_braces or bool(_FOLDER_STACK.match(source))
            return Word(_unescape(source, "."), is_dynamic, bool(re.search(r"[*?[]", bare)))
        case "raw_string":
            return Word(source[1:-1])
        case "ansi_c_string":
            return Word(source[2:-1], is_dynamic="\\" in source)
        case "string":
            is_dynamic = any(child.type != "string_content" for child in node.named_children)
            return Word(_unescape(source[1:-1], r'[$`"\\]'), is_dynamic)
        case "concatenation" | "command_name":
            parts = list(map(_word, node.children))
            return Word(
                "".join(part.text for part in parts),
                any(part.is_dynamic for part in parts) or bool(_FOLDER_STACK.match(source)),
                any(part.is_glob for part in parts),
            )
    return Word(source, is_dynamic=True)


def _unescape(text: str, escapable: str) -> str:
    return re.sub(rf"\\\n|\\({escapable})", lambda match: match[1] or "", text)


def _source(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")


@functools.cache
def _parser() -> "Parser":
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_bash.language()))
