"""Finds the folders that a hook's command line changes to."""

import os
from pathlib import Path

from agent_ls.rules.shell import CommandLine

_MAX_FOLDERS = 16
_CD_COMMANDS = ("cd", "pushd")


def working_folders(script: CommandLine, root: Path) -> list[Path]:
    """Returns the folders in which the script's commands may run.

    Any `cd` may fail or be skipped, so each is applied to all the folders before it.
    """
    folders = [root]
    for command in script.commands:
        if command[0].text in _CD_COMMANDS and len(command) > 1:
            target = os.path.expanduser(command[-1].text)
            moved = [folder / target for folder in folders]
            folders = list(dict.fromkeys(folders + moved))[-_MAX_FOLDERS:]
    return folders
