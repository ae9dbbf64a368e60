"""Asks a program which files it would read, where only the program itself can tell."""

import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from agent_ls.rules.programs.effect import UnknownFiles
from agent_ls.util.system import OWN_PROCESS_GROUP, find_program, which

LISTING_SECONDS = 10


def run_listing(
    argv: Sequence[str], folder: Path, root: Path, env: Mapping[str, str]
) -> subprocess.CompletedProcess[bytes] | None:
    """Runs a read-only command. Returns None if its program is not installed.

    Raises UnknownFiles if it cannot run, or takes too long. A program in the project at `root` is
    never run, since nobody has allowed the call yet and an earlier one could have written it.
    """
    if "PATH" not in env:
        raise UnknownFiles
    if not (program := find_program(argv[0], env["PATH"], not_in=root)):
        if which(argv[0], env["PATH"]):
            raise UnknownFiles
        return None
    try:
        return subprocess.run(
            [program, *argv[1:]],
            cwd=folder,
            env={**env, "LC_ALL": "C", "GIT_OPTIONAL_LOCKS": "0"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=LISTING_SECONDS,
            **OWN_PROCESS_GROUP,
        )
    except (OSError, ValueError, subprocess.TimeoutExpired):
        raise UnknownFiles from None


def names_in(output: bytes) -> list[str]:
    """Returns the names, each of which ends with NUL. Raises UnknownFiles for other output."""
    *names, rest = os.fsdecode(output).split("\0")
    if rest.strip():
        raise UnknownFiles
    return list(dict.fromkeys(filter(None, names)))
