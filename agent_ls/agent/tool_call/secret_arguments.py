"""Puts the real values in place of the placeholders in a model's call."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import replace

from agent_ls.masking.masks import BadPlaceholder, Masked, Masks
from agent_ls.masking.occurrences import redact
from agent_ls.masking.placeholders import may_have_placeholder
from agent_ls.tools.base import ToolError
from agent_ls.tools.builtin.background_command import BackgroundCommand
from agent_ls.tools.builtin.run_shell_command import RunShellCommand
from agent_ls.tools.builtin.searching.grep_search import GrepSearch
from agent_ls.util import rust_regex
from agent_ls.util.json_strings import strings_in, with_strings
from agent_ls.util.jsonc import Json

_COMMAND = (RunShellCommand.name, "command")
# Only the user reads it.
_NOTE = (RunShellCommand.name, "description")
_REGEXES = (
    (GrepSearch.name, "pattern"),
    (RunShellCommand.name, "wait_for"),
    (BackgroundCommand.name, "wait_for"),
)
_ESCAPED_BRACKETS = re.compile(r"\\(\[(?:not-)*+secret:[\w.:-]+)\\?\]")
_QUOTED = re.compile(
    r"""(?sx) \\. | '(?P<single>[^']*+)' | "(?P<double>(?:\\.|[^"\\])*+)"
    | <<-?[ ]*(?: ['"\\](?P<end>\w+)['"]? [^\n]*+ \n (?P<verbatim>.*?) (?:\n\t*(?P=end)\b|\Z)
                | (?P<bare_end>\w+) [^\n]*+ \n (?P<heredoc>.*?) (?:\n\t*(?P=bare_end)\b|\Z) )"""
)
# By the name of a group above, the characters that the shell acts on there.
_SPECIAL_IN = {"single": "'", "double": '"$`\\', "verbatim": "", "heredoc": "$`\\"}


async def with_values(masks: Masks, tool: str, args: Json) -> tuple[Json, list[Masked]]:
    """Returns the arguments without placeholders, and the secrets among what those stood for.

    A value that the model made up itself is none. Raises ToolError.
    """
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
    return real, [each for each in dict.fromkeys(used) if each.secret.value not in masks.made_up]


def with_placeholders(args: Json, used: Sequence[Masked]) -> Json:
    labels = {each.text: each.placeholder for each in used}
    return with_strings(args, lambda text: redact(text, labels))


def _in_regex(masks: Masks, masked: Masked) -> str:
    escaped = rust_regex.escape(masked.text)
    # An error or a hook's note can quote the pattern.
    masks.learn([] if masks.knows(escaped) else [replace(masked.secret, value=escaped)])
    return escaped


def _check_quoting(masked: Masked, command: str, offset: int) -> None:
    """Raises ToolError if the shell would act on the value, which the model cannot foresee."""
    if masked.is_plain:
        return
    around = (
        characters
        for match in _QUOTED.finditer(command)
        for name, characters in _SPECIAL_IN.items()
        if match.start(name) <= offset < match.end(name)
    )
    special = next(around, None)
    if special is None or any(character in masked.text for character in special):
        needs_heredoc = "'" in masked.text or special == _SPECIAL_IN["heredoc"]
        quoting = "a heredoc that begins <<'EOF'" if needs_heredoc else "single quotes"
        raise ToolError(
            f"The call did not run, since the shell would change the value of {masked.placeholder} "
            f"there. Have the command read it from its file or variable, or use {quoting}."
        )
