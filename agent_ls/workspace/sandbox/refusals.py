"""Tells from a command's error messages what the sandbox kept it from.

The kernel reports no refusal to us, so one that a program passes over in silence is not found.
"""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from agent_ls.rules.bounds import Bounds
from agent_ls.rules.programs.git import top_level
from agent_ls.util.paths import resolve, show
from agent_ls.util.process import Finished
from agent_ls.util.system import OS_NAME, is_within
from agent_ls.workspace.sandbox.backend import Layout
from agent_ls.workspace.sandbox.confined import Refusal
from agent_ls.workspace.sandbox.linux.unix_sockets import is_socket
from agent_ls.workspace.sandbox.stand_ins import STAND_IN_TEXT

_CHANGE = "The sandbox refused a change to"
_SOME_WRITE = Refusal("The sandbox refused a write outside the folders that commands may write to.")
# By Git's words for a file that it could not replace, or could not delete.
_LEFT_BY_GIT = {
    "unable to unlink old": (
        " Git has left it as it was. Run `git restore` on it outside the sandbox before any commit."
    ),
    "unable to unlink": (
        " Git has left it behind, untracked, and so may refuse to switch back. "
        "Delete it outside the sandbox."
    ),
}
_MAX_LINES = 200
_MAX_LINE_CHARS = 1000
_READ_ONLY = re.compile(r"(?i)read-only file system|EROFS")
_NOT_WRITTEN = re.compile(rf"{_READ_ONLY.pattern}|resource busy|EBUSY|operation not permitted")
_NOT_CONNECTED = re.compile(r"(?i)connection refused|ECONNREFUSED|(cannot|failed to) connect")
_NO_NETWORK = re.compile(
    r"(?i)network is unreachable|ENETUNREACH|failure in name resolution|EAI_AGAIN"
    r"|could not resolve host"
)
_NOT_OPENED = re.compile(r"(?i)permission denied|EACCES|no such file|ENOENT")
_ERRORS = (_NOT_WRITTEN, _NOT_CONNECTED, _NO_NETWORK, _NOT_OPENED)
_QUOTED = re.compile("""['"`\u2018]([^'"`\u2019]+)['"`\u2019]""")


def has_errors(finished: Finished) -> bool:
    """Returns whether a search for refusals could find any. It does not read the disk."""
    texts = finished.stderr.text, finished.stdout.text
    return any(STAND_IN_TEXT in text or error.search(text) for error in _ERRORS for text in texts)


@dataclass(frozen=True)
class RefusalFinder:
    """Reads one command's output. Its methods read the disk."""

    command: str
    bounds: Bounds
    layout: Layout
    machine_ports: Callable[[], set[int]]

    def find(self, finished: Finished, *, only_reads: bool) -> list[Refusal]:
        found: list[Refusal | None] = []
        # A command that reads, and succeeds, is printing a file that quotes such a message.
        is_error = finished.exit != 0 or not only_reads
        for stream in (finished.stderr, finished.stdout):
            found += self._of_stand_ins(stream.text)
            lines = (line[:_MAX_LINE_CHARS] for line in dict.fromkeys(stream.text.splitlines()))
            errors = [line for line in lines if any(error.search(line) for error in _ERRORS)]
            for line in errors[:_MAX_LINES]:
                found.append(self._of_a_path(line) or (_of_no_path(line) if is_error else None))
            if is_error:
                found += self._of_ports([line for line in errors if _NOT_CONNECTED.search(line)])
        refusals = list(dict.fromkeys(filter(None, found)))
        is_named = any(refusal.text.startswith(_CHANGE) for refusal in refusals)
        return [refusal for refusal in refusals if not (is_named and refusal == _SOME_WRITE)]

    def _of_stand_ins(self, output: str) -> Iterator[Refusal]:
        for path in self.layout.stand_ins if STAND_IN_TEXT in output else ():
            if f"{STAND_IN_TEXT}{path.name}" in output:
                yield self._of_hidden(path, path)

    def _of_hidden(self, path: Path, hider: Path) -> Refusal:
        name, rule = show(self.bounds.root, path), self.layout.hidden[hider]
        because = f"{rule} covers it" if rule else "it may hold credentials"
        return Refusal(f"The sandbox hides {name}, because {because}.", is_decided=bool(rule))

    def _of_a_path(self, line: str) -> Refusal | None:
        for path in self._paths_in(line):
            name = show(self.bounds.root, path)
            if hider := self.layout.hider_of(path):
                return self._of_hidden(path, hider)
            if _NOT_WRITTEN.search(line) and (refusal := self._of_a_write(path, line)):
                advice = next((text for words, text in _LEFT_BY_GIT.items() if words in line), "")
                return Refusal(f"{_CHANGE} {name}, {refusal}.{advice}")
            if is_socket(path):
                return Refusal(f"The sandbox keeps commands from the socket {name}.")
            if _NOT_OPENED.search(line) and self._is_in_machines_tmp(path) and os.path.exists(path):
                return Refusal(f"The sandbox has its own /tmp, so commands do not see {name}.")
        return None

    def _of_a_write(self, path: Path, line: str) -> str | None:
        if any(is_within(path, closed) for closed in self.layout.read_only):
            return "which is protected"
        if path in self.layout.pinned():
            return "which holds a protected or hidden file"
        # "Operation not permitted" has many other causes, but is all that macOS says.
        is_refused = not self.layout.may_write(path) and (
            _READ_ONLY.search(line) or OS_NAME == "macOS"
        )
        return "which is outside the folders that commands may write to" if is_refused else None

    def _is_in_machines_tmp(self, path: Path) -> bool:
        return is_within(path, Path("/tmp")) and self.bounds.is_replaced(path)

    def _paths_in(self, line: str) -> Iterator[Path]:
        """Yields what may be paths, the likeliest first. A message starts with its program's."""
        parts = line.split(": ")
        parts = parts[1:] if len(parts) > 2 else parts
        words = [
            word for part in parts for word in re.findall(r"[^\s,:;()'\"]*/[^\s,:;()'\"]*", part)
        ]
        for text in (*_QUOTED.findall(line), *reversed(parts), *reversed(words)):
            if "\0" not in text and len(os.fsencode(text)) < 255:
                # Git names its own files from the repository's top.
                base = text.startswith(".git/") and top_level(self.bounds.root)
                yield Path(os.path.realpath(resolve(base or self.bounds.root, text)))

    def _of_ports(self, lines: list[str]) -> Iterator[Refusal]:
        # Python's message has no port, so the command's own words stand in.
        named = _ports_in("\n".join(lines)) or _ports_in(self.command if lines else "")
        allowed = self.bounds.settings.allowed_ports
        for port in sorted((named & self.machine_ports()).difference(allowed)) if named else ():
            yield Refusal(
                f"The sandbox keeps commands from this machine's port {port}. "
                "The setting sandbox.network.allowedPorts opens it."
            )


def _ports_in(text: str) -> set[int]:
    return set(map(int, re.findall(r"(?:port[ =]|[:,] ?|-p )(\d{2,5})\b", text)))


def _of_no_path(line: str) -> Refusal | None:
    if _NO_NETWORK.search(line):
        return Refusal("The sandbox refused a connection that did not go through its HTTP proxy.")
    if _READ_ONLY.search(line):
        return _SOME_WRITE
    return None
