"""Slash commands. What one runs or reads takes the tool path, as the model's own calls do."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from agent_ls.agent.attachments import call_for_prompt, read_file_for_prompt
from agent_ls.agent.ending import TurnStopped
from agent_ls.agent.tool_call.pipeline import ToolPipeline
from agent_ls.models.messages import Image, Part, Text
from agent_ls.protocol.content import Block, text_of
from agent_ls.tools.builtin.activate_skill import Template
from agent_ls.util.paths import resolve
from agent_ls.util.system import shell
from agent_ls.util.text import closest

BUILT_IN = {
    "compact": "Replace the chat so far with a summary",
    "retry": "Go on after an error, with the last prompt if it was not sent",
}
_BRACED = r"(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*"
_MARKDOWN_INSERT = (
    r"(?<!\S)!`(?P<run>[^`]+)`|```!\n(?P<block>(?s:.*?))\n```|(?<!\S)@(?P<read>\S*[^\s.,;:)?])"
)
_TOML_INSERT = rf"!\{{(?P<run>{_BRACED})\}}|@\{{(?P<read>{_BRACED})\}}"
_MARKDOWN_PLACE = r"\$ARGUMENTS\[(?P<index>\d{1,2})\]|\$ARGUMENTS|\$(?P<number>\d)(?!\d)"
_TOML_PLACE = r"\{\{args\}\}"


def typed_command(content: Sequence[Block]) -> tuple[str, str] | None:
    """The name and what follows it."""
    typed = re.fullmatch(r"(?s)\s*/([\w:.-]+)(?:\s+(.*?))?\s*", text_of(content))
    return typed and (typed[1], typed[2] or "")


def built_in(content: Sequence[Block]) -> tuple[str, str] | None:
    typed = typed_command(content)
    return typed if typed and typed[0] in BUILT_IN else None


async def expand(
    content: Sequence[Block], commands: Mapping[str, Template], tools: ToolPipeline
) -> list[Part]:
    """The prompt's text, or what its command stands for."""
    name, arguments = typed_command(content) or ("", "")
    # Claude Code calls commands/git/commit.md plain /commit.
    meant = [name] if name in commands else [c for c in commands if c.endswith(f":{name}")]
    if len(meant) == 1:
        return await _Filler(commands[meant[0]], arguments).parts(tools)
    near = meant[0] if meant else closest(name, [*commands, *BUILT_IN], likeness=0.8)
    # Anything else is a prompt that starts with a path, such as "/api is slow".
    if name and (near or not arguments):
        hint = f" Did you mean /{near}?" if near else ""
        raise TurnStopped("error", f"There is no command /{name}.{hint}")
    return [Text(text=text_of(content))] if text_of(content) else []


@dataclass
class _Filler:
    template: Template
    arguments: str
    _has_used_arguments: bool = False

    @property
    def _is_toml(self) -> bool:
        return self.template.path.suffix.lower() == ".toml"

    @property
    def _place(self) -> str:
        return _TOML_PLACE if self._is_toml else _MARKDOWN_PLACE

    async def parts(self, tools: ToolPipeline) -> list[Part]:
        """Only the template is searched for inserts: arguments and output stay text."""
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
                result = await call_for_prompt("run_shell_command", {"command": line}, tools)
                pieces.append(result.output)
            else:
                pieces.append(self._filled(insert[0]))
                files += await self._read(self._filled(insert["read"]), tools)
        pieces.append(self._filled(text[position:]))
        if self.arguments and not self._has_used_arguments:
            pieces.append(f"\n\nArguments: {self.arguments}")
        return [Text(text="".join(pieces)), *files]

    async def _read(self, name: str, tools: ToolPipeline) -> list[Text | Image]:
        path = resolve(tools.root, name)
        if os.path.isdir(path):
            listing = await call_for_prompt("list_directory", {"dir_path": str(path)}, tools)
            return [Text(text=f"\n\nIn {path}:\n{listing.output}")]
        # In Markdown, most words that start with @ name no file.
        if self._is_toml or os.path.isfile(path):
            return await read_file_for_prompt({"file_path": str(path)}, tools)
        return []

    def _filled(self, text: str, *, is_command: bool = False) -> str:
        def fill(place: re.Match[str]) -> str:
            values = self._values(place)
            before = text[: place.start()]
            is_in_code = _open_quote(before) == "'" if is_command else before.count("```") % 2
            if values is None or (place.lastgroup == "number" and is_in_code):
                return place[0]
            self._has_used_arguments = True
            if is_command:
                return _as_words(values, _open_quote(before))
            return " ".join(values) if place.lastgroup else self.arguments

        return re.sub(self._place, fill, text)

    def _values(self, place: re.Match[str]) -> list[str] | None:
        """None where the text is no placeholder after all, as in `it costs $5`."""
        if self._is_toml:
            return [self.arguments]
        words = [
            word.strip("\"'") for word in re.findall(r""""[^"]*"|'[^']*'|\S+""", self.arguments)
        ]
        if not place.lastgroup:
            return words
        # Claude Code once counted from $1, and now counts from $0.
        is_from_one = place["number"] and not re.search(r"\$0(?![\d.])", self.template.text)
        index = int(place[place.lastgroup]) - bool(is_from_one)
        return [words[index]] if 0 <= index < len(words) else None


def _open_quote(before: str) -> str:
    """The quote that a command has opened and not yet closed, or nothing."""
    rest = re.sub(r"""(?s)^(?:\\.|'[^']*'|"(?:\\.|[^"\\])*"|[^\\'"])*+""", "", before)
    return rest[:1].strip("\\")


def _as_words(values: list[str], quote: str) -> str:
    if not shell().is_posix:
        words = ("'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", value) + "'" for value in values)
        if quote:
            raise TurnStopped("error", "In PowerShell, an argument cannot go inside quotes.")
        return " ".join(words)
    return f"{quote}{shlex.quote(' '.join(values))}{quote}" if quote else shlex.join(values)
