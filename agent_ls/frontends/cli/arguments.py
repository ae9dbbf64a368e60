"""Declares every command and flag. It imports nothing heavy, so that --help is instant."""

import argparse
import math
import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from agent_ls import __version__

_RUN_EXIT_CODES = """\
exit codes:
  0    the turn is done
  1    an error or a limit ended it
  2    an argument or a setting is wrong
  3    a hook blocked it, or the project needs trust
  130  it was interrupted"""
_UNITS = {"h": timedelta(hours=1), "d": timedelta(days=1), "w": timedelta(weeks=1)}
_PERIODS = "12h, 7d, 4w, a date such as 2026-03-01, a time such as 2026-03-01T14:00, or all"


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="agent-ls",
        description="A coding agent that your hooks govern.",
        epilog="`agent-ls COMMAND --help` lists a command's flags.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"agent-ls {__version__}")
    command = _subcommands(parser, "command")
    _add_chat(command("chat", "chat in this folder (the default on a terminal)"))
    _add_run(command("run", "run one turn in this folder, and exit"))
    _add_json_flag(command("sessions", "list this folder's chats, the last used first"))
    _add_undo(command("undo", "undo a chat's last turn, and put its files back"))
    _add_report(command("report", "show what ran, what was stopped, and what it cost"))
    _add_trust(command("trust", "review what this folder's settings would run, and trust it"))
    _add_hooks(command("hooks", "list, check and test hooks"))
    _add_mcp(command("mcp", "log in to and out of MCP servers"))
    _add_doctor(command("doctor", "check the model, settings, hooks and MCP servers"))
    serve = command("serve", "speak LSP on stdio, for an editor")
    serve.add_argument("--stdio", action="store_true", help="ignored, since stdio is always used")
    command("acp", "speak the Agent Client Protocol on stdio, for Zed or JetBrains")
    return parser


def start_of_period(text: str) -> datetime | None:
    """Returns the time in UTC, or None for no limit. A date or time with no zone is local."""
    now, typed = datetime.now(UTC), text.strip()
    if typed.lower() == "all":
        return None
    try:
        if age := re.fullmatch(r"(\d+) ?([hdw])", typed.lower()):
            return now - int(age[1]) * _UNITS[age[2]]
        start = datetime.fromisoformat(typed).astimezone(UTC)
    except (ValueError, OverflowError, OSError):
        raise argparse.ArgumentTypeError(f"{text!r} is not a period. Use {_PERIODS}") from None
    if start > now:
        raise argparse.ArgumentTypeError(f"{text!r} is in the future")
    return start


def _subcommands(
    parser: argparse.ArgumentParser, dest: str
) -> Callable[[str, str], argparse.ArgumentParser]:
    """Returns a function that adds a subcommand, given its name and its summary."""
    group = parser.add_subparsers(dest=dest, required=True, metavar=dest.upper())
    return lambda name, summary: group.add_parser(
        name,
        help=summary,
        description=f"{summary[0].upper()}{summary[1:]}.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )


def _add_chat(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("prompt", metavar="PROMPT", nargs="?", help="the first prompt")
    _add_turn_flags(parser)


def _add_run(parser: argparse.ArgumentParser) -> None:
    parser.epilog, add = _RUN_EXIT_CODES, parser.add_argument
    add("prompt", metavar="PROMPT", help="what to do, or - to read it from stdin")
    add(
        "--attach",
        metavar="PATH",
        action="append",
        default=[],
        help="send a file, folder or image, or - for stdin; can be repeated",
    )
    add("--json", action="store_true", help="print each event as a line of JSON")
    add("--result", action="store_true", help="print only one JSON object, at the end")
    add(
        "--output-schema",
        metavar="FILE",
        help="make the answer fit this JSON Schema; implies --result",
    )
    _add_turn_flags(parser)


def _add_turn_flags(parser: argparse.ArgumentParser) -> None:
    """Adds the flags of both `run` and `chat`, which `options.py` acts on."""
    add = parser.add_argument
    add("--model", help="PROVIDER/NAME, such as ollama/qwen3, or script/FILE")
    efforts = ("low", "medium", "high", "max", "default")
    add("--effort", choices=efforts, help="how hard the model thinks")
    modes = ("plan", "ask", "edit", "sandbox", "auto")
    add("--mode", choices=modes, help="what may run without asking")
    earlier = parser.add_mutually_exclusive_group().add_argument
    earlier("--resume", metavar="SESSION", help="continue this chat: its id, or the start of it")
    earlier(
        "--continue", dest="continues", action="store_true", help="continue this folder's last chat"
    )
    add(
        "--trust",
        action=argparse.BooleanOptionalAction,
        help="use, or go without, the project's hooks and settings this time",
    )
    add("--max-cost", metavar="USD", type=_dollars, help="the most that one turn may cost")
    add("--max-steps", metavar="N", type=_steps, help="the most model calls in one turn")
    for flag, summary in {
        "--allow": "run this without asking, such as 'Bash(npm test:*)'; can be repeated",
        "--deny": "refuse this, such as 'Read(.env)'; can be repeated",
    }.items():
        add(flag, metavar="RULE", action="append", default=[], help=summary)


def _add_undo(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "session",
        metavar="SESSION",
        nargs="?",
        help="the chat's id, or the start of it (default: this folder's last chat)",
    )
    parser.add_argument("--redo", action="store_true", help="take the last undo back instead")


def _add_report(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    since = f"{_PERIODS} (default: 7d)"
    add("--since", metavar="WHEN", type=start_of_period, default="7d", help=since)
    add("--all-folders", action="store_true", help="include the chats of every folder")
    _add_json_flag(parser)


def _add_trust(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--details", action="store_true", help="also print every setting and script in full")
    add(
        "--repository",
        action="store_true",
        help="from now on, also use the settings at the top of this Git repository",
    )
    decision = parser.add_mutually_exclusive_group().add_argument
    decision("--yes", action="store_true", help="trust without asking")
    decision("--revoke", action="store_true", help="forget all decisions on this folder")


def _add_hooks(parser: argparse.ArgumentParser) -> None:
    action = _subcommands(parser, "action")
    _add_json_flag(action("list", "show which hooks are loaded, and from where"))
    _add_json_flag(action("check", "find mistakes in the hook files; exit 1 if a hook cannot run"))
    test = action("test", "run hooks on test cases, but no tool; exit 1 if a case fails")
    what = test.add_mutually_exclusive_group().add_argument
    what(
        "file",
        metavar="FILE",
        nargs="?",
        help="the test cases (default: .agent-ls/hook-tests.json)",
    )
    what("--hook", metavar="NAME", help="try one hook, by its name or id, on a sample event")
    what("--replay", metavar="NAME", help="try one hook on its last real event and last failure")
    add = test.add_argument
    add("--history", action="store_true", help="with --hook: try it on this project's past calls")
    add("--trust", action="store_true", default=None, help="use the project's hooks this time")
    _add_json_flag(test)


def _add_mcp(parser: argparse.ArgumentParser) -> None:
    action = _subcommands(parser, "action")
    for each in (
        action("login", "enter a server's inputs, and sign in to it with a browser"),
        action("logout", "forget a server's inputs and tokens"),
    ):
        each.add_argument("name", metavar="NAME", help="the server, as `agent-ls doctor` names it")


def _add_doctor(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--live", action="store_true", help="also have the model make one small tool call")
    add("--model", help="check this PROVIDER/NAME in place of the model in the settings")


def _add_json_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def _dollars(text: str) -> float:
    try:
        amount = float(text)
    except ValueError:
        amount = math.nan
    if not 0 < amount < math.inf:
        cure = "Give US dollars as a number above 0, such as 0.50"
        raise argparse.ArgumentTypeError(f"{text!r} is not an amount to stop at. {cure}")
    return amount


def _steps(text: str) -> int:
    if not (text.isdecimal() and len(text) < 10 and int(text)):
        cure = "Give a whole number from 1 to 999999999, such as 30"
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of steps. {cure}")
    return int(text)
