"""Prints the model's reply as it streams."""

from agent_ls.frontends.cli.chat.activity import Activity
from agent_ls.frontends.cli.chat.markdown import split_finished
from agent_ls.frontends.cli.chat.printer import Printer
from agent_ls.frontends.cli.console import printable
from agent_ls.protocol.events import TextDelta


class ReplyPrinter:
    """Prints each Markdown block once it is complete, and keeps the rest in the activity."""

    def __init__(self, printer: Printer, activity: Activity) -> None:
        self._printer, self._activity = printer, activity
        self._message_id: str | None = None
        self._has_printed = False

    def add(self, delta: TextDelta) -> None:
        if delta.message_id != self._message_id and not delta.is_continuation:
            self.finish()
            self._has_printed = False
        self._message_id = delta.message_id
        if delta.replace:
            if self._has_printed:
                self._printer.tell("  The reply above was taken back.", "yellow")
            self._activity.reply, self._has_printed = "", False
        # A CR may be the first half of a line ending.
        self._activity.reply += printable(delta.text.removesuffix("\r"))
        if "\n" in delta.text:
            finished, self._activity.reply = split_finished(self._activity.reply)
            self._print(finished)

    def finish(self) -> None:
        """Prints what is left."""
        self._print(self._activity.reply)
        self._activity.reply = ""

    def _print(self, text: str) -> None:
        self._printer.tell_markdown(text)
        self._has_printed = self._has_printed or bool(text.strip())
