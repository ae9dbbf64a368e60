"""Puts the real values in a model's call, and says when that needs the user's yes."""

import asyncio
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from agent_ls.masking.masks import BadPlaceholder, Masked, Masks
from agent_ls.masking.occurrences import redact
from agent_ls.masking.placeholders import may_have_placeholder
from agent_ls.rules.access import Access, Calls, Edits, Fetches, Runs
from agent_ls.tools.base import Prepared, ToolError
from agent_ls.tools.builtin.background_command import BackgroundCommand
from agent_ls.tools.builtin.run_shell_command import RunShellCommand
from agent_ls.tools.builtin.searching.grep_search import GrepSearch
from agent_ls.tools.facts import FileChange
from agent_ls.util.json_strings import strings_in, with_strings
from agent_ls.util.jsonc import Json
from agent_ls.util.text import first_few

ADVICE = (
    "\nIt asked because it puts a secret where it was not. Have code read the value from its "
    "variable or file instead, or leave that step to the developer."
)
_COMMAND = (RunShellCommand.name, "command")
# Only the user reads it.
_NOTE = (RunShellCommand.name, "description")
_REGEXES = (
    (GrepSearch.name, "pattern"),
    (RunShellCommand.name, "wait_for"),
    (BackgroundCommand.name, "wait_for"),
)
_ESCAPED_BRACKETS = re.compile(r"\\(\[(?:not-)*+secret:[\w.:-]+)\\?\]")
_SPECIAL_IN_REGEX = re.compile(r"[\\.+*?()|\[\]{}^$]")
_PLAIN_IN_SHELL = re.compile(r"[\w@+=:,./-]+")
_QUOTED = re.compile(r"""(?s)\\.|'[^']*+'|"(?:\\.|[^"\\])*+\"""")


async def with_values(masks: Masks, tool: str, args: Json) -> tuple[Json, list[Masked]]:
    """Returns the arguments without placeholders, and what those stood for. Raises ToolError."""
    if not any(map(may_have_placeholder, strings_in(args))):
        return args, []
    return await asyncio.to_thread(_with_values, masks, tool, args)


def _with_values(masks: Masks, tool: str, args: Json) -> tuple[Json, list[Masked]]:
    used: list[Masked] = []

    def restored(text: str, argument: tuple[str, str]) -> str:
        def spell(masked: Masked, offset: int) -> str:
            used.append(masked)
            if argument == _COMMAND:
                _check_quoting(masked, text, offset)
            return _in_regex(masks, masked) if argument in _REGEXES else masked.text

        if argument in _REGEXES:
            text = _ESCAPED_BRACKETS.sub(r"\1]", text)
        return text if argument == _NOTE else masks.restore(text, spell)

    try:
        real = {
            restored(key, (tool, "")): with_strings(value, lambda t, k=key: restored(t, (tool, k)))
            for key, value in args.items()
        }
    except BadPlaceholder as error:
        raise ToolError(f"The call did not run. {error}") from None
    return real, list(dict.fromkeys(used))


def with_placeholders(args: Json, used: Sequence[Masked]) -> Json:
    labels = {each.text: each.placeholder for each in used}
    return with_strings(args, lambda text: redact(text, labels))


def reason_to_ask(used: Sequence[Masked], access: Access, prepared: Prepared) -> str:
    """Returns a sentence for each place that a secret would go to and where it was not, or ""."""
    sentences = []
    for place, moved in _destinations(used, access, prepared):
        names = {
            each.secret: f"{each.placeholder} ({each.secret.source})" for each in reversed(moved)
        }
        if names:
            what = "secret" if len(names) == 1 else "secrets"
            sentences.append(f"This puts the {what} {first_few(reversed(names.values()))} {place}.")
    return "\n".join(sentences)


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
    return is_in_new_name or (value in change.new and value not in (change.old or ""))


def _in_regex(masks: Masks, masked: Masked) -> str:
    escaped = _SPECIAL_IN_REGEX.sub(r"\\\g<0>", masked.text)
    # An error or a hook's note can quote the pattern.
    masks.learn([replace(masked.secret, value=escaped)])
    return escaped


def _check_quoting(masked: Masked, command: str, offset: int) -> None:
    """Raises ToolError if the shell would act on the value, which the model cannot foresee."""
    if _PLAIN_IN_SHELL.fullmatch(masked.text):
        return
    quote = next((m[0][0] for m in _QUOTED.finditer(command) if m.start() < offset < m.end()), "")
    special = {"'": "'", '"': '"$`\\!'}.get(quote)
    if special is None or any(character in masked.text for character in special):
        cure = "" if "'" in masked.text else " Or put it in single quotes."
        raise ToolError(
            f"The call did not run, since the shell would change the value of {masked.placeholder} "
            f"there. Have the command read it from its file or variable.{cure}"
        )
