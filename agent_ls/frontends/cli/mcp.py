"""`agent-ls mcp login` and `logout`."""

import argparse
import asyncio
import contextlib
import getpass
import os
import sys
from pathlib import Path

from agent_ls.editor import BrowserOnly, NoEditor
from agent_ls.frontends.cli import console
from agent_ls.project.mcp_logins import login, logout
from agent_ls.project.project import Project
from agent_ls.protocol.mcp import InputOption, InputParams
from agent_ls.tools.mcp.logins import LoginError
from agent_ls.util.system import discard_typed_input


def mcp(options: argparse.Namespace) -> int:
    """Logs in to or out of a server, and returns the exit code."""
    if os.environ.get("AGENT_LS"):
        console.tell("Only the user can log in or out, not a command or hook that agent-ls runs.")
        return 3
    try:
        console.print_line(asyncio.run(_run(options.action, options.name)))
    except LoginError as error:
        console.tell(f"agent-ls: {error}", "red")
        return 1
    return 0


async def _run(action: str, name: str) -> str:
    project = Project(Path.cwd(), os.environ, NoEditor(), login_prompts=_TerminalPrompts())
    try:
        if action == "logout":
            return await logout(project, name)
        return await login(project, name, console.tell)
    finally:
        await project.end_processes()


class _TerminalPrompts(BrowserOnly):
    """Reads each value from the terminal, or else as one line of stdin."""

    can_ask_inputs = True

    async def ask_input(self, params: InputParams) -> str | None:
        # Nothing else is running yet, and a thread would leave the echo off after Ctrl+C.
        with contextlib.suppress(EOFError, UnicodeDecodeError), console.interruptible():
            if params.options:
                return _choose(params, params.options)
            return _read_line(params) or params.default or ""
        return None


def _choose(params: InputParams, options: list[InputOption]) -> str:
    values = {str(number): option.value for number, option in enumerate(options, 1)}
    for number, option in enumerate(options, 1):
        console.tell(f"  {number}. {option.label}")
    while True:
        typed = _read_line(params) or params.default or ""
        if typed in values.values():
            return typed
        if typed in values:
            return values[typed]
        console.tell(f"Type a number from 1 to {len(options)}.")


def _read_line(params: InputParams) -> str:
    """Prompts for a line, and returns it trimmed. Raises EOFError."""
    default = f" [{params.default}]" if params.default and not params.is_password else ""
    prompt = console.printable(f"{params.description}{default}: ")
    if console.is_attended():
        discard_typed_input()
        if params.is_password:
            return getpass.getpass(prompt, sys.stderr).strip()
        console.write(sys.stderr, prompt)
    else:
        console.tell(prompt)
    if not (line := sys.stdin.readline() if sys.stdin else ""):
        raise EOFError
    return line.removeprefix("\ufeff").strip()
