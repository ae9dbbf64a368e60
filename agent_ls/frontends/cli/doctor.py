"""`agent-ls doctor`: prints the checks of the current folder's setup."""

import argparse
import asyncio
import os
import textwrap
from pathlib import Path

from agent_ls.editor import NoEditor
from agent_ls.frontends.cli import console
from agent_ls.project.doctor.checks import examine
from agent_ls.project.project import Project


def doctor(options: argparse.Namespace) -> int:
    """Prints each check as it finishes, and returns the exit code: 1 if any is an error."""
    project = Project(Path.cwd(), os.environ, NoEditor())
    return asyncio.run(_print_checks(project, options.live, options.model))


async def _print_checks(project: Project, is_live: bool, model: str | None) -> int:
    has_errors = False
    try:
        async for check in examine(project, is_live=is_live, model=model):
            has_errors |= check.status == "error"
            # A topic can have several words, so the Neovim plugin finds its end by two spaces.
            label = f"{check.status:<9}{check.topic:<12}  "
            message = textwrap.indent(check.message, " " * len(label)).lstrip()
            console.print_line(label + message)
    finally:
        await project.end_processes()
    return int(has_errors)
