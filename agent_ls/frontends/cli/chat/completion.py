"""Completes `@` files and `/` commands, and gives the input its history."""

import asyncio
import re
from collections.abc import AsyncGenerator, Iterable

from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.history import InMemoryHistory

from agent_ls.frontends.cli.chat.commands import ChatCommands, Choice
from agent_ls.frontends.cli.chat.mentions import mention_being_typed, mention_of
from agent_ls.frontends.cli.console import printable
from agent_ls.project import listings
from agent_ls.project.project import Project


class ChatCompleter(Completer):
    """Offers what can follow the cursor in a message."""

    def __init__(self, project: Project, commands: ChatCommands) -> None:
        self._project, self._commands = project, commands

    def get_completions(
        self, document: Document, complete_event: CompleteEvent
    ) -> Iterable[Completion]:
        """Returns none. prompt_toolkit requires this method, and calls the asynchronous one."""
        return ()

    async def get_completions_async(
        self, document: Document, complete_event: CompleteEvent
    ) -> AsyncGenerator[Completion, None]:
        length, choices = await self._choices(document)
        for choice in choices:
            text, about = printable(choice.value), printable(choice.description)
            yield Completion(text, -length, display_meta=about)

    async def _choices(self, document: Document) -> tuple[int, list[Choice]]:
        """Returns how many characters before the cursor a choice replaces, and the choices."""
        if mention := mention_being_typed(document.current_line_before_cursor):
            found = await listings.find_files(self._project, mention[0])
            names = (f"{file.label}/" if file.is_folder else file.label for file in found.files)
            return mention[1], [Choice(mention_of(name)) for name in names]
        if not (typed := re.fullmatch(r"/([\w:.-]*)(?: +(.*))?", document.text_before_cursor)):
            return 0, []
        if (argument := typed[2]) is not None:
            words, choices = argument.lower().split(), await self._commands.choices(typed[1])
            fitting = [c for c in choices if all(word in " ".join(c).lower() for word in words)]
            return len(argument), _best(fitting, argument)
        names = [Choice(f"/{c.name}", c.description) for c in await self._commands.summaries()]
        fitting = [name for name in names if typed[1].lower() in name.value.lower()]
        return len(typed[0]), _best(fitting, typed[0])


class PromptHistory(InMemoryHistory):
    """What was typed since the start, and before that the prompts of the project's stored chats."""

    def __init__(self, project: Project) -> None:
        super().__init__()
        self._stored = asyncio.create_task(project.sessions.recent_prompts())

    async def load(self) -> AsyncGenerator[str, None]:
        async for text in super().load():
            yield text
        # The input cancels this load at each Enter, and starts another.
        for text in await asyncio.shield(self._stored):
            yield text


def _best(choices: list[Choice], typed: str) -> list[Choice]:
    """Returns the choices that start with what was typed, or all if none does."""
    return [choice for choice in choices if choice.value.startswith(typed)] or choices
