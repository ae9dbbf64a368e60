"""Deny and ask rules for a tool's name and arguments, and not for the files that it touches.

Wildcards such as `Web*`, Codex's prefix rules and Gemini CLI's policies take this form.
"""

import functools
import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

from agent_ls.protocol.base import Mode
from agent_ls.rules.access import (
    Access,
    Calls,
    Decision,
    Delegates,
    Edits,
    Fetches,
    Reads,
    Request,
    Ruling,
    Runs,
    UsesSkill,
)
from agent_ls.rules.restriction import spellings
from agent_ls.rules.rule import Rule, parse_rule
from agent_ls.rules.rulings import asked_by, by_rule
from agent_ls.rules.shell.command_line import CommandLine, SimpleCommand, parse
from agent_ls.rules.shell.trace import Trace
from agent_ls.rules.shell.wrappers import unwrap
from agent_ls.util.paths import show
from agent_ls.util.rust_regex import rust_regex
from agent_ls.util.system import comparable_name

SHELL_TOOL = "run_shell_command"
# Our tools, by the names that they have in rules.
_TOOLS = {
    "Bash": SHELL_TOOL,
    "Read": "read_file",
    "Write": "write_file",
    "Edit": "replace",
    "Grep": "grep_search",
    "Glob": "glob",
    "LS": "list_directory",
    "WebFetch": "web_fetch",
    "Skill": "activate_skill",
    "TodoWrite": "write_todos",
    "AskUserQuestion": "ask_user",
    "BashOutput": "background_command",
    "LSP": "read_diagnostics",
}
_NAMED_TOOLS = (*_TOOLS.items(), ("LSP", "navigate_code"), ("LSP", "rename_symbol"))
_EXCEPTION = "Another of that agent's rules makes an exception for it, so you decide."


@dataclass(frozen=True)
class CallPattern:
    """Some tool calls. The first three fields are globs for names, and the others narrow them."""

    tools: tuple[str, ...] = ()
    agents: tuple[str, ...] = ()
    # For `mcp__SERVER__TOOL`, or Gemini CLI's `mcp_SERVER_TOOL`.
    mcp: tuple[str, ...] = ()
    # A command's first words, each with its alternatives.
    prefix: tuple[tuple[str, ...], ...] = ()
    # Searched for in the arguments' JSON. See `regex_test`.
    regex: str | None = None
    # Empty for every mode.
    modes: tuple[Mode, ...] = ()

    def names(self, access: Access, tool: str, mode: Mode) -> bool:
        """Returns whether the pattern is for this tool in this mode."""
        match access:
            case Calls():
                # A plugin's own rules name its server without `plugin:NAME:`.
                servers = (access.server, access.server.rpartition(":")[2])
                globs, names = self.mcp, [access.name, *(f"mcp_{s}_{access.tool}" for s in servers)]
            case Delegates(agent):
                globs, names = self.agents, [agent]
            # A confined command's connection is judged as a fetch, but uses no such tool.
            case Fetches(is_by_command=True):
                return False
            case _:
                globs, names = self.tools, [tool]
        is_named = any(fnmatchcase(name, glob) for name in names for glob in globs)
        return is_named and (not self.modes or mode in self.modes)

    def matches(self, args: Mapping[str, object], command: SimpleCommand) -> bool:
        """Returns whether the arguments, and one command of a command line, match."""
        words = [word.text for word in command]
        if len(words) < len(self.prefix) or not self._agrees_with(words):
            return False
        return self.regex is None or regex_test(self.regex)(_as_json(args))

    def may_match(self, command: SimpleCommand) -> bool:
        """Returns whether the command could match, given other values for its unknown words."""
        known = next((i for i, word in enumerate(command) if word.is_dynamic), None)
        if known is None:
            return False
        words = [word.text for word in command[:known]]
        if self.regex is None:
            return self._agrees_with(words)
        # Only a regex that has the program's name is likely to be about this command.
        return not words or words[0] in re.split(r"\\[a-z]|[^\w-]", self.regex)

    def _agrees_with(self, words: Sequence[str]) -> bool:
        return all(
            word in choices if index else comparable_name(word) in map(comparable_name, choices)
            for index, (word, choices) in enumerate(zip(words, self.prefix, strict=False))
        )


@dataclass(frozen=True, kw_only=True)
class ToolRule(Rule):
    """A deny or ask rule for the calls that match a pattern."""

    calls: CallPattern
    # The calls that it does not cover.
    spared: tuple[CallPattern, ...] = ()
    # The calls that it asks about, where it would otherwise deny.
    asked: tuple[CallPattern, ...] = ()


def parse_restriction(text: str, *, any_tool: bool = False) -> Rule:
    """Parses a deny or ask rule, which unlike others may have wildcards in the tool's name.

    Raises ValueError with advice for the user.
    """
    named = text.partition("(")[0].strip()
    rule = parse_rule(text, any_tool=any_tool or "*" in named or named in _TOOLS)
    tools = tuple(ours for name, ours in _NAMED_TOOLS if fnmatchcase(name, rule.tool))
    if rule.subject or not (tools or "*" in rule.tool):
        return rule
    if rule.pattern and any_tool and "*" not in rule.tool:
        return rule  # That tool takes no pattern in its own agent either, so nothing is lost.
    if rule.pattern:
        raise ValueError(f'write it as "{rule.tool}", with no pattern, or name one tool for files')
    agents = ("*",) if any(fnmatchcase(name, rule.tool) for name in ("Agent", "Task")) else ()
    return ToolRule(text, "", None, calls=CallPattern(tools, agents, (rule.tool,)))


def usual_requests(access: Access) -> list[Request]:
    """Returns a call of each tool that makes such an access, with the arguments that it implies."""
    match access:
        case Reads(path, tool):
            return [
                Request(_TOOLS[tool], {"file_path" if tool == "Read" else "dir_path": str(path)})
            ]
        case Edits(path):
            return [Request(_TOOLS[tool], {"file_path": str(path)}) for tool in ("Write", "Edit")]
        case Runs(command):
            return [Request(SHELL_TOOL, {"command": command})]
        case Fetches(host):
            return [Request(_TOOLS["WebFetch"], {"url": f"https://{host}/"})]
        case UsesSkill(skill):
            return [Request(_TOOLS["Skill"], {"name": skill})]
    # A rule knows a sub-agent or an MCP tool by the access alone.
    return [Request("", {})]


def tool_rulings(
    deny: Sequence[Rule],
    ask: Sequence[Rule],
    access: Access,
    request: Request,
    trace: Trace | None,
    mode: Mode,
    root: Path,
) -> Iterator[Ruling]:
    """Yields the ruling of each `ToolRule` that covers the call, or that cannot be checked."""

    def for_this_tool(*patterns: CallPattern) -> list[CallPattern]:
        return [pattern for pattern in patterns if pattern.names(access, request.tool, mode)]

    rules = [
        (decision, rule)
        for decision, listed in ((Decision.DENY, deny), (Decision.ASK, ask))
        for rule in listed
        if isinstance(rule, ToolRule) and for_this_tool(rule.calls)
    ]
    parts = list(_parts(access, request, trace, root)) if rules else []
    for decision, rule in rules:
        spared = for_this_tool(*rule.spared)
        is_about_words = rule.calls.prefix or rule.calls.regex or spared
        for part in parts:
            if part.is_known and part.is_among(spared):
                continue
            if part.is_covered_by(rule.calls):
                exceptions = [*for_this_tool(*rule.asked), *spared]
                is_excepted = decision is Decision.DENY and part.is_among(exceptions)
                yield _as_exception(rule) if is_excepted else by_rule(decision, rule)
            elif is_about_words and part.may_be_covered_by(rule.calls):
                doubt = f"The rule {rule.text} in {rule.source} applies, and what it runs"
                yield asked_by(rule, f"{doubt} cannot be checked.")


@functools.lru_cache(maxsize=1024)
def regex_test(regex: str) -> Callable[[str], bool]:
    """Returns a search for a regular expression in RE2's syntax. Raises ValueError.

    It uses pydantic's Rust engine, which takes linear time. With `re`, a pattern from an
    untrusted project could stall the server.
    """
    # RE2 takes a brace that starts no repetition for itself, and `\<` for `<`.
    tokens = r"\\[pPx]\{[^}]*\}|\\.|\{\d+(?:,\d*)?\}|\{"
    escapes = {"{": r"\{", r"\<": "<", r"\>": ">", r"\0": r"\x00"}
    pattern = re.sub(tokens, lambda token: escapes.get(token[0], token[0]), regex)
    try:
        return rust_regex(pattern)
    except ValueError:
        raise ValueError("its regular expression is not valid in RE2's syntax") from None


@dataclass(frozen=True)
class _Part:
    """A call, or one command of a command line."""

    # The arguments and the command in each spelling that a rule may use. The first is as given.
    forms: Sequence[tuple[Mapping[str, object], SimpleCommand]]
    # False if it may run something that is not among them.
    is_known: bool = True
    # It is a whole command line, whose commands are parts too.
    is_line: bool = False

    def is_covered_by(self, pattern: CallPattern) -> bool:
        if self.is_line and pattern.regex is None:
            return False
        return any(pattern.matches(*form) for form in self.forms)

    def may_be_covered_by(self, pattern: CallPattern) -> bool:
        return not self.is_known or any(pattern.may_match(command) for _, command in self.forms)

    def is_among(self, exceptions: Sequence[CallPattern]) -> bool:
        return any(exception.matches(*self.forms[0]) for exception in exceptions)


def _parts(access: Access, request: Request, trace: Trace | None, root: Path) -> Iterator[_Part]:
    args = dict(request.args)
    if not (isinstance(access, Runs) and trace):
        yield _Part([(each, ()) for each in (args, *_other_spellings(access, args, root))])
        return
    commands = [*parse(access.command).commands, *(i.expanded for i in trace.invocations)]
    expanded = {i.expanded for i in trace.invocations}
    commands = list(dict.fromkeys(filter(None, commands)))
    for command in commands:
        # A word that is unknown as it is written may be known once it is expanded.
        if command not in expanded:
            command = tuple(replace(word, is_dynamic=False) for word in command)
        inner = unwrap(CommandLine([command]))
        forms = [
            (args | {"command": " ".join(word.text for word in each)}, each)
            for each in dict.fromkeys(inner.commands)
        ]
        yield _Part(forms, inner.is_parsed)
    first = commands[0] if commands else ()
    words = tuple(replace(word, is_dynamic=False) for word in first)
    yield _Part([(args, words)], trace.is_complete, is_line=bool(commands))


def _other_spellings(
    access: Access, args: dict[str, object], root: Path
) -> Iterator[Mapping[str, object]]:
    """Yields the arguments with the path in its other forms, and under Gemini CLI's names."""
    if isinstance(access, Reads | Edits):
        for key in args.keys() & {"file_path", "dir_path"}:
            for path in spellings(access.path):
                yield from (args | {key: text} for text in (str(path), show(root, path)))
    elif isinstance(access, Delegates):
        yield args | {"agent_name": access.agent}
    elif "url" in args and not isinstance(access, Calls):
        yield args | {"prompt": args["url"]}


def _as_json(args: Mapping[str, object]) -> str:
    """Returns the arguments as Gemini CLI matches them: sorted, and each between two NULs."""
    dump = functools.partial(json.dumps, ensure_ascii=False, separators=(",", ":"), sort_keys=True)
    pairs = (f"\0{dump(key)}:{dump(args[key])}\0" for key in sorted(args))
    # The regex engine refuses a lone surrogate, which would count as no match.
    return f"{{{','.join(pairs)}}}".encode(errors="replace").decode()


def _as_exception(rule: Rule) -> Ruling:
    return asked_by(rule, f"The rule {rule.text} in {rule.source} covers this. {_EXCEPTION}")
