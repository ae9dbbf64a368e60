"""Reads the likely cause out of what a failed hook printed."""

import re
from collections.abc import Sequence

from agent_ls.hooks.actions import Command, Program
from agent_ls.hooks.hook import Hook, Outcome
from agent_ls.util.text import one_line

# A traceback is at the end of the output.
_READ_CHARS = 50_000
_PYTHON_FRAME = re.compile(r'(?m)^  File ".*", line \d+')
_PYTHON_EXCEPTION = re.compile(r"(?m)^[A-Za-z_][\w.<>]*(?::.*)?$")
_NODE_FRAME = re.compile(r"(?m)^    at \S")
_NODE_EXCEPTION = re.compile(r"(?m)^[\w.]*(?:Error|Exception)(?: \[\w+\])?(?::.*)?$")
_API_KEY = re.compile(r"(?i)api[ _-]?key")


def exception_first(outcome: Outcome) -> str:
    """Returns a hook's failure, led by the exception if a Python or Node program crashed.

    The first line of `outcome.failure` quotes nothing that the hook printed. This one's does.
    """
    failure, trace = outcome.failure or "", outcome.trace
    exception = _exception_in(trace.stderr) if trace.exit_code else None
    return (
        f"{one_line(exception, 300)}\n{failure[:1].upper()}{failure[1:]}" if exception else failure
    )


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
