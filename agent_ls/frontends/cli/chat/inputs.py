"""The chat's two inputs, one for a message and one for an answer, and what each key does there."""

import asyncio
import enum
import re
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from prompt_toolkit.application import get_app
from prompt_toolkit.buffer import Buffer, CompletionState
from prompt_toolkit.completion import Completion
from prompt_toolkit.filters import Condition, has_focus
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

# A question takes keys only after the user has had it on screen this long without typing.
_PAUSE_SECONDS = 0.6
_LIKE_AN_ANSWER = re.compile(r"(?i)\d{1,2}|[a-z]|yes|no|keep|skip")


class Key(enum.Enum):
    """A key whose meaning depends on what the chat is doing."""

    INTERRUPT = enum.auto()
    END_OF_INPUT = enum.auto()
    # The terminal is gone, or the process was asked to end.
    HANG_UP = enum.auto()


@dataclass
class PendingAnswer:
    """A line that a question waits for."""

    prompt: str
    line: asyncio.Future[str]
    # The user has paused since the question appeared.
    is_ready: bool = False
    # The user has turned to the message, and so keeps the focus there.
    is_set_aside: bool = False


class Inputs:
    """Holds what the user types, for the life of the screen.

    Keys go to the message until the user has paused with a question on screen. So what was typed
    ahead is never an answer.
    """

    def __init__(self, is_busy: Callable[[], bool], tell: Callable[[str, str], None]) -> None:
        self.message = Buffer(multiline=True, complete_while_typing=True)
        self.answer = Buffer(multiline=True)
        # The messages that were sent, and the keys between them.
        self.sent: asyncio.Queue[str | Key] = asyncio.Queue()
        self.pending: PendingAnswer | None = None
        self._is_busy, self._tell = is_busy, tell
        self._last_key_at = 0.0
        # The message that was being written, while a command is typed in its place.
        self._draft = ""

    def note_key(self) -> None:
        self._last_key_at = time.monotonic()

    def put_back(self, text: str) -> None:
        """Puts text that was not sent in front of the message, so that it is not lost."""
        if text:
            self.message.text = "\n".join(filter(None, [text, self.message.text]))
            self.message.cursor_position = len(self.message.text)

    def offer_choices(self, start: str) -> None:
        """Starts a command with this text, and lists its completions. A draft comes back after."""
        self._draft = "\n".join(filter(None, [self._draft, self.message.text]))
        self.message.reset()
        self.message.insert_text(start)

    async def read_answer(self, prompt: str, until_shown: Callable[[], Awaitable[None]]) -> str:
        """Returns the line that the user types for a question. Ask one question at a time."""
        app = get_app()
        pending = self.pending = PendingAnswer(prompt, asyncio.get_running_loop().create_future())
        try:
            await until_shown()
            self.note_key()
            while not pending.line.done():
                if time.monotonic() - self._last_key_at >= _PAUSE_SECONDS:
                    self._after_pause(pending)
                await asyncio.wait([pending.line], timeout=0.1)
            return pending.line.result()
        finally:
            self.pending = None
            self.put_back(self.answer.text)
            self.answer.reset()
            if app.layout.has_focus(self.answer):
                app.layout.focus(self.message)
            app.invalidate()

    def key_bindings(self) -> KeyBindings:
        keys = KeyBindings()
        in_message, in_answer = has_focus(self.message), has_focus(self.answer)
        in_either = in_message | in_answer
        is_empty = Condition(lambda: not get_app().current_buffer.text)
        can_switch = Condition(
            lambda: bool(self.pending and self.pending.is_ready and not self.message.complete_state)
        )
        keys.add("enter", filter=in_message)(self._send_message)
        keys.add("enter", filter=in_answer)(self._send_answer)
        keys.add("c-j", filter=in_either)(_new_line)
        keys.add("escape", "enter", filter=in_either)(_new_line)
        keys.add("tab", filter=in_either & can_switch)(self._switch_input)
        keys.add("/", filter=in_answer & is_empty)(self._start_command)
        keys.add("c-c", filter=in_either)(self._interrupt)
        keys.add("c-d", filter=in_either & is_empty)(
            lambda _: self.sent.put_nowait(Key.END_OF_INPUT)
        )
        keys.add("c-z")(lambda event: event.app.suspend_to_background())
        return keys

    def _after_pause(self, pending: PendingAnswer) -> None:
        app = get_app()
        is_free = app.layout.has_focus(self.message) and not self.message.text
        if is_free and not pending.is_set_aside:
            app.layout.focus(self.answer)
            app.invalidate()
        if not pending.is_ready:
            pending.is_ready = True
            app.invalidate()

    def _send_message(self, event: KeyPressEvent) -> None:
        message = self.message
        if chosen := _chosen_completion(message.complete_state):
            message.apply_completion(chosen)
        if chosen and chosen.text.startswith("@"):
            message.insert_text("" if chosen.text.endswith("/") else " ")
        elif message.text.endswith("\\") and message.document.is_cursor_at_the_end:
            message.delete_before_cursor()
            _new_line(event)
        elif self.pending and _LIKE_AN_ANSWER.fullmatch(message.text.strip()):
            self._tell("That was typed before the question took answers. Type it again.", "yellow")
            self._clear_message(is_kept_in_history=False)
        else:
            if text := message.text.strip():
                self.sent.put_nowait(text)
            self._clear_message(is_kept_in_history=bool(text))

    def _clear_message(self, *, is_kept_in_history: bool) -> None:
        self.message.reset(append_to_history=is_kept_in_history)
        self.put_back(self._draft)
        self._draft = ""
        if self.pending:
            self.pending.is_set_aside = False

    def _send_answer(self, event: KeyPressEvent) -> None:
        if self.pending and not self.pending.line.done():
            self.pending.line.set_result(self.answer.text.strip())
            self.answer.reset()
        # At once, since more keys may be on their way.
        event.app.layout.focus(self.message)

    def _switch_input(self, event: KeyPressEvent) -> None:
        is_answering = event.app.layout.has_focus(self.answer)
        event.app.layout.focus(self.message if is_answering else self.answer)
        if self.pending:
            self.pending.is_set_aside = is_answering

    def _start_command(self, event: KeyPressEvent) -> None:
        """Takes a slash to the message, so that a command such as /mode is no note to the model."""
        self._switch_input(event)
        self.offer_choices("/")

    def _interrupt(self, event: KeyPressEvent) -> None:
        if self.message.text and not self._is_busy() and self.sent.empty():
            self._clear_message(is_kept_in_history=True)
        else:
            self.sent.put_nowait(Key.INTERRUPT)


def _chosen_completion(menu: CompletionState | None) -> Completion | None:
    """Returns what Enter takes: the marked entry, the best file, or the only match."""
    if not menu or not menu.completions or menu.current_completion:
        return menu.current_completion if menu else None
    first, before = menu.completions[0], menu.original_document.text_before_cursor
    typed = before[len(before) + first.start_position :]
    if typed in ("", "@") or any(
        each.text.rstrip("/") == typed.rstrip("/") for each in menu.completions
    ):
        return None
    if typed.startswith("@"):
        return first
    # A whole PROVIDER/NAME may be a model that is not listed.
    return first if len(menu.completions) == 1 and "/" not in typed[1:] else None


def _new_line(event: KeyPressEvent) -> None:
    event.current_buffer.insert_text("\n")
