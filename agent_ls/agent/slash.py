"""Expands slash commands. What one runs or reads goes through the tool pipeline."""

import os
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from agent_ls.agent.attachments import AttachmentReader, call_for_prompt
from agent_ls.agent.ending import TurnStopped
from agent_ls.masking.placeholders import PLACEHOLDER
from agent_ls.models.messages import Image, Part, Text
from agent_ls.protocol.content import Block, text_of
from agent_ls.protocol.methods import CommandSummary
from agent_ls.tools.base import ToolError
from agent_ls.tools.template import Template
from agent_ls.util.paths import resolve
from agent_ls.util.system import shell
from agent_ls.util.text import closest, one_line

_RESERVED = {
    "compact": "Replace the chat so far with a summary",
    "retry": "Go on after an error, with the last prompt if it was not sent",
}
# These yield to the user's own commands. With more words, as in "/clear the cache", they are text.
_REPLACEABLE = {
    "clear": "Start afresh, without the chat so far",
    "context": "List what the model is given, with each part's source and size",
    "help": "List the commands",
    "jobs": "List this chat's background commands. /jobs stop [ID] ends one, or all",
    "secrets": "List the values that are masked from the model, and say where its last request is",
}
_BRACED = r"(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*"
_MARKDOWN_INSERT = (
    r"(?<!\S)!`(?P<run>[^`]+)`|```!\n(?P<block>(?s:.*?))\n```|(?<!\S)@(?P<read>\S*[^\s.,;:)?])"
)
_TOML_INSERT = rf"!\{{(?P<run>{_BRACED})\}}|@\{{(?P<read>{_BRACED})\}}"
_MARKDOWN_PLACEHOLDER = r"\$ARGUMENTS\[(?P<index>\d{1,2})\]|\$ARGUMENTS|\$(?P<number>\d)(?!\d)"
_TOML_PLACEHOLDER = r"\{\{args\}\}"


def typed_command(content: Sequence[Block]) -> tuple[str, str] | None:
    """Returns the command's name and the text after it, or None if the prompt is no command."""
    typed = re.fullmatch(r"(?s)/([\w:.-]++)(?:\s++(.*))?", text_of(content).strip())
    return (typed[1], typed[2] or "") if typed else None


def user_commands(templates: Iterable[Template]) -> dict[str, Template]:
    """Returns the commands and skills that a slash can run, by name."""
    return {template.name: template for template in templates if template.is_for_user}


def built_in(content: Sequence[Block], commands: Mapping[str, Template]) -> tuple[str, str] | None:
    """Returns the name and arguments if the prompt is a built-in command, given the user's own."""
    name, arguments = typed_command(content) or ("", "")
    takes_them = not arguments or (name == "jobs" and re.fullmatch(r"stop(\s+\d+)*", arguments))
    return (
        (name, arguments) if name in (_built_ins(commands) if takes_them else _RESERVED) else None
    )


def summaries(commands: Mapping[str, Template]) -> list[CommandSummary]:
    """Returns the built-in commands, and then the user's commands and skills."""
    ours = [
        CommandSummary(name=name, description=description, kind="builtIn")
        for name, description in _built_ins(commands).items()
    ]
    written = [
        CommandSummary(
            name=name,
            description=one_line(template.description, 200),
            kind="skill" if template.is_skill else "command",
            argument_hint=template.argument_hint,
        )
        for name, template in sorted(commands.items())
        if name not in _RESERVED
    ]
    return ours + written


def help_text(commands: Mapping[str, Template]) -> str:
    lines = (
        f"/{command.name} {command.argument_hint or ''}".rstrip() + f": {command.description}"
        for command in summaries(commands)
    )
    return "\n".join(["These are the commands:", *lines])


async def expand(
    content: Sequence[Block], commands: Mapping[str, Template], reader: AttachmentReader
) -> list[Part]:
    """Returns the prompt's text, or its command's expansion. An unknown command ends the turn."""
    name, arguments = typed_command(content) or ("", "")
    if template := named_command(name, commands):
        return await _use(template, arguments, reader)
    matching = _matching(name, commands)
    known = [*commands, *_RESERVED, *(() if arguments else _REPLACEABLE.keys() - {name})]
    nearest = matching[0] if matching else closest(name, known, likeness=0.8)
    # Anything else is a prompt that starts with a path, such as "/api is slow".
    if name and (nearest or not arguments):
        hint = f" Did you mean /{nearest}?" if nearest else ""
        raise TurnStopped("error", f"There is no command /{name}.{hint}")
    return [Text(text=text_of(content))] if text_of(content) else []


def named_command(name: str, commands: Mapping[str, Template]) -> Template | None:
    """Returns the command that `expand` takes this typed name for."""
    matching = _matching(name, commands)
    return commands[matching[0]] if len(matching) == 1 else None


async def _use(template: Template, arguments: str, reader: AttachmentReader) -> list[Part]:
    template.on_use(True)
    if not template.fetch:
        return await _Expansion(template, arguments).parts(reader)
    try:
        return list(await template.fetch(arguments))
    except ToolError as error:
        raise TurnStopped("error", str(error)) from None


def _matching(name: str, commands: Mapping[str, Template]) -> list[str]:
    """Returns the commands that a name may mean. A plugin's count only if no other does."""
    # Claude Code calls commands/git/commit.md plain /commit.
    names = [name] if name in commands else [c for c in commands if c.endswith(f":{name}")]
    names = names or [each.name for each in commands.values() if name in each.aliases]
    return [each for each in names if not commands[each].is_from_plugin] or names


def _built_ins(commands: Mapping[str, Template]) -> dict[str, str]:
    """Returns the description of each built-in command that the user has not replaced."""
    own = {name: each for name, each in commands.items() if not each.is_from_plugin}
    return _RESERVED | {n: text for n, text in _REPLACEABLE.items() if len(_matching(n, own)) != 1}


@dataclass
class _Expansion:
    """Fills one command's template with arguments, command output and files."""

    template: Template
    arguments: str
    _has_used_arguments: bool = False

    @property
    def _is_toml(self) -> bool:
        return self.template.path.suffix.lower() == ".toml"

    @property
    def _placeholder_pattern(self) -> str:
        return _TOML_PLACEHOLDER if self._is_toml else _MARKDOWN_PLACEHOLDER

    async def parts(self, reader: AttachmentReader) -> list[Part]:
        """Returns the filled template, followed by the files that it names.

        Only the template is searched for inserts, so arguments and output cannot run anything.
        """
        text, position = self.template.full_text, 0
        pieces: list[str] = []
        files: list[Part] = []
        for insert in re.finditer(_TOML_INSERT if self._is_toml else _MARKDOWN_INSERT, text):
            pieces.append(self._filled(text[position : insert.start()]))
            position = insert.end()
            if insert["read"] is None:
                line = self._filled(
                    insert["run"] or insert.groupdict().get("block") or "", is_command=True
                )
                result, _ = await call_for_prompt(
                    "run_shell_command", {"command": line}, reader.tools
                )
                pieces.append(result.output)
            else:
                pieces.append(self._filled(insert[0]))
                files += await self._read(self._filled(insert["read"]), reader)
        pieces.append(self._filled(text[position:]))
        if self.arguments and not self._has_used_arguments:
            pieces.append(f"\n\nArguments: {self.arguments}")
        # A placeholder that the user has typed is a real one.
        is_quoted = None if PLACEHOLDER.search(self.arguments) else True
        return [Text(text="".join(pieces), is_quoted=is_quoted), *files]

    async def _read(self, name: str, reader: AttachmentReader) -> list[Text | Image]:
        path = resolve(reader.tools.root, name)
        if os.path.isdir(path):
            return await reader.read_folder(path)
        # In Markdown, most words that start with @ name no file.
        if self._is_toml or os.path.isfile(path):
            return await reader.read_file(path)
        return []

    def _filled(self, text: str, *, is_command: bool = False) -> str:
        """Returns the text with its placeholders replaced. In a command, the values are quoted."""

        def fill(placeholder: re.Match[str]) -> str:
            values = self._values(placeholder)
            before = text[: placeholder.start()]
            is_in_code = _open_quote(before) == "'" if is_command else before.count("```") % 2
            if values is None or (placeholder.lastgroup == "number" and is_in_code):
                return placeholder[0]
            self._has_used_arguments = True
            if is_command:
                return _as_words(values, _open_quote(before))
            return " ".join(values) if placeholder.lastgroup else self.arguments

        return re.sub(self._placeholder_pattern, fill, text)

    def _values(self, placeholder: re.Match[str]) -> list[str] | None:
        """Returns a placeholder's values, or None if it is plain text, as in `it costs $5`."""
        if self._is_toml:
            return [self.arguments]
        words = [
            word.strip("\"'") for word in re.findall(r""""[^"]*"|'[^']*'|\S+""", self.arguments)
        ]
        if not placeholder.lastgroup:
            return words
        # Claude Code once counted from $1, and now counts from $0.
        is_from_one = placeholder["number"] and not re.search(r"\$0(?![\d.])", self.template.text)
        index = int(placeholder[placeholder.lastgroup]) - (1 if is_from_one else 0)
        return [words[index]] if 0 <= index < len(words) else None


def _open_quote(before: str) -> str:
    """Returns the quote that the start of a command has opened and not closed, or ""."""
    rest = re.sub(r"""(?s)^(?:\\.|'[^']*'|"(?:\\.|[^"\\])*"|[^\\'"])*+""", "", before)
    return rest[:1].strip("\\")


def _as_words(values: list[str], quote: str) -> str:
    """Returns the values quoted for the shell, for a position inside the open `quote`."""
    if not shell().is_posix:
        words = ("'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", value) + "'" for value in values)
        if quote:
            raise TurnStopped("error", "In PowerShell, an argument cannot go inside quotes.")
        return " ".join(words)
    return f"{quote}{shlex.quote(' '.join(values))}{quote}" if quote else shlex.join(values)
