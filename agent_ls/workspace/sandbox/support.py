"""Finds this machine's way to confine commands, and proves it before its first use."""

import contextlib
import os
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping
from pathlib import Path

from agent_ls.util.system import OS_NAME, OWN_PROCESS_GROUP, find_program
from agent_ls.util.text import one_line
from agent_ls.workspace.sandbox.backend import LAUNCH_TRIES, Backend, Layout, SandboxError

_SELF_TEST_SECONDS = 20
_USER_NAMESPACES = (
    "It needs user namespaces. On Ubuntu 24.04 and later, load the AppArmor profile "
    "bwrap-userns-restrict from the package apparmor-profiles. In a container, allow user "
    "namespaces, or let the container be the sandbox."
)
# It prints the attempts that succeed.
_PROBE = """
import _socket, sys
attempts = {
    "write": lambda: open("new", "w"),
    "write outside its folder": lambda: open("../new", "w"),
    "read a hidden file": lambda: open("hidden"),
    "reach the machine's ports": lambda: _socket.socket().connect(("127.0.0.1", int(sys.argv[1]))),
}
for name, attempt in attempts.items():
    try:
        attempt()
        print(name)
    except OSError:
        pass
print("end")
"""


class SandboxSupport:
    """Knows whether commands can be confined here, for the life of the project. It blocks."""

    def __init__(self, root: Path, environ: Mapping[str, str]) -> None:
        self._root, self._environ = root, environ
        self._lock = threading.Lock()
        self._is_tested = False
        self.known_problem: str | None = None

    def find_problem(self) -> str | None:
        """Returns why the sandbox does not work, with the cure. The first call tests it."""
        with self._lock:
            if not self._is_tested:
                try:
                    self._self_test()
                    self.known_problem = None
                except (OSError, subprocess.TimeoutExpired) as error:
                    self.known_problem = f"The sandbox is not available: {error}"
                self._is_tested = True
            return self.known_problem

    def forget_problem(self) -> None:
        """Has a failed test run again, since the user may have mended its cause."""
        if self.known_problem:
            self._is_tested = False

    def open_backend(self) -> Backend:
        """Returns a backend for one chat. Raises SandboxError."""
        if OS_NAME == "Windows":
            raise SandboxError("Windows has none. Run agent-ls in WSL 2 to use it.")
        if OS_NAME == "macOS":
            from agent_ls.workspace.sandbox.seatbelt import Seatbelt

            return Seatbelt()
        from agent_ls.workspace.sandbox.linux.bubblewrap import Bubblewrap

        bwrap, nsenter = (
            self._program("bwrap", "bubblewrap"),
            self._program("nsenter", "util-linux"),
        )
        try:
            return Bubblewrap(bwrap, nsenter)
        except OSError as error:
            raise _failure(str(error)) from None

    def _program(self, name: str, package: str) -> str:
        if program := find_program(name, self._environ.get("PATH", os.defpath), not_in=self._root):
            return program
        raise SandboxError(
            f"{name} is not installed. Install the package {package}, for example with "
            f"`sudo apt install {package}`."
        )

    def _self_test(self) -> None:
        backend = self.open_backend()
        try:
            with tempfile.TemporaryDirectory() as scratch:
                succeeded, errors = _probe(backend, _probe_layout(Path(os.path.realpath(scratch))))
        finally:
            backend.close()
        if succeeded[:1] + succeeded[-1:] != ["write", "end"]:
            raise _failure(errors or "no command runs in it")
        if breaches := " and ".join(succeeded[1:-1]):
            raise SandboxError(
                f"in its self-test, a command could {breaches}. Check that the sandbox's program "
                "is the system's own, and up to date."
            )


def _probe_layout(scratch: Path) -> Layout:
    folder, temporary = scratch / "project", scratch / "tmp"
    folder.mkdir()
    temporary.mkdir()
    (folder / "hidden").write_text("hidden")
    python = [Path(sys.executable), Path(sys.base_prefix)]
    return Layout(folder, temporary, [folder], hidden={folder / "hidden": ""}, needed=python)


def _probe(backend: Backend, layout: Layout, tries: int = LAUNCH_TRIES) -> tuple[list[str], str]:
    """Returns the attempts that succeeded, and the error output."""
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        contextlib.closing(backend.launcher(lambda: layout, (), os.environ)) as launcher,
    ):
        command = [sys.executable, "-I", "-S", "-c", _PROBE, str(server.getsockname()[1])]
        with subprocess.Popen(
            [*launcher.words, *command],
            cwd=layout.cwd,
            env=launcher.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            errors="replace",
            pass_fds=launcher.files,
            **OWN_PROCESS_GROUP,
        ) as probe:
            try:
                launcher.finish()
                output, errors = probe.communicate(timeout=_SELF_TEST_SECONDS)
            finally:
                probe.kill()
        is_final = launcher.has_run_command() or tries == 1
    return (output.splitlines(), errors) if is_final else _probe(backend, layout, tries - 1)


def _failure(output: str) -> SandboxError:
    cure = _USER_NAMESPACES if OS_NAME == "Linux" else "It cannot start inside another sandbox."
    return SandboxError(f'it failed with "{one_line(output, 300)}". {cure}')
