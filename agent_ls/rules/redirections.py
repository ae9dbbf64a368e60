"""The files that the shell itself opens for `<` and `>`."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from agent_ls.rules import syntax
from agent_ls.rules.expansion import Scope, expand
from agent_ls.rules.programs.effect import NO_FILES
from agent_ls.rules.shell import written_word
from agent_ls.rules.shell_state import Environment, State
from agent_ls.rules.syntax import source
from agent_ls.rules.trace import Redirection

if TYPE_CHECKING:
    from tree_sitter import Node


def files_opened_by(node: "Node", state: State, scope: Scope) -> list[Redirection]:
    """Returns the files that one redirection may open."""
    operator = next((child.type for child in node.children if not child.is_named), "")
    targets = syntax.joined(node.children_by_field_name("destination"))[:1]
    opened = []
    for word in (word for nodes in targets for word in expand(nodes, scope)):
        is_descriptor = operator.endswith("&") and re.fullmatch(r"\d+-?|-", word.text)
        # This writes to whatever file the input comes from.
        writes_input = ">" in operator and word.text == "/dev/stdin"
        if writes_input or not (is_descriptor or word.text in NO_FILES):
            is_placed = state.is_folder_known or os.path.isabs(word.text)
            opened.append(
                Redirection(
                    state.likely_folder / word.text,
                    is_known=is_placed and not (word.is_dynamic or writes_input),
                    is_write=">" in operator,
                    is_append=operator.endswith(">>"),
                )
            )
    return opened


def replaces_input(node: "Node") -> bool:
    return bool(re.match(r"\d*<", source(node)))


def is_traceable(node: "Node") -> bool:
    """Returns False if `> /dev/stdout` could afterwards write to a file that was only read."""
    return not re.match(r"0*[1-9]\d*<|\d*>&\s*0", source(node))


def plain_writes(line: str, root: Path, env: Environment) -> list[Redirection]:
    """Returns a guess at the files that a line writes, for one that is too long to follow."""
    writes = []
    for node in syntax.descendants(syntax.syntax_tree(line)):
        if node.type == "file_redirect" and ">" in source(node):
            for target in node.children_by_field_name("destination")[:1]:
                *home, text = re.split(r"^(?:~|\$HOME|\$\{HOME\})/", written_word([target]).text)
                path = Path(env.get("HOME") or "", text) if home else root / text
                writes.append(Redirection(path, is_known=False, is_write=True))
    return writes
