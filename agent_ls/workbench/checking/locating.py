"""Places findings in a file's text, and works out the text that each one's fix gives."""

import itertools
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from agent_ls.settings.findings import Finding, Fix
from agent_ls.workbench.checking.json_merge import is_comment_key, without_key
from agent_ls.workbench.checking.outline import Node, Outline, Span
from agent_ls.workbench.checking.renaming import renamed

_MAX_REPEATED_KEYS = 100


@dataclass(frozen=True)
class LocatedFinding:
    """A finding with its span in the file's text."""

    finding: Finding
    span: Span
    # What it is about. None if the text does not show that, so that no fix can edit it.
    node: Node | None = None


def locate_all(outline: Outline, findings: Iterable[Finding]) -> list[LocatedFinding]:
    """Returns the findings and those of any repeated keys, in the order of the text."""
    located = [_locate(outline, finding) for finding in dict.fromkeys(findings)]
    # After a syntax error, it is not clear which object a key is in.
    if not any(
        each.finding.line_and_column and each.finding.severity == "error" for each in located
    ):
        located += itertools.islice(_repeated_keys(outline), _MAX_REPEATED_KEYS)
    return sorted(located, key=lambda item: item.span)


def fixed_text(outline: Outline, located: LocatedFinding, fix: Fix) -> tuple[str, str] | None:
    """Returns a fix's title and the file's text after it, or None if it cannot be made."""
    text, node, (start, end) = outline.text, located.node, located.span
    if not node:
        return None
    if fix.removes_key:
        after = without_key(text, start)
        return (fix.title, after) if after else None
    if located.finding.is_on_key:
        after = renamed(outline, node, str(fix.value))
        return (_rename_title(outline, node, fix), after) if after else None
    if fix.key:
        after = _with_key(outline, node, fix)
        return (fix.title, after) if after else None
    if not located.finding.within and text[start] in "\"'":
        start, end = start + 1, end - 1
    return fix.title, text[:start] + _escaped(outline, node, fix.value) + text[end:]


def _locate(outline: Outline, finding: Finding) -> LocatedFinding:
    text, node = outline.text, outline.nearest(finding.key_path)
    if finding.line_and_column:
        line, column = finding.line_and_column
        start = min(
            len(text), sum(len(row) + 1 for row in text.split("\n")[: line - 1]) + column - 1
        )
        return LocatedFinding(finding, (start, min(len(text), start + 1)))
    preferred = node.key if finding.is_on_key else node.value
    start, end = preferred or node.value or node.key or (0, 0)
    end = min(end, len(text))
    if node.is_container and node.key and not finding.is_on_key and "\n" in text[start:end]:
        adds_key = finding.fix and finding.fix.key and node.key_path == finding.key_path
        return LocatedFinding(finding, node.key, node if adds_key else None)
    if node.key_path != finding.key_path or not preferred or start == end:
        return LocatedFinding(finding, (start, end))
    if not finding.within:
        return LocatedFinding(finding, (start, end), node)
    # Not a use that already has its quotes, or a part of a longer name.
    is_quoting = finding.within.startswith("$") and finding.fix and not finding.fix.script
    quote = '"' if is_quoting else ""
    pattern = rf"(?<![\w{quote}]){re.escape(_escaped(outline, node, finding.within))}(?!\w)"
    inside = (start + 1, end - 1) if text[start] in "\"'" else (start, end)
    if part := re.compile(pattern).search(text, *inside):
        return LocatedFinding(finding, part.span(), node)
    return LocatedFinding(finding, (start, end))


def _repeated_keys(outline: Outline) -> Iterator[LocatedFinding]:
    """Yields a warning for each. It is no error, since we read such a file whole."""
    for first, node in outline.repeated_keys():
        name = str(node.key_path[-1])
        if not (first.key and node.key) or (is_comment_key(name) and not node.is_container):
            continue
        line = outline.line_at(first.key[0])
        if first.is_container and _bracket(outline, first) == _bracket(outline, node):
            effect = "agent-ls joins the two, but other programs keep only the last."
            fix = Fix(f'Merge the "{name}" keys', name)
        else:
            effect, fix = "Only the last one counts.", Fix(f'Keep only the last "{name}"', name)
        message = f'Duplicate key "{name}", first on line {line}. {effect}'
        finding = Finding("warning", message, node.key_path, is_on_key=True, fix=fix)
        yield LocatedFinding(finding, node.key, node)


def _bracket(outline: Outline, node: Node) -> str:
    return outline.text[node.value[0]] if node.value else ""


def _rename_title(outline: Outline, node: Node, fix: Fix) -> str:
    old, new = node.key_path[-1], str(fix.value)
    if old == new or not outline.sibling(node, new):
        return fix.title
    if node.is_container or not node.value:
        return f'Merge into "{new}"'
    return f'Remove "{old}", since "{new}" is set'


def _with_key(outline: Outline, node: Node, fix: Fix) -> str | None:
    """Returns the text with the fix's key set in the node's object, if that is in braces."""
    text, value = outline.text, json.dumps(fix.value)
    key, *inner = (fix.key or "").split(".")
    for name in reversed(inner):
        value = f"{{ {json.dumps(name)}: {value} }}"
    members = outline.children(node.key_path)
    if present := [each.value for each in members if each.key_path[-1] == key and each.value]:
        return text[: present[-1][0]] + value + text[present[-1][1] :]
    brace = node.value and re.compile(r"\{(\s*)").match(text, node.value[0])
    if not brace or outline.is_toml:
        return None
    last = members[-1].value if members else None
    end, gap = (last[1], f",{brace[1] or ' '}") if last else (brace.end(), "")
    return f"{text[:end]}{gap}{json.dumps(key)}: {value}{text[end:]}"


def _escaped(outline: Outline, node: Node, value: object) -> str:
    """Returns the value as it is written inside the node's own quotes."""
    if not isinstance(value, str):
        return json.dumps(value)
    return json.dumps(value, ensure_ascii=False)[1:-1] if _bracket(outline, node) == '"' else value
