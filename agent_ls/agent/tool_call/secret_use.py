"""Says when a call that has a secret needs the user's yes, or must wait."""

import itertools
import os
from collections.abc import Iterator, Sequence

from agent_ls.masking.masks import Masked
from agent_ls.masking.occurrences import occurrences
from agent_ls.masking.secret import Secret
from agent_ls.models.messages import ToolCall
from agent_ls.rules.access import Access, Calls, Edits, Fetches, Runs
from agent_ls.tools.base import Prepared, ToolError
from agent_ls.tools.facts import FileChange
from agent_ls.util.json_strings import strings_in
from agent_ls.util.text import first_few

ADVICE = (
    "\nIt asked because it moves a secret or changes its quotes. Have code read the value from its "
    "variable or file instead, or leave that step to the developer."
)
# Arguments whose text is looked for, and goes nowhere.
_ONLY_MATCHED = ("old_string", "pattern")
_CHECK = "The model cannot see its special characters, so check those."


def reason_to_ask(used: Sequence[Masked], access: Access, prepared: Prepared) -> str:
    """Returns a sentence on each place where a secret would go, or could be garbled, or ""."""
    sentences = []
    for place, moved in _destinations(used, access, prepared):
        if moved:
            sentences.append(f"This puts {_named(moved)} {place}.")
        if not all(each.is_plain for each in moved):
            sentences.append(_CHECK)
    for change in prepared.changes:
        special = (each for each in used if not each.is_plain)
        if requoted := [each for each in special if _is_requoted(each.text, change)]:
            what = _named(requoted)
            sentences += f"This changes the quotes around {what} in {change.name}.", _CHECK
    return "\n".join(sentences)


def refuse_early_removal(
    used: Sequence[Masked], prepared: Prepared, other_calls: Sequence[ToolCall]
) -> None:
    """Raises ToolError if the call removes a value that another may yet fail to copy."""
    given = (pair for call in other_calls for pair in call.meant.args.items())
    texts = list(strings_in([value for key, value in given if key not in _ONLY_MATCHED]))
    for change, each in itertools.product(prepared.changes, used):
        is_copied = any(each.placeholder in text for text in texts)
        if is_copied and _has(change.old, each.text) and not _has(change.new, each.text):
            raise ToolError(
                f"Nothing was changed, since {each.placeholder} could be lost. Remove it from "
                f"{change.name} only after the call that copies it has succeeded."
            )


def _named(moved: Sequence[Masked]) -> str:
    names: dict[Secret, str] = {}
    for each in moved:
        names.setdefault(each.secret, f"{each.placeholder} ({each.secret.source})")
    return f"the {'secret' if len(names) == 1 else 'secrets'} {first_few(names.values())}"


def _destinations(
    used: Sequence[Masked], access: Access, prepared: Prepared
) -> Iterator[tuple[str, Sequence[Masked]]]:
    """Yields each place with the values that it would get. Reading and searching have none."""
    match access:
        case Runs():
            yield "in a command", used
        case Fetches():
            yield f"in a request to {access.host}", used
        case Calls():
            yield f"in a call to the MCP server {access.server}", used
        case Edits():
            for change in prepared.changes:
                yield f"in {change.name}", [each for each in used if _is_new(each.text, change)]


def _is_new(value: str, change: FileChange) -> bool:
    existing = next(path for path in (change.path, *change.path.parents) if os.path.lexists(path))
    is_in_new_name = value in str(change.path) and value not in str(existing)
    is_added = _has(change.new, value) or change.new.count(value) > (change.old or "").count(value)
    return is_in_new_name or (is_added and not _has(change.old, value))


def _has(text: str | None, value: str) -> bool:
    return any(occurrences(text or "", [value]))


def _is_requoted(value: str, change: FileChange) -> bool:
    def quotes_in(text: str) -> set[str]:
        before = (text[span.start - 1 : span.start] for span in occurrences(text, [value]))
        return {each if each in "'\"`" else "" for each in before}

    earlier = quotes_in(change.old or "")
    return bool(earlier and quotes_in(change.new) - earlier)
