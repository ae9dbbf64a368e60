"""Turns the entries of the `sandbox` settings into rules, so that they match as rules do.

Each function raises ValueError with advice for the user.
"""

import re
from dataclasses import replace

from agent_ls.rules.rule import Rule, parse_rule


def command_rule(text: str) -> Rule:
    """Returns the rule for an excluded command. `docker` covers it with any arguments."""
    if text.startswith("Bash("):
        raise ValueError('should be a command without Bash(), such as "docker *"')
    return parse_rule(f"Bash({text if '*' in text else f'{text.strip()}:*'})")


def path_rule(key: str, text: str) -> Rule:
    """Returns the rule for a path in `denyRead` or `denyWrite`. `/etc` is absolute here."""
    if text.startswith("/"):
        pattern = f"//{text.lstrip('/')}"
    elif text == "~":
        pattern = "~/"
    else:
        pattern = text if text.startswith(("~/", "./", "*")) or text == "." else f"./{text}"
    rule = parse_rule(f"{'Read' if key == 'denyRead' else 'Edit'}({pattern})")
    return replace(rule, text=f'{key} "{text}"')


def host_rule(key: str, text: str) -> Rule:
    if not re.fullmatch(r"[^/\s:]+|\[?[\da-fA-F]*:[\da-fA-F]*:[\da-fA-F:.]*\]?", text):
        raise ValueError('should be a host with no scheme or port, such as "*.example.com"')
    return replace(parse_rule(f"WebFetch(domain:{text})"), text=f'{key} "{text}"')
