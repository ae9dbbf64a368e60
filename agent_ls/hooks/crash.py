"""Reads the likely cause out of what a failed hook printed."""

import re
from collections.abc import Sequence

from agent_ls.hooks.actions import Command, Program
from agent_ls.hooks.hook import Hook, Outcome
from agent_ls.util.text import one_line

# A traceback is at the end of the output.
_READ_CHARS = 50_000
_MISSING = "its script is missing"
_PYTHON_FRAME = re.compile(r'(?m)^  File ".*", line \d+')
_PYTHON_EXCEPTION = re.compile(r"(?m)^[A-Za-z_][\w.<>]*(?::.*)?$")
_NODE_FRAME = re.compile(r"(?m)^    at \S")
_NODE_EXCEPTION = re.compile(r"(?m)^[\w.]*(?:Error|Exception)(?: \[\w+\])?(?::.*)?$")
# Python and sh exit 2 when the script is missing, which is also how a hook blocks.
_SCRIPT_IS_MISSING = re.compile(
    r"\S+: (\d+: )?(can't open file|cannot open) (?>.*?No such file).*+\s*"
)
# How shells, Node, Ruby and Perl name a script that is not there.
_NAMES_A_MISSING_SCRIPT = re.compile(
    r"(?m)[/ ](?P<shell>[^/\s:]{1,200}\.\w+): (?:not found|No such file or directory)$"
    r"|Cannot find module '(?!\.).{0,999}[/\\](?P<node>[^/\\']+)'"
    r"|No such file or directory -- (?:.{0,999}/)?(?P<ruby>[^/\s]+) \(LoadError"
    r'|open perl script "(?:.{0,999}/)?(?P<perl>[^/"]+)"'
)
# A shell also exits 2 when it cannot parse a script.
_SYNTAX_ERROR = re.compile(
    r"(?i)(?:.{0,999}/)?(?P<name>[^/\s:]{1,200}\.\w+): (?:line )?\d+: "
    r"(?:syntax error|unexpected EOF)"
)
_API_KEY = re.compile(r"(?i)api[ _-]?key")


def exception_first(outcome: Outcome) -> str:
    """Returns a hook's failure, led by the exception if a Python or Node program crashed.

    The first line of `outcome.failure` quotes nothing that the hook printed. This one's does.
    """
    failure, trace = outcome.failure or "", outcome.trace
    has_crashed = trace.exit_code and not failure.startswith(_MISSING)
    exception = _exception_in(trace.stderr) if has_crashed else None
    return (
        f"{one_line(exception, 300)}\n{failure[:1].upper()}{failure[1:]}" if exception else failure
    )


def why_it_did_not_start(hook: Hook, code: int, stderr: str, *, has_failed: bool) -> str | None:
    """Returns the failure of a hook whose script is missing or cannot be parsed, or else None."""
    command = str(hook.action)
    named = _NAMES_A_MISSING_SCRIPT.search(stderr[:2000]) if code and has_failed else None
    if (code == 2 and _SCRIPT_IS_MISSING.fullmatch(stderr)) or (
        named and named[named.lastgroup or 0] in command
    ):
        return _MISSING
    broken = _SYNTAX_ERROR.match(stderr) if code == 2 and hook.can_withhold else None
    # Only the first or second word is surely run. `sh -n build.sh` gives a real verdict.
    lead = r"""\s*(\S+\s+)?("[^"]*/|\S*/|["']?)"""
    is_run = broken and re.match(lead + re.escape(broken["name"]), command)
    return "its script has a syntax error" if is_run else None


def wanted_keys(hook: Hook, outcome: Outcome, withheld: Sequence[str]) -> Sequence[str]:
    """Returns the withheld variables that the hook's command or output suggests it needs."""
    match hook.action:
        case Command() as command:
            words = [command.line]
        case Program() as program:
            words = list(program.argv)
        case _:
            return ()
    trace = outcome.trace
    text = "\n".join([*words, trace.stdout[-_READ_CHARS:], trace.stderr[-_READ_CHARS:]])
    return [name for name in withheld if name in text] or (
        withheld if _API_KEY.search(text) else ()
    )


def _exception_in(stderr: str) -> str | None:
    text = stderr[-_READ_CHARS:].replace("\r\n", "\n")
    found = None
    if frames := list(_PYTHON_FRAME.finditer(text)):
        found = _PYTHON_EXCEPTION.search(text, frames[-1].end())
    elif frame := _NODE_FRAME.search(text):
        found = _NODE_EXCEPTION.search(text, 0, frame.start())
    return found and found[0]
