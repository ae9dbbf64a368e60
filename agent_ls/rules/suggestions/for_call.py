"""Finds the deny, ask and allow rules that fit one call, from the narrowest to the widest."""

import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from agent_ls.rules.access import (
    Access,
    Calls,
    Decision,
    Delegates,
    Edits,
    Fetches,
    Reads,
    Runs,
    UsesSkill,
)
from agent_ls.rules.policy import Policy
from agent_ls.rules.rule import parse_rule
from agent_ls.rules.shell.command_line import SimpleCommand
from agent_ls.rules.shell.trace import Invocation
from agent_ls.rules.shell.wrappers import without_timers
from agent_ls.rules.suggestions.prefixes import prefix_of
from agent_ls.rules.suggestions.suggest import path_pattern, suggest

_MAX_COMMANDS = 3
_MAX_RULE_CHARS = 300
# Their second word says what they do.
_HAS_SUBCOMMANDS = re.compile(
    r"git|gh|hg|svn|npm|pnpm|yarn|bun|npx|deno|pip3?|uvx?|poetry|conda|cargo|go|dotnet|gem|bundle"
    r"|make|just|mvn|gradle|docker|podman|kubectl|helm|terraform|aws|gcloud|az"
    r"|apt|apt-get|dnf|brew|systemctl|sudo"
)
_PLAIN_WORD = re.compile(r"[\w./@+][\w./@+:-]*")


@dataclass(frozen=True)
class Fit:
    """Rules that together match a call, and a phrase for all that they cover."""

    rules: tuple[str, ...]
    covers: str


def restrictions_for(access: Access, policy: Policy) -> list[Fit]:
    """Returns what could be a deny or an ask rule for the call. It reads the disk."""
    found = dict(_restrictions(access, policy))
    return [Fit((text,), covers) for text, covers in found.items() if len(text) <= _MAX_RULE_CHARS]


def allowances_for(access: Access, policy: Policy) -> list[Fit]:
    """Returns the allow rules that a question would offer, and a wider one for a file or server."""
    if policy.decide(access).decision is Decision.ALLOW:
        return []
    suggested = suggest(access, policy)
    exact, similar = (
        tuple(r.text for r in rules) for rules in (suggested.exact, suggested.similar)
    )
    if isinstance(access, Runs):
        fits = [Fit(exact, "only this command"), Fit(similar, "with any arguments")]
        return [fit for fit in fits if fit.rules]
    if not (exact and (restrictions := restrictions_for(access, policy))):
        return []
    narrowest, *wider = restrictions
    is_bounded = isinstance(access, Calls) or (
        isinstance(access, Edits) and _folder_in(access.path, policy.root) is not None
    )
    return [Fit(exact, narrowest.covers), *(wider if is_bounded else ())]


def decides(fit: Fit, decision: Decision, access: Access, policy: Policy) -> bool:
    """Returns whether these rules make the policy, which has none, decide so. It reads the disk."""
    try:
        rules = list(map(parse_rule, fit.rules))
    except ValueError:
        return False
    if decision is Decision.ALLOW:
        return replace(policy, allow=rules).decide(access).decision is decision
    # An ask rule matches what a deny rule does, but there are other reasons to ask.
    return replace(policy, deny=rules).decide(access).decision is Decision.DENY


def command_starts(line: str, policy: Policy) -> list[str]:
    """Returns the words that say what the line's main commands do, such as `git push`."""
    starts = (_start_of(each, policy.root) for each in _main_commands(line, policy))
    return list(dict.fromkeys(filter(None, starts)))


def _restrictions(access: Access, policy: Policy) -> Iterator[tuple[str, str]]:
    """Yields the text of each rule, and what it covers."""
    match access:
        case Runs(line):
            for invocation in _main_commands(line, policy):
                yield from _for_command(invocation, policy.root)
        case Reads(path, tool):
            yield from _for_path(tool, path, policy.root)
            if tool != "Read":
                yield tool, "every use of this tool"
        case Edits(path):
            yield from _for_path("Edit", path, policy.root)
        case Fetches(host):
            yield f"WebFetch(domain:{host})", "all pages of this host"
            yield "WebFetch", "every web page"
        case Calls():
            yield access.name, "this tool, with any arguments"
            yield replace(access, tool="").name + "*", "every tool of this server"
        case Delegates(agent):
            yield f"Agent({agent})", "this sub-agent"
            yield "Agent", "every sub-agent"
        case UsesSkill(skill):
            yield f"Skill({skill})", "this skill"
            yield "Skill", "every skill"


def _for_command(invocation: Invocation, root: Path) -> Iterator[tuple[str, str]]:
    words = _own_words(invocation)
    text = shlex.join(word.text for word in words)
    # In a rule, `*` is always a wildcard.
    if not (re.search(r"[*\n]", text) or any(w.is_dynamic or w.is_glob for w in words)):
        yield f"Bash({text})", "only this command"
    if start := _start_of(invocation, root):
        yield f"Bash({start}:*)", "with any arguments"


def _for_path(tool: str, path: Path, root: Path) -> Iterator[tuple[str, str]]:
    if os.path.isdir(path):
        if Path(os.path.realpath(path)) != root:
            yield f"{tool}({path_pattern(path, root)})", "this folder, and all that is in it"
        return
    yield f"{tool}({path_pattern(path, root)})", "only this file"
    if folder := _folder_in(path, root):
        yield f"{tool}({path_pattern(folder, root)}/**)", "all that is in its folder"
    elif re.fullmatch(r"\.\w+", path.suffix):
        yield f"{tool}(*{path.suffix})", "every file of this type"


def _folder_in(path: Path, root: Path) -> Path | None:
    """Returns the file's folder, if that is below the root."""
    folder = Path(os.path.realpath(path)).parent
    return folder if root in folder.parents else None


def _main_commands(line: str, policy: Policy) -> list[Invocation]:
    """Returns the first few commands that change something, or else those that only read."""
    every = [i for i in policy.trace(line).invocations if not i.is_nested and _own_words(i)]
    named = [i for i in every if _own_words(i)[0].text != "cd"] or every
    changing = [invocation for invocation in named if not invocation.effect.is_read_only]
    return list({each.written: each for each in changing or named}.values())[:_MAX_COMMANDS]


def _own_words(invocation: Invocation) -> SimpleCommand:
    """Returns the command without the assignments and timers before it."""
    words = invocation.written
    while words and re.match(r"\w+=", words[0].text):
        words = words[1:]
    return without_timers(words)


def _start_of(invocation: Invocation, root: Path) -> str | None:
    words = _own_words(invocation)
    if prefix := prefix_of(words, invocation.folder, root):
        return prefix
    name, second = [*(word.text for word in words), ""][:2]
    if not _PLAIN_WORD.fullmatch(name):
        return None
    has_subcommand = _HAS_SUBCOMMANDS.fullmatch(name) and _PLAIN_WORD.fullmatch(second)
    return f"{name} {second}" if has_subcommand else name
