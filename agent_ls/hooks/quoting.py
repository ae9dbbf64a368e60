"""Makes a variable that holds a path one word, however a command's author wrote it."""

import re
from collections.abc import Collection

from agent_ls.rules.shell import syntax_tree


def quote_variables(line: str, names: Collection[str]) -> str:
    """Other agents paste such paths into the command, so `$DIR/x` and `'${DIR}/x'` work there.

    No value is put in the line, so a strange folder name cannot become a command.
    """
    used = "|".join(re.escape(name) for name in names if name in line)
    if not used:
        return line
    source = bytearray(line.encode(errors="replace"))
    nodes = [syntax_tree(line)]
    # From the end, so that an edit does not move the nodes that are still to come.
    while nodes:
        node = nodes.pop()
        text = (node.text or b"").decode()
        is_quoted = node.parent and node.parent.type in ("string", "heredoc_body")
        if node.type == "raw_string":
            text = re.sub(rf"\$\{{({used})\}}", "'\"\\g<0>\"'", text)
        elif node.type.endswith("expansion") and re.fullmatch(
            rf"\$({used})|\$\{{({used})\}}", text
        ):
            text = text if is_quoted else f'"{text}"'
        else:
            nodes.extend(node.named_children)
            continue
        source[node.start_byte : node.end_byte] = text.encode()
    return source.decode()
