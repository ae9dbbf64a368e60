"""Runs one action of `agent-ls hooks`, and turns its errors into exit codes."""

import argparse
import asyncio
import os
from pathlib import Path

from agent_ls.editor import NoEditor
from agent_ls.frontends.cli import console
from agent_ls.frontends.cli.hooks.listing import check_hooks, list_hooks
from agent_ls.frontends.cli.hooks.testing import try_hooks
from agent_ls.project.hooks.testers import Untrusted
from agent_ls.project.project import Project
from agent_ls.store.replay import SessionError


def hooks(options: argparse.Namespace) -> int:
    """Runs `hooks list`, `hooks check` or `hooks test`, and returns the exit code."""
    project = Project(Path.cwd(), os.environ, NoEditor(), trust=getattr(options, "trust", None))
    action = {"list": list_hooks, "check": check_hooks, "test": try_hooks}[options.action]
    try:
        return asyncio.run(action(project, options))
    except SessionError as error:
        is_untrusted = isinstance(error, Untrusted)
        hint = " Or pass --trust." if is_untrusted else ""
        console.tell(f"agent-ls: {error}{hint}", "red")
        return 3 if is_untrusted else 2
