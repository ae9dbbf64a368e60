"""The command line. Each command imports what it needs, so that --help is instant."""

import argparse
import io
import sys
from collections.abc import Callable

from agent_ls import __version__
from agent_ls.frontends.cli.report.flags import add_report_flags
from agent_ls.frontends.cli.shared_flags import add_shared_flags
from agent_ls.util.startup import loading

_EXIT_CODES = """exit codes:
  0 done, 1 an error or a limit, 2 usage or settings,
  3 blocked by a hook or trust is undecided, 130 interrupted"""


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="agent-ls", description="A coding agent that your hooks govern.", allow_abbrev=False
    )
    parser.add_argument("--version", action="version", version=f"agent-ls {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, epilog: str | None = None) -> argparse.ArgumentParser:
        return commands.add_parser(
            name,
            help=summary,
            description=summary,
            epilog=epilog,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )

    serve = command("serve", "speak LSP on stdio, for an editor")
    serve.add_argument("--stdio", action="store_true", help="accepted; there is no other transport")

    command("acp", "speak the Agent Client Protocol on stdio, for Zed or JetBrains")

    chat = command("chat", "chat in the current folder; the default on a terminal")
    chat.add_argument("prompt", metavar="PROMPT", nargs="?", help="the first prompt")
    add_shared_flags(chat)

    run = command("run", "take one turn in the current folder", _EXIT_CODES)
    run.add_argument("prompt", metavar="PROMPT", help="what to do, or - to read it from stdin")
    run.add_argument("--json", action="store_true", help="print one event a line")
    run.add_argument("--result", action="store_true", help="print only one JSON object, at the end")
    run.add_argument(
        "--output-schema",
        metavar="FILE",
        help="have the answer fit this JSON Schema; implies --result",
    )
    add_shared_flags(run)
    run.add_argument(
        "--attach",
        metavar="PATH",
        action="append",
        default=[],
        help="a file, folder or image to send, or - for stdin",
    )

    sessions = command("sessions", "list this folder's chats, the last used first")
    sessions.add_argument("--json", action="store_true", help="print one JSON object")

    undo = command("undo", "undo a chat's last turn, and put its files back")
    undo.add_argument(
        "session", metavar="SESSION", nargs="?", help="an id, or its start; else the last chat"
    )
    undo.add_argument("--redo", action="store_true", help="take the last undo back instead")

    trust = command("trust", "show what this folder's settings would run, and record trust")
    trust.add_argument(
        "--details", action="store_true", help="also print every setting and script in full"
    )
    trust.add_argument(
        "--repository", action="store_true", help="also use the set-up at the repository's top"
    )
    choice = trust.add_mutually_exclusive_group()
    choice.add_argument("--yes", action="store_true", help="trust without asking")
    choice.add_argument("--revoke", action="store_true", help="forget all decisions on this folder")

    add_report_flags(command("report", "show what ran, what was stopped, and what it cost"))

    doctor = command("doctor", "check the model, settings, hooks and MCP servers")
    doctor.add_argument(
        "--live", action="store_true", help="also have the model make one small tool call"
    )
    doctor.add_argument("--model", help="PROVIDER/NAME, in place of the one in the settings")

    mcp = command("mcp", "log in to and out of MCP servers").add_subparsers(
        dest="action", required=True, metavar="ACTION"
    )
    logins = {
        "login": "enter a server's inputs, and sign in to it with a browser",
        "logout": "forget a server's inputs and tokens",
    }
    for name, summary in logins.items():
        action = mcp.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        action.add_argument("name", metavar="NAME", help="the server, as doctor names it")

    hooks = command("hooks", "list, check and test hooks").add_subparsers(
        dest="action", required=True, metavar="ACTION"
    )
    actions = {
        "list": "show what is loaded, and from where",
        "check": "show what is wrong in the hook files; exit 1 if a hook cannot run",
        "test": "run hooks on sample events, without the tools; exit 1 if a case fails",
    }
    for name, summary in actions.items():
        action = hooks.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        action.add_argument("--json", action="store_true", help="print one JSON object")
    test = hooks.choices["test"]
    test.add_argument(
        "--trust", action="store_true", default=None, help="use the project's hooks for this run"
    )
    what = test.add_mutually_exclusive_group()
    what.add_argument(
        "file", metavar="FILE", nargs="?", help="the cases; else .agent-ls/hook-tests.json"
    )
    what.add_argument("--hook", metavar="NAME", help="try one hook, by name or id, on a sample")
    what.add_argument(
        "--replay",
        metavar="NAME",
        help="try one hook on its last real event, and on its last failure",
    )
    test.add_argument(
        "--history",
        action="store_true",
        help="with --hook: try that guard on this project's past calls",
    )
    return parser


def _load(options: argparse.Namespace) -> Callable[[], int | None]:  # noqa: C901 (a flat list)
    """Imports the chosen command, and returns a function that runs it and gives its exit code."""
    match options.command:
        case "serve":
            from agent_ls.frontends.lsp.server import serve

            return serve
        case "acp":
            from agent_ls.frontends.acp.agent import serve

            return serve
        case "chat":
            from agent_ls.frontends.cli.chat.command import chat

            return lambda: chat(options)
        case "sessions":
            from agent_ls.frontends.cli.sessions import sessions

            return lambda: sessions(as_json=options.json)
        case "undo":
            from agent_ls.frontends.cli.undo import undo

            return lambda: undo(options.session, is_redo=options.redo)
        case "trust":
            from agent_ls.frontends.cli.trust import trust

            return lambda: trust(
                yes=options.yes,
                revoke=options.revoke,
                details=options.details,
                with_repository=options.repository,
            )
        case "report":
            from agent_ls.frontends.cli.report.command import report

            return lambda: report(options)
        case "doctor":
            from agent_ls.frontends.cli.doctor import doctor

            return lambda: doctor(is_live=options.live, model=options.model)
        case "mcp":
            from agent_ls.frontends.cli.mcp import mcp

            return lambda: mcp(options.action, options.name)
        case "hooks":
            from agent_ls.frontends.cli.hooks.command import hooks

            return lambda: hooks(options)
    from agent_ls.frontends.cli.run import run

    return lambda: run(options)


def _with_default_command(arguments: list[str]) -> list[str]:
    """Returns the arguments, after "chat" if somebody at a terminal has named no command."""
    first = arguments[0] if arguments else "--"
    if not first.startswith("--") or first in ("--help", "--version"):
        return arguments
    from agent_ls.frontends.cli.console import has_screen

    return ["chat", *arguments] if has_screen() else arguments


def main() -> None:
    """Runs the command that the arguments name, and exits with its code."""
    parser = _parser()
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
            command = _load(options)
        sys.exit(command())
    except KeyboardInterrupt:
        sys.exit(130)
    except OSError as error:
        sys.exit(f"agent-ls: {error}")
