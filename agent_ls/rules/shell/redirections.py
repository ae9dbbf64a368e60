"""The files that the shell itself opens for `<` and `>`."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from agent_ls.rules.programs.effect import NO_FILES
from agent_ls.rules.shell import syntax
from agent_ls.rules.shell.command_line import written_word
from agent_ls.rules.shell.expansion import Scope, expand
from agent_ls.rules.shell.state import Environment, State
from agent_ls.rules.shell.syntax import source
from agent_ls.rules.shell.trace import Redirection
from agent_ls.util.paths import native

if TYPE_CHECKING:
    from tree_sitter import Node


def files_opened_by(
    node: "Node", state: State, scope: Scope, root: Path, *, is_after_read: bool
) -> list[Redirection]:
    """Returns the files that one redirection may open.

    `is_after_read` says that an earlier one has opened a file to read. A device such as
    /dev/stdout may then stand for that file, and write to it.
    """
    operator = next((child.type for child in node.children if not child.is_named), "")
    is_write, is_append = ">" in operator, operator.endswith(">>")
    targets = syntax.joined(node.children_by_field_name("destination"))[:1]
    opened = []
    for word in (word for nodes in targets for word in expand(nodes, scope)):
        if operator.endswith("&") and re.fullmatch(r"\d+-?|-", word.text):
            continue
        if word.text in NO_FILES:
            if is_write and is_after_read and word.text != "/dev/null":
                opened.append(Redirection(Path(word.text), is_known=False, is_write=True))
            continue
        is_placed = state.is_folder_known or os.path.isabs(native(word.text))
        for folder in [state.likely_folder] if is_placed else [state.likely_folder, root]:
            is_known = is_placed and not word.is_dynamic
            opened.append(Redirection(folder / native(word.text), is_known, is_write, is_append))
    return opened


def replaces_input(node: "Node") -> bool:
    return bool(re.match(r"\d*<", source(node)))


def plain_writes(line: str, root: Path, env: Environment) -> list[Redirection]:
    """Returns a guess at the files that a line writes, for one that is too long to follow."""
    writes = []
    for node in syntax.descendants(syntax.syntax_tree(line)):
        if node.type == "file_redirect" and ">" in source(node):
            for target in node.children_by_field_name("destination")[:1]:
                *home, text = re.split(r"^(?:~|\$HOME|\$\{HOME\})/", written_word([target]).text)
                path = Path(env.get("HOME") or "", text) if home else root / native(text)
                writes.append(Redirection(path, is_known=False, is_write=True))
    return writes
