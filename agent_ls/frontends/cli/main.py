"""The entry point. It imports only the chosen command, so that --help is instant."""

import io
import pkgutil
import sys

from agent_ls.frontends.cli.arguments import build_parser
from agent_ls.util.startup import loading

# Each function takes the parsed arguments, and returns the exit code.
_COMMANDS = {
    "chat": "agent_ls.frontends.cli.chat.command:chat",
    "run": "agent_ls.frontends.cli.run:run",
    "sessions": "agent_ls.frontends.cli.sessions:sessions",
    "undo": "agent_ls.frontends.cli.undo:undo",
    "report": "agent_ls.frontends.cli.report.command:report",
    "trust": "agent_ls.frontends.cli.trust:trust",
    "hooks": "agent_ls.frontends.cli.hooks.command:hooks",
    "mcp": "agent_ls.frontends.cli.mcp:mcp",
    "doctor": "agent_ls.frontends.cli.doctor:doctor",
    "serve": "agent_ls.frontends.lsp.server:serve",
    "acp": "agent_ls.frontends.acp.agent:serve",
}


def _with_default_command(arguments: list[str]) -> list[str]:
    """Returns the arguments, after "chat" if somebody at a terminal has named no command."""
    first = arguments[0] if arguments else "--"
    if not first.startswith("--") or first in ("--help", "--version"):
        return arguments
    from agent_ls.frontends.cli.console import has_screen

    return ["chat", *arguments] if has_screen() else arguments


def main() -> None:
    """Runs the command that the arguments name, and exits with its code."""
    parser = build_parser()
    options, extra = parser.parse_known_args(_with_default_command(sys.argv[1:]))
    if extra:
        is_unquoted = options.command in ("run", "chat") and not extra[0].startswith("-")
        hint = ". Put the prompt in quotes" if is_unquoted else ""
        parser.error(f"unrecognized arguments: {' '.join(extra)}{hint}")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        with loading():
            command = pkgutil.resolve_name(_COMMANDS[options.command])
        sys.exit(command(options))
    except KeyboardInterrupt:
        sys.exit(130)
    except OSError as error:
        sys.exit(f"agent-ls: {error}")
