"""Writes the script of a guard that blocks calls like a given one."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from agent_ls.dialects.claude_code import tools as claude
from agent_ls.hooks.events import ToolUse
from agent_ls.rules.access import Delegates, Edits, Fetches, Reads, Runs, UsesSkill
from agent_ls.rules.policy import Policy
from agent_ls.rules.suggestions.for_call import command_starts
from agent_ls.util.text import one_line

_MAX_TEXT_CHARS = 200
_MAX_NAME_CHARS = 40
_SCRIPT = '''\
"""Blocks a call if its {noun} fits one of the patterns."""

import json
import re
import sys
{imports}
# Regular expressions for {patterns_are}.
# To block more, add a line or loosen one.
BLOCKED = [
{patterns}]

event = json.load(sys.stdin)
{name} = {value}
if not isinstance({name}, str):
    sys.exit("This hook got no {noun}: put it under PreToolUse, with its tool as the matcher.")
{preparation}
for pattern in BLOCKED:
    if {test}:
        print(f"This is not allowed here: the {noun} fits {{pattern}}", file=sys.stderr)
        sys.exit(2)  # Blocks the call. You and the model both see the reason.
'''
_WHOLE_WORDS = r"(?<![\w.-])(?:{pattern})(?![\w.-])"
_RELATIVE_PATH = """
root, full = Path(event["cwd"]).resolve(), Path(event["cwd"], path).resolve()
path = (full.relative_to(root) if root in (full, *full.parents) else full).as_posix()
"""


@dataclass(frozen=True)
class _Subject:
    """The part of a payload that a guard tests, as pieces of its script."""

    noun: str
    value: str
    patterns_are: str
    imports: str = ""
    preparation: str = ""


def _input(field: str) -> str:
    return f'event.get("tool_input", {{}}).get("{field}")'


def _path(value: str) -> _Subject:
    what = "a path in the project, such as src/.*"
    return _Subject("path", value, what, "from pathlib import Path\n", _RELATIVE_PATH)


_COMMAND = _Subject("command", _input("command"), "words anywhere in a command")
_FILE = _path(_input("file_path"))
_FOLDER = _path('event.get("tool_input", {}).get("path", ".")')
_HOST = _Subject(
    "host",
    _input("url"),
    "a host's whole name",
    "from urllib.parse import urlsplit\n",
    '\nhost = (urlsplit(host).hostname or "").rstrip(".")\n',
)
_AGENT = _Subject("agent", _input("subagent_type"), "a sub-agent's whole name")
_SKILL = _Subject("skill", _input("skill"), "a skill's whole name")
_TOOL = _Subject("tool", 'event.get("tool_name")', "a tool that the matcher lets through")


@dataclass(frozen=True)
class CallGuard:
    """A guard's script, and what its entry in the settings needs."""

    name: str
    matcher: str
    # What it blocks at first, as a phrase.
    covers: str
    script: str
    # The lines of the script that hold the call's text.
    pattern_lines: Sequence[str]

    def line_in(self, script: str) -> int | None:
        """Returns the line of its first pattern, if the script is this guard or a wider one."""
        lines = [line.strip() for line in script.split("\n")]
        wanted = [line.strip() for line in self.pattern_lines]
        return lines.index(wanted[0]) + 1 if {*wanted} <= {*lines} else None


def guard_for(use: ToolUse, policy: Policy, public_start: Callable[[str], str]) -> CallGuard:
    """Returns a guard that blocks this call, and those like it. It reads the disk.

    `public_start` returns a text up to its first secret. A pattern leaves the rest open.
    """
    matcher, subject, texts = _target(use, policy)
    shown, patterns = [], []
    for text in texts:
        # A lone surrogate does not reach the hook as it is.
        start = re.split("[\ud800-\udfff]", public_start(text))[0][:_MAX_TEXT_CHARS]
        pattern = re.sub(r"[.^$*+?{}[\]\\|()]", r"\\\g<0>", start)
        pattern = re.sub(r"\s+", r"\\s+", pattern) if subject is _COMMAND else pattern
        patterns.append(pattern if start == text else f"{pattern}.*")
        shown.append(start if start == text else f"{start}…")
    lines = [f"    {_literal(pattern)},\n" for pattern in dict.fromkeys(patterns)]
    is_command = subject is _COMMAND
    test = f'search(rf"{_WHOLE_WORDS}"' if is_command else "fullmatch(pattern"
    script = _SCRIPT.format(
        **vars(subject),
        name=subject.noun,
        patterns="".join(lines),
        test=f"re.{test}, {subject.noun}, re.DOTALL)",
    )
    listed = one_line(" or ".join(shown))
    covers = f"commands with {listed}" if is_command else f"the {subject.noun} {listed}"
    tool = "" if subject in (_COMMAND, _TOOL) else matcher.partition("|")[0]
    words = re.findall(r"[a-z0-9]+", f"block {tool} {shown[0]}".lower())
    return CallGuard("-".join(words)[:_MAX_NAME_CHARS].rstrip("-"), matcher, covers, script, lines)


def _target(use: ToolUse, policy: Policy) -> tuple[str, _Subject, list[str]]:
    """Returns the guard's matcher, what it tests, and the texts that this call has there."""
    tool = claude.tool_name(use)
    match use.access:
        case Runs(line):
            starts = [start for start in command_starts(line, policy) if _has_words(line, start)]
            return tool, _COMMAND, starts or [line.strip()]
        case Edits(path) if tool in ("Edit", "Write"):
            return "Edit|Write", _FILE, [_relative(path, policy.root)]
        case Reads(path) if tool in ("Read", "Grep", "Glob", "LS"):
            given = claude.tool_input(use, policy.root)
            path = given.get("file_path" if tool == "Read" else "path", policy.root)
            return tool, _FILE if tool == "Read" else _FOLDER, [_relative(path, policy.root)]
        case Fetches(host):
            return tool, _HOST, [host]
        case Delegates(agent):
            return tool, _AGENT, [agent]
        case UsesSkill():
            return tool, _SKILL, [str(use.args.get("name"))]
    return tool, _TOOL, [tool]


def _has_words(line: str, words: str) -> bool:
    """Returns whether the script would find the words, which quotes in the line can prevent."""
    pattern = r"\s+".join(map(re.escape, words.split()))
    return re.search(_WHOLE_WORDS.format(pattern=pattern), line) is not None


def _relative(path: Path | str, root: Path) -> str:
    real = Path(os.path.realpath(path))
    return (real.relative_to(root) if real.is_relative_to(root) else real).as_posix()


def _literal(pattern: str) -> str:
    """Returns the pattern as a Python string on one line, which is raw if it can be."""
    can_be_raw = pattern.isprintable() and '"' not in pattern and not pattern.endswith("\\")
    return f'r"{pattern}"' if can_be_raw else repr(pattern)
