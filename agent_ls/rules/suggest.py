"""Suggests the rules that "allow for this chat" and "always" add, which cover just one call."""

import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from agent_ls.rules import operands
from agent_ls.rules.access import Access, Calls, Decision, Edits, Fetches, Reads, Runs
from agent_ls.rules.policy import Policy
from agent_ls.rules.rule import Rule, parse_rule
from agent_ls.rules.shell import parse

_MAX_RULES = 5
_MAX_RULE_CHARS = 200
# With one of these, a rule would also cover calls that the user was not shown.
_WIDENING = re.compile(r"[*?[\]{}$`\\\n]")


def rules_for(access: Access, policy: Policy) -> list[Rule]:
    """Returns the exact rules that would let this call run unasked. It is empty if none would."""
    texts = list(dict.fromkeys(_rule_texts(access, policy)))
    if len(texts) > _MAX_RULES or any(
        _WIDENING.search(t) or len(t) > _MAX_RULE_CHARS for t in texts
    ):
        return []
    rules = list(map(parse_rule, texts))
    extended = replace(policy, allow=[*policy.allow, *rules])
    return rules if extended.decide(access).decision is Decision.ALLOW else []


def _rule_texts(access: Access, policy: Policy) -> Iterator[str]:
    """Yields the text of each rule that the access needs."""
    match access:
        # Not for a folder, whose rule would cover all that is under it.
        case Reads(path) if not os.path.isdir(path):
            yield f"Read({_path_pattern(path, policy.root)})"
        case Edits(path):
            yield f"Edit({_path_pattern(path, policy.root)})"
        case Fetches(host):
            yield f"WebFetch(domain:{host})"
        case Calls():
            yield access.name
        case Runs(line):
            script = parse(line)
            # A command with redirected input depends on that input, which no rule can name.
            for command in (c for c in script.commands if c not in script.fed):
                exact = shlex.join(word.text for word in command)
                if (
                    _WIDENING.search(exact)
                    or policy.decide(Runs(exact)).decision is not Decision.ALLOW
                ):
                    yield f"Bash({exact})"
            for path in operands.paths(script.writes, script, policy.root):
                if policy.decide(Edits(path)).decision is not Decision.ALLOW:
                    yield from _rule_texts(Edits(path), policy)


def _path_pattern(path: Path, root: Path) -> str:
    """Returns the pattern for just this file: relative if it is in the root, or else absolute."""
    real = Path(os.path.realpath(path))
    if real.is_relative_to(root):
        return f"./{real.relative_to(root).as_posix()}"
    return f"//{real.as_posix().lstrip('/')}"
