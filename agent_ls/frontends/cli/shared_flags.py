"""The flags that `run` and `chat` share. It imports nothing heavy, so that --help is instant."""

import argparse
import math


def add_shared_flags(parser: argparse.ArgumentParser) -> None:
    """Adds the flags that `options.py` turns into a project and a prompt."""
    add = parser.add_argument
    add("--model", help="PROVIDER/NAME, such as ollama/qwen3, or script/FILE")
    efforts = ("low", "medium", "high", "max", "default")
    add("--effort", choices=efforts, help="how hard the model thinks")
    add("--mode", choices=("plan", "ask", "edit", "sandbox", "auto"), help="what runs unasked")
    earlier = parser.add_mutually_exclusive_group().add_argument
    earlier("--resume", metavar="SESSION", help="go on with this chat: its id, or the start of it")
    earlier(
        "--continue",
        dest="continues",
        action="store_true",
        help="go on with this folder's last chat",
    )
    add(
        "--trust",
        action=argparse.BooleanOptionalAction,
        help="use, or go without, the project's hooks and settings for this run",
    )
    add("--max-cost", metavar="USD", type=_dollars, help="the most that one turn may cost")
    add("--max-steps", metavar="N", type=_steps, help="the most model calls in one turn")
    for flag, summary in {
        "--allow": "run this unasked, such as 'Bash(npm test:*)'; can be repeated",
        "--deny": "refuse this, such as 'Read(.env)'; can be repeated",
    }.items():
        add(flag, metavar="RULE", action="append", default=[], help=summary)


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
