"""Runs Git for our own questions, so that it writes nothing and runs none of a project's code."""

import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from agent_ls.util.system import OWN_PROCESS_GROUP, find_program

_PASSED_VARIABLES = ("PATH", "HOME", "XDG_CONFIG_HOME", "USERPROFILE", "SYSTEMROOT")
_SAFE_OPTIONS = ("-c", "core.fsmonitor=false", "-c", "protocol.allow=never")
# A partial clone fetches what it lacks, by a program that its config may name and allow.
_VARIABLES = {"GIT_OPTIONAL_LOCKS": "0", "GIT_ALLOW_PROTOCOL": "none", "GIT_NO_LAZY_FETCH": "1"}


class GitFailed(Exception):
    """Git is not installed, refused the repository, or took too long."""


@dataclass(frozen=True)
class GitRunner:
    """Runs Git for one project, unasked and outside the sandbox.

    So it passes over a `git` in the project, such as in `.venv/bin`, which a command could write.
    """

    root: Path
    environ: Mapping[str, str]

    def run(
        self, folder: Path, *arguments: str, seconds: float
    ) -> subprocess.CompletedProcess[bytes]:
        """Runs a command in the folder, and blocks. Raises GitFailed.

        The exit code is 0, or 1 for a look-up that found nothing.
        """
        env = {name: self.environ[name] for name in _PASSED_VARIABLES if name in self.environ}
        if not (program := find_program("git", env.get("PATH", os.defpath), not_in=self.root)):
            raise GitFailed
        try:
            done = subprocess.run(
                [program, *_SAFE_OPTIONS, *arguments],
                cwd=folder,
                env=env | _VARIABLES,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                timeout=seconds,
                **OWN_PROCESS_GROUP,
            )
        except (OSError, ValueError, subprocess.TimeoutExpired):
            raise GitFailed from None
        if done.returncode not in (0, 1):
            raise GitFailed
        return done
