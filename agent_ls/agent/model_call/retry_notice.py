"""The one row in which the user follows a model call's retries."""

from uuid import uuid4

from agent_ls.channel import Channel
from agent_ls.models.base import TransientError
from agent_ls.protocol.events import Notice


class RetryNotice:
    """Sends one model call's notices under one id, so that each takes the place of the last."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._id = str(uuid4())
        self._causes: list[str] = []
        # The try that the row announces, until it says how that went.
        self._announced_try: int | None = None

    def show_retry(self, error: TransientError, next_try: int, delay: float) -> None:
        self._causes.append(f"{error.cause}.")
        self._announced_try = next_try
        wait = f" in {delay:.0f} s" if delay >= 0.5 else ""
        self._show(error.with_advice(f"Trying again{wait} (try {next_try})."))

    def show_answered(self) -> None:
        self._close(f"The model answered on try {self._announced_try}.")

    def show_stopped(self) -> None:
        self._close("No longer trying.")

    def _close(self, outcome: str) -> None:
        """Replaces a row that announces a try. The causes stay, as some say what was left out."""
        if self._announced_try:
            self._announced_try = None
            self._show(f"{outcome} Earlier: {' '.join(dict.fromkeys(self._causes))}")

    def _show(self, message: str) -> None:
        self._channel.emit(Notice(severity="info", message=message, notice_id=self._id))
