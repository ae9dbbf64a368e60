"""`agent-ls chat` in a real pseudo-terminal, whose screen a terminal emulator keeps."""

import contextlib
import os
import re
import struct
import subprocess
import sys
import threading
import time

import pyte

from tests.support.client import TIMEOUT_SECONDS
from tests.support.launch import AGENT_LS
from tests.support.systems import open_terminal

ENTER, TAB, UP, DOWN = "\r", "\t", "\x1b[A", "\x1b[B"
CTRL_C, CTRL_D, CTRL_J, CTRL_R = "\x03", "\x04", "\n", "\x12"
# It makes the terminal the process's own, so that closing it sends SIGHUP.
_IN_TERMINAL = [
    *(sys.executable, "-I", "-S", "-c"),
    "import os, sys; os.login_tty(os.dup(0)); os.execv(sys.argv[1], sys.argv[1:])",
]


class TerminalChat:
    def __init__(self, project, *arguments, columns=100, rows=30):
        self._terminal, theirs = open_terminal()
        import fcntl
        import termios

        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
        self.process = subprocess.Popen(
            [*_IN_TERMINAL, *AGENT_LS, *arguments],
            cwd=project.root,
            env=project.env | {"TERM": "xterm-256color"},
            stdin=theirs,
        )
        os.close(theirs)
        self.screen = pyte.HistoryScreen(columns, rows, history=10_000)
        self.raw = b""
        self._stream, self._lock = pyte.ByteStream(self.screen), threading.Lock()
        self._is_open = True
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    @property
    def text(self):
        """All that a user could scroll through."""
        with self._lock:
            columns = range(self.screen.columns)
            above = ["".join(row[x].data for x in columns) for row in self.screen.history.top]
            return "\n".join(row.rstrip() for row in [*above, *self.screen.display]).rstrip()

    def type(self, *keys):
        data = "".join(keys).encode()
        while data:
            data = data[os.write(self._terminal, data) :]

    def paste(self, text):
        self.type("\x1b[200~", text.replace("\n", "\r"), "\x1b[201~")

    def send(self, text):
        self.type(text, ENTER)

    def wait_for(self, pattern, times=1):
        """Returns the last match, once the pattern is on screen that often."""
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while len(found := [*re.finditer(pattern, self.text, re.M)]) < times:
            assert time.monotonic() < deadline, f"no {pattern!r} in:\n{self.text}"
            time.sleep(0.03)
        return found[-1]

    def wait_until_idle(self, after=""):
        """Waits for that text, and for an empty input with no turn running."""
        return self.wait_for(rf"{after}(?:(?!Ctrl\+C stops)[\s\S])*\n\n>\n.* mode.*\Z")

    def answer(self, text):
        self.wait_for(r"^\?\n.*\Z")
        self.send(text)

    def wait_for_exit(self):
        code = self.process.wait(TIMEOUT_SECONDS)
        self._reader.join(TIMEOUT_SECONDS)
        assert "Traceback" not in self.text, self.text
        return code

    def hang_up(self):
        """Closes the terminal's window."""
        if self._is_open:
            self._is_open = False
            self._reader.join(TIMEOUT_SECONDS)
            os.close(self._terminal)

    def close(self):
        self.hang_up()
        try:
            self.wait_for_exit()
        finally:
            self.process.kill()

    def _read(self):
        import select

        with contextlib.suppress(OSError):  # The process has ended.
            while self._is_open:
                if select.select([self._terminal], [], [], 0.05)[0]:
                    if not (data := os.read(self._terminal, 65536)):
                        return
                    with self._lock:
                        self.raw += data
                        self._stream.feed(data)
