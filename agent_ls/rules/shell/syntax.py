"""Bash's syntax tree, from tree-sitter, and the places where that grammar differs from bash."""

import functools
import itertools
import re
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

# The grammar splits a word at a line continuation, where bash joins it; and it takes some
# characters for space that bash does not.
_MISREAD_TEXT = re.compile(r"\S\\\n\S|[\r\f\v\x00]")
# The grammar misses some substitutions in a here-document.
_MAY_RUN = re.compile(r"`|\$[(\[]|\\\n")
_REDIRECTIONS = {"file_redirect", "heredoc_redirect", "herestring_redirect"}
_ON_ONE_LINE = {"command", "redirected_statement", "file_redirect", "herestring_redirect"}
# The grammar nests these by a precedence that is not bash's, so only their order counts.
_CHAINS = {"list", "pipeline", "redirected_statement", "negated_command"}
_KEYWORDS = {
    *("if", "then", "elif", "else", "fi", "for", "select", "while", "until", "do", "done"),
    *("case", "esac", "function", "coproc", "{", "}", "[[", "]]", "!"),
}
_OPERATORS = {";", "&", "&&", "||"}
_ALWAYS_QUICK_BYTES = 3000
_MAX_PARSE_SECONDS = 0.6
# An error after a pipeline costs the square of its length, in one step that no trial can stop.
_MAX_BARS = 3000
_HERE_DOCUMENT = re.compile(rb"<< ?[\\'\"]?(\w++)")
# Wherever this is added, a quote or a bracket stays open.
_ERROR = b"\n( '( \"( "


@dataclass
class Stage:
    """One command of a pipeline, which may be a compound one, with the redirections after it."""

    node: "Node"
    redirections: list["Node"] = field(default_factory=list)


@dataclass
class Pipeline:
    stages: list[Stage] = field(default_factory=list)
    is_negated: bool = False
    # What follows it: one of `;`, `&`, `&&` and `||`.
    operator: str = ";"


def syntax_tree(line: str) -> "Node":
    """Returns the root of the line's syntax tree. If that is too slow to make, it has an error."""
    text = line.encode(errors="replace")
    while len(text) > _ALWAYS_QUICK_BYTES and (
        _count_bars(text) > _MAX_BARS or not _parses_in_time(text)
    ):
        # Its first commands can still be judged.
        text = text[: len(text) // 8] + _ERROR
    return _new_parser().parse(text).root_node


def _count_bars(text: bytes) -> int:
    """Counts the `|` outside here-documents, in which a Markdown table is no pipeline."""
    text, count, position = text + b"\n", 0, 0
    while start := _HERE_DOCUMENT.search(text, position):
        body = text.find(b"\n", start.end())
        if (end := text.find(b"\n%b\n" % start[1], body)) < 0:
            break
        count, position = count + text.count(b"|", position, body), end
    return count + text.count(b"|", position)


@functools.lru_cache(maxsize=16)
def _parses_in_time(text: bytes) -> bool:
    """Tries the parser on the text in pieces, between which other threads can run.

    The grammar takes quadratic time on some errors, such as a row of `)`, in one call into C.
    """
    deadline = time.thread_time() + _MAX_PARSE_SECONDS

    def read(offset: int, _: object) -> bytes:
        return text[offset : offset + 1024] if time.thread_time() < deadline else b""

    _new_parser().parse(read)
    return time.thread_time() < deadline


def source(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")


def descendants(root: "Node") -> Iterator["Node"]:
    """Yields the node and all below it, in the order of the text."""
    # A stack, because recursion would overflow on deeply nested input.
    nodes = [root]
    while nodes:
        yield (node := nodes.pop())
        nodes.extend(reversed(node.children))


def checked_tree(line: str) -> tuple["Node", bool]:
    """Returns the line's syntax tree, and whether it has all that bash would find in the line.

    The tree's text may differ from the line in its quotes and spaces, so do not use its offsets.
    """
    root = syntax_tree(line)
    if repairs := sorted(_repairs(root), reverse=True):
        text = bytearray(line.encode(errors="replace"))
        for start, end, replacement in repairs:
            text[start:end] = replacement
        root = syntax_tree(text.decode())
    is_misread = root.has_error or _MISREAD_TEXT.search(line)
    return root, not is_misread and not any(
        _is_misread(node) or _is_descriptor_misread(node) or _has_comment_in_word(node)
        for node in descendants(root)
    )


def pipelines(statements: Iterable["Node"]) -> list[Pipeline]:
    """Returns the pipelines that these sibling nodes make, grouped as bash would."""
    found, is_open = [], False
    for node in _flattened(statements):
        if node.type in _REDIRECTIONS and found and found[-1].stages:
            found[-1].stages[-1].redirections.append(node)
        elif node.type in _OPERATORS and found:
            found[-1].operator = node.type
        elif node.type in ("|", "|&"):
            is_open = True
        elif node.type == "!" or (node.is_named and node.type != "comment"):
            if not (is_open and found):
                found.append(Pipeline())
            if is_open := node.type == "!":
                found[-1].is_negated ^= True
            else:
                found[-1].stages.append(Stage(node))
    return found


def redirections_of(stage: Stage) -> list["Node"]:
    """Returns the redirections within a stage's command and after it."""
    node = stage.node
    inner = node.children if node.type in ("command", "function_definition") else [node]
    return [child for child in inner if child.type in _REDIRECTIONS] + stage.redirections


def words_of(stage: Stage) -> list[list["Node"]]:
    """Returns the nodes of each word of a simple command.

    In `git > log push`, the grammar gives `push` to the redirection.
    """
    command = stage.node
    nodes = command.children_by_field_name("name") + command.children_by_field_name("argument")
    words = joined(nodes)
    for redirection in redirections_of(stage):
        words += joined(redirection.children_by_field_name("destination"))[1:]
        words += joined(redirection.children_by_field_name("argument"))
    return words


def joined(nodes: Iterable["Node"]) -> list[list["Node"]]:
    """Groups nodes that touch into one word. The grammar splits some, such as `$a/$b/c`."""
    words: list[list[Node]] = []
    for node in nodes:
        if words and words[-1][-1].end_byte == node.start_byte:
            words[-1].append(node)
        else:
            words.append([node])
    return words


def leaves_of_test(node: "Node") -> list["Node"]:
    """Returns the brackets, operators and operands of `[ … ]`, in order."""
    if node.type != "test_command" and not node.type.endswith("_expression"):
        return [node]
    return [leaf for child in node.children for leaf in leaves_of_test(child)]


def _flattened(statements: Iterable["Node"]) -> Iterator["Node"]:
    nodes = list(statements)[::-1]
    while nodes:
        node = nodes.pop()
        is_bare_redirection = node.type == "redirected_statement" and not node.child_by_field_name(
            "body"
        )
        if node.type not in _CHAINS or is_bare_redirection:
            yield node
        if node.type in _CHAINS:
            nodes.extend(reversed(node.children))
        elif node.type == "heredoc_redirect":
            # It holds the rest of its first line.
            nodes.extend(
                child
                for index, child in reversed(list(enumerate(node.children)))
                if child.type == "pipeline"
                or node.field_name_for_child(index) in ("redirect", "operator", "right")
            )


def _repairs(root: "Node") -> Iterator[tuple[int, int, bytes]]:
    """Yields replacements that mean the same to bash, and that the grammar reads correctly."""
    for node in descendants(root):
        if node.type == "redirected_statement":
            # It skips the dash in `python3 - <<EOF`.
            for before, gap in zip(node.children, _gaps(node), strict=False):
                if re.fullmatch(rb"[ \t]+-[ \t]+", gap):
                    yield before.end_byte, before.end_byte + len(gap), b" '-' "
        elif node.type == "file_descriptor" and re.fullmatch(r"-\d+", source(node)):
            yield node.end_byte, node.end_byte, b" "
        elif node.type == "file_redirect" and (_word_before(node), source(node)[:1]) == ("0", "<"):
            yield node.start_byte - 1, node.start_byte, b""


def _is_misread(node: "Node") -> bool:
    match node.type:
        case "``":
            return True
        case "command_name":
            # As in `! if a; then b; fi`, which the grammar takes for three simple commands.
            return source(node) in _KEYWORDS
        case "word":
            # A line that starts with a backslash is taken for an argument of the line before.
            has_break = re.search(r"[\s<>|&;]", re.sub(r"\\.", "", source(node)))
            return bool(has_break) and not (node.parent and node.parent.type == "expansion")
        case "command_substitution":
            # Between backticks, bash takes backslashes away before it parses.
            text = source(node).strip()
            return text.startswith("`") and bool(re.search(r"\\[`$\\\"]|`", text[1:-1]))
        case "expansion":
            return bool(re.search(r"`|[$<>]\(", source(node)))
        case "heredoc_redirect":
            return _is_heredoc_misread(node)
        case "test_command":
            return any(leaf.type == "redirected_statement" for leaf in leaves_of_test(node))
        case "program" | "list" | "pipeline" | "subshell" | "compound_statement":
            return not all(re.fullmatch(rb"(\s|\\\n)*", gap) for gap in _gaps(node))
    return node.type in _ON_ONE_LINE and not all(
        re.fullmatch(rb"([ \t]|\\\n)*", gap) for gap in _gaps(node)
    )


def _has_comment_in_word(node: "Node") -> bool:
    return any(
        after.type == "comment" and before.is_named and before.end_byte == after.start_byte
        for before, after in itertools.pairwise(node.children)
    )


def _is_descriptor_misread(node: "Node") -> bool:
    """Returns whether it is the redirection in `0>a` or `{name}>a`, or the descriptor in `-1>a`.

    The grammar takes the first two descriptors for arguments, and that argument for a descriptor.
    """
    if node.type == "file_descriptor":
        return not source(node).isdecimal()
    word = _word_before(node) if node.type in _REDIRECTIONS else ""
    return bool(re.fullmatch(r"\d+|\{\w.*\}", word, re.DOTALL))


def _word_before(node: "Node") -> str:
    """Returns the word that ends where the node starts, or else an empty string."""
    before = node.prev_sibling
    if not before or before.end_byte != node.start_byte:
        return ""
    while before.type in ("command", *_CHAINS):
        before = before.children[-1]
    return source(before)


def _gaps(node: "Node") -> Iterator[bytes]:
    """Yields the text between a node's children, which the grammar took for space."""
    text, start = node.text or b"", node.start_byte
    for before, after in itertools.pairwise(node.children):
        yield text[before.end_byte - start : after.start_byte - start]


def _is_heredoc_misread(node: "Node") -> bool:
    """Returns whether bash would end the here-document elsewhere, or run a command in it."""
    parts = {child.type: source(child) for child in node.children}
    start = parts.get("heredoc_start", "")
    delimiter = re.sub(r"['\"\\]", "", start)
    lines = [line.lstrip("\t") if "<<-" in parts else line for line in source(node).split("\n")[1:]]
    is_ended_there = delimiter in lines and lines.index(delimiter) == len(lines) - 1
    may_run = start == delimiter and _MAY_RUN.search("\n".join(lines))
    return bool(may_run) or not is_ended_there or not re.fullmatch(r"[\w.-]+", delimiter)


def _new_parser() -> "Parser":
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_bash.language()))
