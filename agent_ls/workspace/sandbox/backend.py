"""What the sandbox needs from an operating system."""

import socket
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from agent_ls.util.system import is_within

# Another program's socket can go just before its mount is made, and the launch then fails.
LAUNCH_TRIES = 4


class SandboxError(OSError):
    """A command cannot be confined. The text names the cause and the cure."""


class NotStartedError(SandboxError):
    """The launcher failed, and none of the command ran."""


@dataclass(frozen=True)
class Layout:
    """The files as one command finds them. All paths are real, and the deepest one decides."""

    cwd: Path
    temporary: Path
    writable: Sequence[Path]
    read_only: Sequence[Path] = ()
    # Each with the rule that covers it, or with "" if it is always hidden.
    hidden: Mapping[Path, str] = field(default_factory=dict)
    # They may be read although they are in a hidden folder.
    readable: Sequence[Path] = ()
    # What a command finds in place of some hidden paths.
    stand_ins: Mapping[Path, Path] = field(default_factory=dict)
    # Commands rely on these, so they stay in view even in a folder that is private, such as /tmp.
    needed: Sequence[Path] = ()
    # The variables that make Git leave the hidden files alone.
    variables: Mapping[str, str] = field(default_factory=dict)

    def hider_of(self, path: Path) -> Path | None:
        """Returns the hidden file or folder that keeps the path out of view, if one does."""
        deepest = _deepest(path, [*self.hidden, *self.writable, *self.readable])
        return deepest if deepest in self.hidden else None

    def may_write(self, path: Path) -> bool:
        closed = [*self.hidden, *self.read_only]
        deepest = _deepest(path, [*closed, *self.writable])
        return deepest is not None and deepest not in closed

    def pinned(self) -> list[Path]:
        """Returns the folders that must keep their names, since they lead to a closed path.

        After `mv config other`, the next command would find config's hidden files under no rule.
        """
        parents = {p for path in (*self.hidden, *self.read_only) for p in path.parents}
        return sorted(p for p in parents.difference(self.writable) if self.may_write(p))


class Launcher:
    """Confines one command, and lasts until `close`. This plain one needs no upkeep."""

    def __init__(self, words: list[str], env: Mapping[str, str]) -> None:
        """`words` go before the command, and are started with `env`."""
        self.words, self.env = words, env
        # The file descriptors that the words name.
        self.files: Sequence[int] = ()

    def finish(self) -> None:
        """Completes the confinement, for which the started words wait. It blocks."""

    def keep_closed(self, pid: int) -> Path | None:
        """Returns a closed path that the running command could reach by now. It blocks."""
        return None

    def has_run_command(self) -> bool:
        """Returns whether an exit code was the command's own, and not the launcher's."""
        return True

    def close(self) -> None:
        """Frees what the launcher holds."""


class Backend(Protocol):
    """Confines one chat's commands. Its methods block, and raise OSError."""

    # Whether the chat has a loopback apart from the machine's, so that ports need forwarding.
    has_own_loopback: bool

    @property
    def is_alive(self) -> bool: ...

    def launcher(
        self, lay_out: Callable[[], Layout], ports: Collection[int], env: Mapping[str, str]
    ) -> Launcher:
        """Returns how to start a command that may reach these ports of the machine's loopback.

        It calls `lay_out` once, either now or in the launcher's `finish`.
        """
        ...

    def new_socket(self, family: socket.AddressFamily) -> socket.socket:
        """Returns a TCP socket in the commands' network."""
        ...

    def own_ports(self) -> set[int]:
        """Returns the ports on which something listens for the chat."""
        ...

    def machine_ports(self) -> set[int]:
        """Returns the ports on which something listens on the machine."""
        ...

    def close(self) -> None: ...


def _deepest(path: Path, folders: Sequence[Path]) -> Path | None:
    around = (folder for folder in folders if is_within(path, folder))
    return max(around, key=lambda folder: len(folder.parts), default=None)
