"""The rulings that rules give, each with its reason and with the rule as its decider."""

from collections.abc import Sequence

from agent_ls.rules.access import Decider, Decision, Ruling
from agent_ls.rules.rule import Rule


def by_rule(decision: Decision, rule: Rule) -> Ruling:
    """Returns the ruling of a deny or an ask rule that matches the call."""
    verb = "denies this" if decision is Decision.DENY else "asks first"
    place = f" in {rule.source}" if rule.source else ""
    reason = f"The rule {rule.named}{place} {verb}. {rule.justification}".strip()
    return Ruling(decision, reason, by=Decider("rule", rule.text))


def asked_by(rule: Rule, reason: str) -> Ruling:
    """Returns a question for a rule that cannot decide by itself, as when it cannot be checked."""
    return Ruling(Decision.ASK, reason, by=Decider("rule", rule.text))


def allowed_by(rules: Sequence[Rule]) -> Ruling:
    """Returns the ruling of the allow rules that together cover the call."""
    return Ruling(Decision.ALLOW, by=Decider.of("rule", (rule.text for rule in rules)))
