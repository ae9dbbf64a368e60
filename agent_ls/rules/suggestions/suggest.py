"""Suggests the rules that the wider answers add: exact ones, and those for a command's start."""

import os
import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from agent_ls.rules.access import Access, Calls, Decision, Edits, Fetches, Reads, Request, Runs
from agent_ls.rules.policy import Policy
from agent_ls.rules.rule import Rule, parse_rule
from agent_ls.rules.shell.trace import Invocation
from agent_ls.rules.suggestions.prefixes import prefix_of

_MAX_RULES = 5
_MAX_COMMAND_CHARS = 200


@dataclass(frozen=True)
class Suggestions:
    """The ways to spare the user this question in future. Each would let the call run unasked."""

    # They cover this call and no other.
    exact: Sequence[Rule] = ()
    # They cover its commands with any arguments.
    similar: Sequence[Rule] = ()
    is_allowed_in_edit_mode: bool = False
    is_allowed_in_sandbox: bool = False


def suggest(access: Access, policy: Policy, request: Request | None = None) -> Suggestions:
    """Returns what the user may be offered besides a plain yes. It reads the disk."""

    def exact(invocation: Invocation) -> str | None:
        return _exact_command(invocation, policy.root)

    def similar(invocation: Invocation) -> str | None:
        prefix = prefix_of(invocation.written, invocation.folder, policy.root)
        return f"{prefix}:*" if prefix else exact(invocation)

    exact_rules, similar_rules = (
        _rules(access, request, policy, pattern) for pattern in (exact, similar)
    )
    in_edit_mode = policy.mode == "ask" and _allows(replace(policy, mode="edit"), access, request)
    return Suggestions(
        exact_rules, [] if similar_rules == exact_rules else similar_rules, in_edit_mode
    )


def suggest_for_all(calls: Sequence[tuple[Access, Request]], policy: Policy) -> Suggestions:
    """Returns what `suggest` does, for a call that stands for one access or for several edits."""
    if len(calls) == 1:
        return suggest(calls[0][0], policy, calls[0][1])
    in_edit_mode = replace(policy, mode="edit")
    is_allowed = policy.mode == "ask" and all(_allows(in_edit_mode, *call) for call in calls)
    return Suggestions(is_allowed_in_edit_mode=is_allowed)


def runs_in_sandbox(access: Access, policy: Policy) -> bool:
    """Returns whether sandbox mode would confine this command, and ask nothing. It may block."""
    if not (isinstance(access, Runs) and policy.mode in ("ask", "edit")):
        return False
    ruling = replace(policy, mode="sandbox").decide(access)
    return ruling.decision is Decision.ALLOW and ruling.placement == "inside"


def _rules(
    access: Access,
    request: Request | None,
    policy: Policy,
    pattern: Callable[[Invocation], str | None],
) -> list[Rule]:
    texts = list(dict.fromkeys(_rule_texts(access, policy, pattern)))
    if not texts or len(texts) > _MAX_RULES:
        return []
    rules = list(map(parse_rule, texts))
    wider = replace(policy, allow=[*policy.allow, *rules])
    return rules if _allows(wider, access, request) else []


def _allows(policy: Policy, access: Access, request: Request | None) -> bool:
    return policy.decide(access, request).decision is Decision.ALLOW


def _rule_texts(
    access: Access, policy: Policy, pattern: Callable[[Invocation], str | None]
) -> Iterator[str]:
    """Yields the text of each rule that the access needs, and that can be written."""
    match access:
        # Not for a folder, whose rule would cover all that is under it.
        case Reads(path) if not os.path.isdir(path):
            yield f"Read({path_pattern(path, policy.root)})"
        case Edits(path):
            yield f"Edit({path_pattern(path, policy.root)})"
        case Fetches(host) if not re.search(r"[*?[\s/]", host):
            yield f"WebFetch(domain:{host})"
        case Calls():
            yield access.name
        case Runs(line):
            trace, allowance = policy.trace(line), policy.command_allowance()
            for invocation in allowance.needing_a_rule(trace):
                if text := pattern(invocation):
                    yield f"Bash({text})"
            for write in trace.writes:
                if not allowance.allows_write(write.path):
                    yield from _rule_texts(Edits(write.path), policy, pattern)


def _exact_command(invocation: Invocation, root: Path) -> str | None:
    """Returns the pattern for just this command, unless it depends on more than its words."""
    words = invocation.written
    if invocation.is_fed or any(word.is_dynamic or word.is_glob for word in words):
        return None
    # A rule cannot tell `rm '~'` from `rm ~`.
    if any(word.text.startswith("~") for word in invocation.expanded):
        return None
    text = shlex.join(word.text for word in words)
    # In a rule, `*` is always a wildcard.
    is_exact = not re.search(r"[*\n]", text) and len(text) <= _MAX_COMMAND_CHARS
    return text if is_exact and invocation.folder == root else None


def path_pattern(path: Path, root: Path) -> str:
    """Returns the pattern for just this file: relative if it is in the root, or else absolute."""
    real = Path(os.path.realpath(path))
    if real.is_relative_to(root):
        pattern = f"./{real.relative_to(root).as_posix()}"
    else:
        pattern = f"//{real.as_posix().lstrip('/')}"
    # In brackets, and not after a backslash, which on Windows separates folders.
    return re.sub(r"[*?[\\]|\s\Z", r"[\g<0>]", pattern)
