"""The slash commands that the terminal carries out itself. All others go to the session."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import NamedTuple

from agent_ls.agent.slash import typed_command
from agent_ls.frontends.cli.chat.current import CurrentChat
from agent_ls.frontends.cli.chat.editor import ChatEditor
from agent_ls.frontends.cli.chat.screen import Screen
from agent_ls.frontends.cli.sessions import short_id, time_and_title
from agent_ls.frontends.cli.undo import redo_last_undo, undo_last_turn
from agent_ls.project import listings
from agent_ls.project.project import Project
from agent_ls.protocol.base import EFFORTS, MODES
from agent_ls.protocol.content import TextBlock
from agent_ls.protocol.methods import CommandSummary, ListModelsResult
from agent_ls.store.replay import SessionError
from agent_ls.util.text import closest, counted

_KEYS = """\
Enter sends, and steers the agent while it works. Ctrl+J or Alt+Enter starts a new line.
@ attaches a file. Tab completes. Up recalls a prompt, and Ctrl+R searches for one.
Ctrl+C stops the turn. Ctrl+D leaves."""
# A project's own command must not take the place of these.
_RESERVED = ("mode", "undo", "trust", "exit")


class Choice(NamedTuple):
    """A completion."""

    value: str
    description: str = ""


class Leave(Exception):
    """The user wants to leave the chat."""


@dataclass(frozen=True)
class _Command:
    description: str
    run: Callable[[str], Awaitable[None]]
    # For a command that takes an argument: its name in the help, and the values to offer.
    argument: str | None = None
    choices: Callable[[], Awaitable[list[Choice]]] | None = None


class ChatCommands:
    """Lists, completes and runs the commands, for the life of the screen."""

    def __init__(
        self, project: Project, chat: CurrentChat, editor: ChatEditor, screen: Screen
    ) -> None:
        self._project, self._chat, self._editor, self._screen = project, chat, editor, screen
        self._tell = screen.printer.tell
        self._listing: asyncio.Task[ListModelsResult] | None = None
        self._reviewing: asyncio.Task[None] | None = None
        self._commands = {
            "help": _Command("List the commands and keys", self._help),
            "mode": _Command("Choose what runs unasked", self._mode, "MODE", self._modes),
            "model": _Command("Choose the model", self._model, "PROVIDER/NAME", self._models),
            "effort": _Command("Choose how hard it thinks", self._effort, "LEVEL", self._efforts),
            "undo": _Command("Undo the last turn, and put its files back", self._undo),
            "redo": _Command("Take the last undo back", self._redo),
            "cost": _Command("Show what this chat has cost", self._cost),
            "output": _Command("Print the output that the last turn cut short", self._output),
            "trust": _Command("Review this project's hooks and settings", self._trust),
            "resume": _Command("Continue another chat", self._resume, "SESSION", self._chats),
            "clear": _Command("Start a new chat. This one stays stored", self._clear),
            "exit": _Command("Leave the chat", self._exit),
        }

    async def summaries(self) -> list[CommandSummary]:
        """Returns all commands: these, the session's, and the user's own."""
        ours = {
            name: CommandSummary(
                name=name, description=each.description, kind="builtIn", argument_hint=each.argument
            )
            for name, each in self._commands.items()
        }
        theirs = {
            each.name: each
            for each in (await listings.list_commands(self._project)).commands
            if each.name not in ours or (each.kind != "builtIn" and each.name not in _RESERVED)
        }
        return [*(ours | theirs).values()]

    async def choices(self, name: str) -> list[Choice]:
        """Returns the values that a command's argument can have."""
        command = self._commands.get(name)
        return await command.choices() if command and command.choices else []

    async def run(self, text: str) -> bool:
        """Returns whether the text was one of these commands. Raises SessionError or Leave."""
        if not (typed := typed_command([TextBlock(text=text)])):
            return False
        name, argument = typed
        kinds = {each.name: each.kind for each in await self.summaries()}
        meant = None if name in kinds else closest(name, kinds, 0.75)
        if meant in self._commands and (not argument or self._commands[meant].argument):
            raise SessionError(f"There is no command /{name}. Did you mean /{meant}?")
        command = self._commands.get(name) if kinds.get(name) == "builtIn" else None
        # With more words, as in "/undo the rename", it is a prompt.
        if not command or (argument and not command.argument):
            return False
        if command.choices and not argument:
            self._listing = None
            if name == "resume" and not await command.choices():
                raise SessionError("This folder has no other chat.")
            self._screen.inputs.offer_choices(f"/{name} ")
        else:
            self._tell(f"\n> {self._project.keys.redact_typed(text)}", "bold cyan")
            await command.run(argument)
        return True

    async def _help(self, _: str) -> None:
        commands = await self.summaries()
        usages = [f"/{each.name} {each.argument_hint or ''}" for each in commands]
        width = min(max(map(len, usages)), 24)
        for usage, command in zip(usages, commands, strict=True):
            self._screen.printer.tell_prose(f"  {usage:<{width}}  {command.description}")
        self._screen.printer.tell_prose(f"\n{_KEYS}")

    async def _modes(self) -> list[Choice]:
        return [Choice(mode, MODES[mode]) for mode in await listings.list_modes(self._project)]

    async def _mode(self, mode: str) -> None:
        if mode not in MODES:
            allowed = ", ".join(await listings.list_modes(self._project))
            raise SessionError(f'There is no mode "{mode}". Choose one of {allowed}.')
        await self._chat.set_mode(mode)

    async def _models(self) -> list[Choice]:
        """Asks the providers once for all the keystrokes of a name."""
        is_new = self._listing is None
        self._listing = self._listing or asyncio.create_task(listings.list_models(self._project))
        listed = await self._listing
        none = [] if listed.models else ["No provider lists a model. Type one as PROVIDER/NAME."]
        for problem in (*listed.problems, *none) if is_new else ():
            self._tell(f"  {problem}", "yellow")
        return [Choice(model.id) for model in listed.models]

    async def _model(self, model: str) -> None:
        await self._project.check_model(model)
        self._chat.model = model
        self._tell(f"  The model is {model} from the next prompt on.", "cyan")

    async def _efforts(self) -> list[Choice]:
        return [
            *(Choice(*each) for each in EFFORTS.items()),
            Choice("default", "As the settings say"),
        ]

    async def _effort(self, effort: str) -> None:
        if effort != "default" and effort not in EFFORTS:
            levels = ", ".join(EFFORTS)
            raise SessionError(f'There is no effort "{effort}". Choose {levels} or default.')
        self._chat.effort = effort
        self._tell(f"  The effort is {effort} from the next prompt on.", "cyan")

    async def _undo(self, _: str) -> None:
        self._check_idle()
        if not self._chat.session.is_stored:
            raise SessionError("This chat has no turn to undo.")
        await undo_last_turn(self._project, self._chat.session.id, self._tell)
        self._tell("  /redo takes that back.", "dim")

    async def _redo(self, _: str) -> None:
        self._check_idle()
        if not self._chat.session.is_stored:
            raise SessionError("There is no undo to take back in this chat.")
        await redo_last_undo(self._project, self._chat.session.id, self._tell)

    async def _cost(self, _: str) -> None:
        for line in self._editor.usage.report.split("\n"):
            self._tell(f"  {line}", "cyan")

    async def _output(self, _: str) -> None:
        self._editor.transcript.results.print_cut()

    async def _trust(self, _: str) -> None:
        """Asks in a task of its own, so that keys such as Ctrl+D are still acted on."""
        if not self._reviewing or self._reviewing.done():
            self._reviewing = asyncio.create_task(self._review_trust())

    async def _review_trust(self) -> None:
        try:
            needs_trust = await self._project.review_trust()
        except OSError as error:
            self._tell(f"  Your answer could not be stored: {error}", "red")
            return
        _, is_trusted = await self._project.load_with_trust(self._chat.session.id)
        state = f"This project is {'trusted' if is_trusted else 'not trusted'}."
        self._tell(f"  {state if needs_trust else 'Nothing here needs trust.'}", "cyan")
        await self._chat.refresh_status()

    async def _chats(self) -> list[Choice]:
        stored = (await self._project.sessions.list_stored(None, omits_empty=True)).sessions
        others = [each for each in stored if each.session_id != self._chat.session.id]
        return [Choice(short_id(each.session_id), time_and_title(each)) for each in others]

    async def _resume(self, typed: str) -> None:
        self._check_idle()
        session_id = await self._project.sessions.full_id(typed)
        farewell = self._farewell() if session_id != self._chat.session.id else []
        for line in farewell:
            self._tell(line, "dim")
        await self._chat.resume(session_id)

    async def _clear(self, _: str) -> None:
        self._check_idle()
        farewell = self._farewell()
        await self._chat.start_new()
        self._tell("  This is a new chat. The files stay as they are.", "cyan")
        for line in farewell:
            self._tell(line, "dim")

    async def _exit(self, _: str) -> None:
        raise Leave

    def _farewell(self) -> list[str]:
        """Returns the lines that say how to get back to the chat on screen, and what runs there."""
        session = self._chat.session
        lines = [f"  To go back: /resume {short_id(session.id)}"] if session.is_stored else []
        if jobs := len(session.running_jobs):
            lines.append(f"  Still running there: {counted(jobs, 'background command')}.")
        return lines

    def _check_idle(self) -> None:
        if self._screen.activity.is_busy:
            raise SessionError("A turn is running. Stop it first, with Ctrl+C.")
