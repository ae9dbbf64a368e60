"""The terminal while a chat is open: the input stays at the bottom, and all else is printed above.

It is not a full-screen program, so the terminal's own scrolling, search and selection work.
"""

import asyncio
import contextlib
import sys
from collections.abc import AsyncIterator, Callable, Iterator

from prompt_toolkit.application import Application
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.completion import Completer
from prompt_toolkit.filters import has_focus
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.history import History
from prompt_toolkit.layout import (
    BufferControl,
    CompletionsMenu,
    ConditionalContainer,
    Dimension,
    FormattedTextControl,
    HSplit,
    Layout,
    Window,
)
from prompt_toolkit.layout.processors import TabsProcessor
from prompt_toolkit.renderer import CPR_Support
from prompt_toolkit.styles import Style
from prompt_toolkit.widgets import SearchToolbar

from agent_ls.frontends.cli.chat.activity import Activity
from agent_ls.frontends.cli.chat.inputs import Inputs, Key
from agent_ls.frontends.cli.chat.printer import Printer
from agent_ls.frontends.cli.console import discard, printable

_MAX_INPUT_ROWS = 12
_MENU = "bg:default fg:default"
_STYLE = Style.from_dict(
    {
        "dim": "dim",
        "busy": "ansicyan",
        "marker": "ansicyan bold",
        "question": "ansiyellow bold",
        "completion-menu": _MENU,
        "completion-menu.meta.completion": f"{_MENU} dim",
        "completion-menu.completion.current": f"{_MENU} reverse",
        "completion-menu.meta.completion.current": f"{_MENU} nodim reverse",
    }
)


class Screen:
    """Owns the terminal for the life of `agent-ls chat`."""

    _reading: asyncio.Task[None]

    def __init__(self) -> None:
        self.activity = Activity()
        self.printer = Printer(self._write_above, lambda: self._app.output.get_size().columns)
        self.inputs = Inputs(lambda: self.activity.is_busy, self.printer.tell)
        self._status: Callable[[], str] = str
        self._tick: asyncio.TimerHandle | None = None
        self._app: Application[None] = Application(
            self._layout(),
            style=_STYLE,
            key_bindings=self.inputs.key_bindings(),
            erase_when_done=True,
            min_redraw_interval=0.02,
        )
        # Asking for the cursor's row only serves to fill the screen, and not all terminals reply.
        self._app.renderer.cpr_support = CPR_Support.NOT_SUPPORTED
        self._app.key_processor.before_key_press += lambda _: self.inputs.note_key()

    @contextlib.asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        """Takes keys and prints for as long as the block runs."""
        async with asyncio.TaskGroup() as tasks:
            printing = tasks.create_task(self.printer.run())
            await self.printer.until_printed()
            self._reading = tasks.create_task(self._read_keys())
            yield
            await self.stop_input()
            printing.cancel()

    def connect(self, status: Callable[[], str], completer: Completer, history: History) -> None:
        """Gives the input the parts that had to wait for the agent to load."""
        message = self.inputs.message
        for typed in message.history.get_strings():
            history.append_string(typed)
        self._status, message.completer, message.history = status, completer, history
        message.reset(message.document)  # So that it loads the history.
        self.redraw()

    async def stop_input(self) -> None:
        """Erases the input and gives the keyboard back, once all is printed."""
        self._reading.cancel()
        await asyncio.wait([self._reading])
        await self.printer.until_printed()

    def redraw(self) -> None:
        self._app.invalidate()

    def ring(self) -> None:
        """Rings the terminal's bell, for a user who has turned to another window."""
        with _until_terminal_closes():
            self._app.output.bell()

    async def read_answer(self, prompt: str) -> str:
        return await self.inputs.read_answer(prompt, self.printer.until_printed)

    async def _read_keys(self) -> None:
        with contextlib.suppress(EOFError), _until_terminal_closes():
            try:
                await self._app.run_async(set_exception_handler=False, handle_sigint=False)
            finally:
                self._app.output.disable_bracketed_paste()
                self._app.output.flush()
        self.inputs.sent.put_nowait(Key.HANG_UP)

    def _write_above(self, text: str) -> None:
        """Prints in raw mode. prompt_toolkit's own way would turn a Ctrl+C into a signal."""
        app = self._app
        with _until_terminal_closes():
            if app.is_running:
                app.renderer.erase()
                # Erasing turns it off until the next redraw, and a paste would be sent by line.
                app.output.enable_bracketed_paste()
            app.output.write_raw(text)
            app.output.flush()
        app.invalidate()

    def _layout(self) -> Layout:
        inputs, search = self.inputs, SearchToolbar(backward_search_prompt="Search: ")
        is_answering = has_focus(inputs.answer)
        message = _input(inputs.message, "class:marker", search)
        return Layout(
            HSplit(
                [
                    _text(self._lines_above),
                    ConditionalContainer(message, ~is_answering),
                    ConditionalContainer(_input(inputs.answer, "class:question"), is_answering),
                    search,
                    CompletionsMenu(max_height=8),
                    _text(lambda: [("class:dim", printable(self._status()))]),
                ]
            ),
            focused_element=message,
        )

    def _lines_above(self) -> StyleAndTextTuples:
        size, pending = self._app.output.get_size(), self.inputs.pending
        lines = self.activity.lines(size.columns, size.rows, is_asking=bool(pending))
        if self._tick:
            self._tick.cancel()
        if self.activity.is_busy and not pending:  # For the count of seconds.
            self._tick = asyncio.get_running_loop().call_later(0.5, self.redraw)
        is_answering = self._app.layout.has_focus(self.inputs.answer)
        if pending and is_answering:
            lines.append(("class:question", pending.prompt.rstrip()))
        elif pending and pending.is_ready:
            lines.append(("class:question", "The question above is waiting. Tab turns to it."))
        else:
            lines.append(("", ""))
        return [(style, f"\n{text}" if n else text) for n, (style, text) in enumerate(lines)]


@contextlib.contextmanager
def _until_terminal_closes() -> Iterator[None]:
    """Lets the chat end in good order when its output has nowhere to go."""
    try:
        yield
    except OSError:
        discard(sys.stdout)


def _text(fragments: Callable[[], StyleAndTextTuples]) -> Window:
    return Window(FormattedTextControl(fragments), dont_extend_height=True, wrap_lines=True)


def _input(buffer: Buffer, style: str, search: SearchToolbar | None = None) -> Window:
    marker = "> " if search else "? "
    return Window(
        BufferControl(
            buffer,
            input_processors=[TabsProcessor(char1=" ", char2=" ")],
            search_buffer_control=search.control if search else None,
            preview_search=True,
        ),
        height=Dimension(min=1, max=_MAX_INPUT_ROWS),
        dont_extend_height=True,
        wrap_lines=True,
        get_line_prefix=lambda line, wraps: [(style, "  " if line or wraps else marker)],
    )
