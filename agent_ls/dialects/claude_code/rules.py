"""Where Claude Code's rules cover more than ours, and its limits to the working folders."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from agent_ls.dialects.claude_code.tools import TOOLS
from agent_ls.dialects.files import SourceFile
from agent_ls.dialects.restrictions import Restrictions
from agent_ls.rules.folder_limit import FolderLimit
from agent_ls.rules.gitignore import Gitignore
from agent_ls.rules.rule import RULE_TOOLS, Rule
from agent_ls.rules.tool_rule import ToolRule, parse_restriction
from agent_ls.util.json_values import section, strings
from agent_ls.util.jsonc import Json
from agent_ls.util.system import shell
from agent_ls.util.text import closest

_LIMITS = {
    "blockReadsOutsideWorkingDirectories": False,
    "blockWritesOutsideWorkingDirectories": True,
}
# Claude Code takes `Tool(NAME:VALUE)` for a test of an argument. `Bash(timeout:*)` is a command.
_ARGUMENTS = {
    "command": r"(run_in_background|dangerouslyDisableSandbox|description):.*|timeout:\d.*",
    "agent": r"(model|isolation|subagent_type|run_in_background|description|prompt):.*",
    "read": r"(offset|limit|pages):.*",
    "search": r"(pattern|glob|type|output_mode):.*",
    "edit": r"(content|old_string|new_string|replace_all):.*",
    "skill": r"(skill|args):.*",
}
_FOR_PATHS = ("read", "search", "edit")
# The names of rules' tools in lower case, and other agents' names for those tools.
_MEANT = {
    **{name.lower(): name for name in RULE_TOOLS},
    **{ours: name for name, ours in TOOLS.items() if ours and name in RULE_TOOLS},
    **dict.fromkeys(("shell", "sh", "terminal", "command", "exec", "run"), "Bash"),
    "readfile": "Read",
    "writefile": "Write",
    "editfile": "Edit",
    "fetch": "WebFetch",
}


def restrictions_in(content: Json, file: SourceFile) -> Restrictions:
    """Returns a settings file's limits, and names its deny and ask rules that cannot hold."""
    found, permissions = Restrictions(file.path), section(content, "permissions")
    for key, is_for_writes in _LIMITS.items():
        if (value := permissions.get(key, False)) is True:
            why = "It is outside the working folders."
            limit = FolderLimit(key, "", None, is_for_writes=is_for_writes)
            found.deny.append(replace(limit, source=file.path, justification=why))
        elif value is not False:
            found.skip(f"the setting permissions.{key}", "Set it to true or false.")
    for kind in ("deny", "ask"):
        for text in strings(permissions.get(kind)):
            if advice := _why_not_followed(text):
                found.skip(f"the {kind} rule {text}", advice)
    return found


def as_restrictions(rules: Sequence[Rule], file: SourceFile) -> list[Rule]:
    """Returns a file's deny or ask rules, with all that their paths cover in Claude Code."""
    return [wider for rule in with_negations(rules) for wider in _widened(rule, file)]


def with_negations(rules: Sequence[Rule]) -> list[Rule]:
    """Returns one list's rules, each without what a later rule such as `Read(!a)` takes out."""
    negations = [(i, rule) for i, rule in enumerate(rules) if (rule.pattern or "").startswith("!")]
    result = list(rules)
    for index, rule in enumerate(rules if negations else ()):
        later = [n.pattern or "" for i, n in negations if i > index and n.tool == rule.tool]
        if later and (pattern := _relative_pattern(rule)):
            # There, `a/**` is the folder itself, and nothing is taken out of a covered folder.
            lines = (pattern.removesuffix("/**"), *later)
            result[index] = replace(rule, with_negations=Gitignore(lines))
    return result


def _widened(rule: Rule, file: SourceFile) -> Iterator[Rule]:
    """Yields the rule as we read it, and then the rule for what else it covers in Claude Code."""
    yield rule
    pattern = _relative_pattern(rule) or ""
    name = pattern.removesuffix("/**").rstrip("/")
    # `./a` and `a/**` match at any depth, as a plain `a` does for us too.
    is_a_name = "/" not in name and name not in ("", ".", "..", "*", "**")
    if is_a_name and name != (rule.pattern or "").rstrip("/"):
        yield replace(rule, pattern=f"./**/{pattern}", is_widened=True)
    # In the user's file, `/a` starts at that file's folder.
    is_from_file = rule.subject in _FOR_PATHS and re.match(r"/[^/]", rule.pattern or "")
    if is_from_file and file.scope == "user":
        yield rule.based_at(file.path.parent)


def _relative_pattern(rule: Rule) -> str | None:
    """Returns a path pattern without its `./`, unless it is a negation or starts at `/` or `~`."""
    pattern = rule.pattern or ""
    is_relative = not (pattern.startswith(("/", "~/", "!")) or Path(pattern).drive)
    return pattern.removeprefix("./") if is_relative and rule.subject in _FOR_PATHS else None


def _tool_meant(rule: Rule) -> str | None:
    """Returns the tool that was likely meant, if the rule's is neither Claude Code's nor ours."""
    if rule.subject or isinstance(rule, ToolRule) or rule.tool in TOOLS:
        return None
    if rule.tool.lower().startswith("mcp_"):
        return "mcp__SERVER__TOOL"
    return _MEANT.get(rule.tool.lower()) or closest(rule.tool, RULE_TOOLS, 0.75)


def _why_not_followed(text: str) -> str | None:
    try:
        rule = parse_restriction(text, any_tool=True)
    except ValueError as error:
        return f"It is not valid: {error}."
    if meant := _tool_meant(rule):
        return f'No tool is called "{rule.tool}". Write "{meant}".'
    if rule.subject == "command" and re.search(r":\s+\*$", rule.pattern or ""):
        return 'With a space in ": *", the command must have that colon. Write ":*".'
    if re.fullmatch(_ARGUMENTS.get(rule.subject or "", "(?!)"), rule.pattern or ""):
        return "A rule cannot test a tool's argument here. A PreToolUse hook can."
    if rule.tool == "PowerShell" and not shell().is_posix:
        return "Commands run in PowerShell here, and only Bash rules judge them."
    return None
