"""The flags of `agent-ls report`."""

import argparse
import re
from datetime import UTC, datetime, timedelta

_UNITS = {"h": timedelta(hours=1), "d": timedelta(days=1), "w": timedelta(weeks=1)}
_FORMS = "12h, 7d, 4w, a date such as 2026-03-01, a time such as 2026-03-01T14:00, or all"


def add_report_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--since", metavar="WHEN", type=start_of_period, default="7d", help=f"{_FORMS}; else 7d"
    )
    parser.add_argument("--all", action="store_true", help="take the chats of every folder")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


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
        raise argparse.ArgumentTypeError(f"{text!r} is no period. Use {_FORMS}") from None
    if start > now:
        raise argparse.ArgumentTypeError(f"{text!r} is in the future")
    return start
