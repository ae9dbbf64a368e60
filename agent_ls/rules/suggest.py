"""The rules that "allow for this chat" and "always" would add: this call, and no more."""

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
    """Empty if no exact rules would let this call run unasked."""
    texts = list(dict.fromkeys(_texts(access, policy)))
    if len(texts) > _MAX_RULES or any(
        _WIDENING.search(t) or len(t) > _MAX_RULE_CHARS for t in texts
    ):
        return []
    rules = list(map(parse_rule, texts))
    with_them = replace(policy, allow=[*policy.allow, *rules])
    return rules if with_them.decide(access).decision is Decision.ALLOW else []


def _texts(access: Access, policy: Policy) -> Iterator[str]:
    match access:
        # Not for a folder, whose rule would cover all that is under it.
        case Reads(path) if not os.path.isdir(path):
            yield f"Read({_pattern(path, policy.root)})"
        case Edits(path):
            yield f"Edit({_pattern(path, policy.root)})"
        case Fetches(host):
            yield f"WebFetch(domain:{host})"
        case Calls():
            yield access.name
        case Runs(line):
            script = parse(line)
            # What a fed command does depends on its input, which no rule can name.
            for command in (c for c in script.commands if c not in script.fed):
                exact = shlex.join(word.text for word in command)
                if (
                    _WIDENING.search(exact)
                    or policy.decide(Runs(exact)).decision is not Decision.ALLOW
                ):
                    yield f"Bash({exact})"
            for path in operands.paths(script.writes, script, policy.root):
                if policy.decide(Edits(path)).decision is not Decision.ALLOW:
                    yield from _texts(Edits(path), policy)


def _pattern(path: Path, root: Path) -> str:
    real = Path(os.path.realpath(path))
    if real.is_relative_to(root):
        return f"./{real.relative_to(root).as_posix()}"
    return f"//{real.as_posix().lstrip('/')}"
