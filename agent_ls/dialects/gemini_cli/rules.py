"""Gemini CLI's policies, and the settings that take tools away from it."""

import bisect
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from agent_ls.dialects.files import SourceFile
from agent_ls.dialects.gemini_cli.tools import TOOLS
from agent_ls.dialects.restrictions import SHORTEN, Restrictions, TooManyRules
from agent_ls.protocol.base import Mode
from agent_ls.rules.rule import RULE_TOOLS
from agent_ls.rules.tool_rule import SHELL_TOOL, CallPattern, ToolRule, regex_test
from agent_ls.util.json_values import section, strings, value_at
from agent_ls.util.jsonc import Json
from agent_ls.util.text import explain, one_line

# A rule of a higher tier wins, whatever its priority.
_TIERS = {"extension": 2000, "project": 3000, "local": 3000, "user": 4000, "system": 5000}
_PRIORITY_OF_ALLOWED_TOOLS = 300
_MODES: dict[str, tuple[Mode, ...]] = {
    "default": ("ask",),
    "autoEdit": ("edit", "sandbox"),
    "yolo": ("auto", "sandbox"),
    "plan": ("plan",),
}
# The tools that `tools.core` chooses from, by the other names that settings may give them.
_OTHER_NAMES = {
    "ShellTool": SHELL_TOOL,
    "ReadFileTool": "read_file",
    "WriteFileTool": "write_file",
    "EditTool": "replace",
    "LSTool": "list_directory",
    "GlobTool": "glob",
    "WebFetchTool": "web_fetch",
    **dict.fromkeys(("GrepTool", "RipGrepTool", "search_file_content"), "grep_search"),
}


class _Entry(BaseModel):
    """One `[[rule]]`."""

    model_config = ConfigDict(alias_generator=to_camel, defer_build=True)

    decision: Literal["allow", "deny", "ask_user"]
    priority: int = Field(default=0, ge=0, le=999)
    tool_name: str | list[str] = "*"
    mcp_name: str | None = None
    command_prefix: str | list[str] = []
    command_regex: str | None = None
    args_pattern: str | None = None
    modes: list[Literal["default", "autoEdit", "yolo", "plan"]] = []
    interactive: bool | None = None
    subagent: str | None = None
    tool_annotations: Json = {}
    deny_message: str = Field(
        default="", validation_alias=AliasChoices("denyMessage", "deny_message")
    )


@dataclass(frozen=True)
class _Ranked:
    """A policy's rule of any decision, with its rank among all the files' rules."""

    rank: int
    decision: str
    rule: ToolRule


def restrictions_in_policies(
    policies: Sequence[tuple[SourceFile, Json]], settings: Sequence[tuple[SourceFile, Json]]
) -> list[Restrictions]:
    """Translates the policy files, one result each. They rank each other, so it takes them all.

    Where an allow or an ask outranks a denial, the denial asks. The allows in `settings` count too.
    """
    results = [Restrictions(file.path) for file, _ in policies]
    by_file = [list(_ranked(*each, found)) for each, found in zip(policies, results, strict=True)]
    milder = [
        (each.rank, file, each.rule.calls)
        for (file, _), ranked in zip(policies, by_file, strict=True)
        for each in ranked
        # Gemini CLI takes no allow from an extension.
        if each.decision == "ask_user" or (each.decision == "allow" and not file.plugin)
    ] + [
        (min(_tier(file), _TIERS["user"]) + _PRIORITY_OF_ALLOWED_TOOLS, file, _listed(name))
        for file, content in settings
        for name in strings(section(content, "tools").get("allowed"))
    ]
    for (file, _), found, ranked in zip(policies, results, by_file, strict=True):
        # A project needs no trust for these files, so it weakens no rule but its own.
        usable = [m for m in milder if _is_of_project(file) or not _is_of_project(m[1])]
        usable.sort(key=lambda m: m[0])
        patterns = tuple(calls for _, _, calls in usable)
        for each in ranked:
            if each.decision == "ask_user":
                found.ask.append(each.rule)
            elif each.decision == "deny":
                asked = patterns[bisect.bisect(usable, each.rank, key=lambda m: m[0]) :]
                found.deny.append(replace(each.rule, asked=asked))
    return results


def restrictions_in_settings(content: Json, path: Path) -> Restrictions:
    """Translates the lists of tools in a settings file or an extension's manifest."""
    found = Restrictions(path)

    def listed(key: str) -> tuple[str, ...] | None:
        value = value_at(content, key)
        if value is not None and (not isinstance(value, list) or len(strings(value)) < len(value)):
            found.skip(f"a part of the setting {key}", "It should be a list of tools' names.")
        return strings(value) if isinstance(value, list) else None

    def rule(text: str, calls: CallPattern) -> ToolRule:
        return ToolRule(text, "", None, calls=calls, source=path)

    for key, rules in (
        ("tools.exclude", found.deny),
        ("excludeTools", found.deny),
        ("tools.confirmationRequired", found.ask),
    ):
        named = [(name, _listed(name)) for name in listed(key) or ()]
        for name, _ in named:
            _note_slip(name.partition("(")[0].strip(), f'{key} "{name}"', found)
        rules += [rule(f'{key} "{name}"', calls) for name, calls in named if _has_a_tool(calls)]
    for key in ("tools.core", "coreTools"):
        if (names := listed(key)) is not None:
            every = CallPattern(tuple(dict.fromkeys(_OTHER_NAMES.values())))
            why = f"It leaves only these tools: {one_line(', '.join(names), 1000) or 'none'}."
            spared = tuple(map(_listed, names))
            found.deny.append(replace(rule(key, every), spared=spared, justification=why))
    allowed = [_listed(name) for name in strings(section(content, "tools").get("allowed"))]
    of_shell = [calls for calls in allowed if SHELL_TOOL in calls.tools]
    if of_shell and all(calls.prefix for calls in of_shell):
        found.skip(
            "the limit to the commands in tools.allowed",
            "Gemini CLI refuses all other commands. Here the mode decides on them.",
        )
    return found


def _ranked(file: SourceFile, content: Json, found: Restrictions) -> Iterator[_Ranked]:
    """Yields a policy file's rules, and records in `found` those that cannot hold."""
    if content.get("safety_checker"):
        found.skip("its safety checkers", "They are parts of Gemini CLI.")
    entries = content.get("rule", [])
    numbered = enumerate(entries if isinstance(entries, list) else [entries], 1)
    # The allows come last, so that they are the first to be past the limit.
    for number, raw in sorted(numbered, key=lambda each: _is_allow(each[1])):
        try:
            entry = _Entry.model_validate(raw)
            # We do not test these conditions. Without a terminal, an ask is a denial.
            is_broader = entry.tool_annotations or entry.interactive is False
            decision = "ask_user" if is_broader and entry.decision == "deny" else entry.decision
            for rule in _rules_of(entry, found):
                yield _Ranked(_tier(file) + entry.priority, decision, rule)
        except ValueError as error:
            cause = explain(error) if isinstance(error, ValidationError) else error
            if not _is_allow(raw):
                found.skip(f"rule {number}", f"It cannot be applied: {cause}.")
        except TooManyRules:
            if not _is_allow(raw):
                found.skip(f"the rules from rule {number} on", SHORTEN)
            return


def _is_allow(raw: Any) -> bool:
    return section(raw).get("decision") == "allow"


def _note_slip(name: str, what: str, found: Restrictions) -> None:
    """Names a restriction for a tool that Gemini CLI has under another name or spelling."""
    is_slip = name in RULE_TOOLS or name.lower() in ("bash", "shell", *TOOLS)
    if is_slip and name not in TOOLS:
        advice = f"Gemini CLI has no tool of that name. Its names are such as {SHELL_TOOL}."
        found.skip(what, advice)


def _rules_of(entry: _Entry, found: Restrictions) -> Iterator[ToolRule]:
    """Yields a rule for each tool and prefix of an entry. Raises ValueError or TooManyRules."""
    if entry.subagent:
        raise ValueError(f"it is only for the sub-agent {entry.subagent}")
    prefixes = _as_list(entry.command_prefix)
    regex = None if prefixes else entry.args_pattern
    if entry.command_regex and not prefixes:
        regex = rf'\x00"command":"(?:{entry.command_regex})'
    if regex:
        regex_test(regex)
    modes = tuple(mode for name in dict.fromkeys(entry.modes) for mode in _MODES[name])
    why = one_line(entry.deny_message, 1000)
    for name in _as_list(entry.tool_name):
        if entry.decision != "allow" and not entry.mcp_name:
            _note_slip(name, f"the rule for {name}", found)
        calls = replace(_named(name, entry.mcp_name), regex=regex, modes=modes)
        if entry.tool_annotations:
            calls = replace(calls, tools=(), agents=())
        for prefix in prefixes or [""] if _has_a_tool(calls) else ():
            detail = prefix or entry.command_regex or entry.args_pattern
            found.count([entry.mcp_name, name, detail])
            text = "/".join(filter(None, [entry.mcp_name, name]))
            yield ToolRule(
                f"{text}({one_line(detail, 500)})" if detail else text,
                "",
                None,
                calls=replace(calls, prefix=_words(prefix)),
                source=found.path,
                justification=why,
            )


def _listed(text: str) -> CallPattern:
    """Returns the calls that an entry such as `run_shell_command(git push)` stands for."""
    name, _, rest = text.strip().partition("(")
    calls = _named(name, None)
    is_shell = calls.tools == (SHELL_TOOL,)
    return replace(calls, prefix=_words(rest.removesuffix(")"))) if is_shell else calls


def _named(name: str, server: str | None) -> CallPattern:
    if server:
        full = name if name.startswith(f"mcp_{server}_") else f"mcp_{server}_{name}"
        return CallPattern(mcp=(full,))
    name = _OTHER_NAMES.get(name, name)
    if name == "*":
        return CallPattern(("*",), ("*",), ("*",))
    if name == "invoke_agent":
        return CallPattern(agents=("*",))
    if name in TOOLS:
        return CallPattern((name,) if TOOLS[name] else ())
    if name.startswith("mcp_"):
        return CallPattern(mcp=(name,))
    # Older versions name an MCP tool as `SERVER__TOOL`, or without its server.
    return CallPattern(agents=(name,), mcp=(f"mcp__{name}", f"mcp__*__{name}"))


def _has_a_tool(calls: CallPattern) -> bool:
    return bool(calls.tools or calls.agents or calls.mcp)


def _words(prefix: str) -> tuple[tuple[str, ...], ...]:
    """Splits a command's start into words, without their quotes."""
    words = re.findall(r"""(?:"[^"]*"?|'[^']*'?|\S)+""", prefix)
    return tuple((re.sub(r"""["']""", "", word),) for word in words)


def _as_list(value: Any) -> list[str]:
    return [item for item in ([value] if isinstance(value, str) else value) if item]


def _tier(file: SourceFile) -> int:
    return _TIERS["extension" if file.plugin else file.scope]


def _is_of_project(file: SourceFile) -> bool:
    return file.scope in ("project", "local")
