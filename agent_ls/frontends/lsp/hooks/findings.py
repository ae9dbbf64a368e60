"""Turns the checker's findings into LSP diagnostics and quick fixes."""

import re

from lsprotocol import types

from agent_ls.frontends.lsp.diagnostics import SEVERITIES
from agent_ls.frontends.lsp.positions import Positions
from agent_ls.util.diff import shared_ends
from agent_ls.workbench.checking.checks import CheckedFile
from agent_ls.workbench.checking.locating import LocatedFinding, fixed_text

REPAIR_SCRIPT = "agent-ls._mendScript"
CREATE_SCRIPT = "agent-ls._createScript"
# Each fix is worked out on the whole text, and a selection may hold any number of findings.
_MAX_FIXED_FINDINGS = 20
_WORD = re.compile(r"\w+|\r\n|.", re.DOTALL)


def as_diagnostic(located: LocatedFinding, positions: Positions) -> types.Diagnostic:
    finding = located.finding
    message = (
        finding.message[0].upper() + finding.message[1:]
        if finding.message.startswith("the ")
        else finding.message
    )
    return types.Diagnostic(
        positions.range(located.span), message, SEVERITIES[finding.severity], source="agent-ls"
    )


def quick_fixes(
    uri: str, file: CheckedFile, within: types.Range, positions: Positions
) -> list[types.CodeAction]:
    """Returns the fixes for the findings that touch the range. It may block."""
    start, end = map(positions.offset, (within.start, within.end))
    near = [each for each in file.check() if each.span[0] <= end and start <= each.span[1]]
    actions = []
    for located in near[:_MAX_FIXED_FINDINGS]:
        for fix in located.finding.fixes:
            action = types.CodeAction(
                fix.title,
                types.CodeActionKind.QuickFix,
                [as_diagnostic(located, positions)],
                is_preferred=fix is located.finding.fix,
            )
            if fix.script:
                name = CREATE_SCRIPT if fix.starter else REPAIR_SCRIPT
                action.command = types.Command(fix.title, name, arguments=[uri, str(fix.script)])
            elif fixed := fixed_text(file.outline, located, fix):
                action.title, text = fixed
                edit = _edit(file.outline.text, text, positions)
                action.edit = types.WorkspaceEdit(changes={uri: [edit]})
            else:
                continue
            actions.append(action)
    return actions


def _edit(old: str, new: str, positions: Positions) -> types.TextEdit:
    """Returns an edit of only the words that differ, so that the cursor stays where it is."""
    old_words, new_words = _WORD.findall(old), _WORD.findall(new)
    first, kept = shared_ends(old_words, new_words)
    start = len("".join(old_words[:first]))
    tail = len("".join(old_words[len(old_words) - kept :]))
    return types.TextEdit(positions.range((start, len(old) - tail)), new[start : len(new) - tail])
