"""Names the guards, rules and settings that restrict the agent, so that a loss can be told."""

import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from agent_ls.hooks.hook import Hook
from agent_ls.models.providers import BUILT_IN
from agent_ls.protocol.base import is_stricter
from agent_ls.rules.change_rules import CHANGE_POLICIES
from agent_ls.rules.rule import Rule
from agent_ls.settings.flags import Flags
from agent_ls.settings.loaded import LoadedSettings
from agent_ls.settings.merged import Settings
from agent_ls.settings.paths import needs_trust
from agent_ls.settings.schema.file import Limits
from agent_ls.settings.schema.providers import Provider
from agent_ls.util.jsonc import Json
from agent_ls.util.text import dollars


@dataclass(frozen=True)
class Protection:
    """A guard, rule or setting that restricts the agent. Two are equal if their keys are."""

    # Chats store it, so it must be the same in every process and version.
    key: str
    # How the user is told of it, such as "the mode plan". Two protections may share a label.
    label: str = field(compare=False)


def project_protections(loaded: LoadedSettings) -> list[Protection]:
    """Returns the protections that are lost without trust.

    Deny and ask rules are not among them, since those hold in an untrusted project too.
    """
    if not loaded.snapshot:
        return []
    # A flag that replaces the project's limit for one process has not taken it out of the files.
    loaded = replace(loaded, flags=Flags())
    trusted, untrusted = loaded.settings(is_trusted=True), loaded.settings(is_trusted=False)
    guards = (hook for hook in trusted.hooks if hook.can_withhold and needs_trust(hook.scope))
    return list(dict.fromkeys([*map(guard_protection, guards), *_restrictions(trusted, untrusted)]))


def guard_protection(hook: Hook) -> Protection:
    """Returns a guard as a protection. Its key changes with anything that could weaken it."""
    options = [hook.condition and hook.condition.text, hook.sees_tool_text, hook.on_failure]
    return Protection(f"guard:{hook.id}:{json.dumps(options)}", f"the guard {hook.display_name}")


def without_guards(protections: Iterable[Protection], ids: Iterable[str]) -> list[Protection]:
    """Returns the protections other than the guards with these ids."""
    prefixes = tuple(f"guard:{hook_id}:" for hook_id in ids)
    return [each for each in protections if not each.key.startswith(prefixes)]


def script_protection(path: Path) -> Protection:
    return Protection(f"script:{path}", f"the script {path}")


def rule_protections(settings: Settings) -> list[Protection]:
    """Returns the deny and ask rules, and the sandbox's restrictions, as protections."""
    rules = [*(("deny", rule) for rule in settings.deny), *(("ask", r) for r in settings.ask)]
    sandbox = settings.sandbox
    switches = {
        "enabled": sandbox.is_enabled,
        "allowUnsandboxedCommands": not sandbox.allows_unsandboxed,
    }
    entries = [*sandbox.deny_read, *sandbox.deny_write, *sandbox.denied_domains]
    names = [*(name for name, is_set in switches.items() if is_set), *(r.text for r in entries)]
    of_sandbox = (Protection(f"sandbox:{name}", f"the sandbox setting {name}") for name in names)
    is_banned = settings.mode_limits.auto_forbidden_by
    no_auto = [Protection("noAuto", "the ban on the mode auto")] if is_banned else []
    return list(
        dict.fromkeys([*(_rule_protection(*each) for each in rules), *of_sandbox, *no_auto])
    )


def removed_rules(before: Iterable[Protection], settings: Settings) -> list[Protection]:
    """Returns those of the rules that no longer hold. An ask rule may have become a deny rule."""
    stricter = (_rule_protection("ask", rule) for rule in settings.deny)
    return without(before, [*rule_protections(settings), *stricter])


def without(protections: Iterable[Protection], others: Iterable[Protection]) -> list[Protection]:
    """Returns the protections that are not among the others, in order and each once."""
    excluded = set(others)
    return [each for each in dict.fromkeys(protections) if each not in excluded]


def _rule_protection(kind: str, rule: Rule) -> Protection:
    return Protection(f"{kind}:{rule.text}", f"the {kind} rule {rule.named}")


def _restrictions(trusted: Settings, untrusted: Settings) -> Iterator[Protection]:
    """Yields the project's settings that narrow, or take the place of, the user's own."""
    if is_stricter(trusted.mode, untrusted.mode):
        yield Protection(f"mode:{trusted.mode}", f"the mode {trusted.mode}")
    policies = trusted.changes.policy, untrusted.changes.policy
    if CHANGE_POLICIES.index(policies[0]) > CHANGE_POLICIES.index(policies[1]):
        yield Protection(
            f"changes:{policies[0]}", f"the policy {policies[0]} for commands' changes"
        )
    # Without these, the chat would go to another server than the one that the project chose.
    if trusted.model != untrusted.model:
        yield Protection(f"model:{trusted.model}", f"the model {trusted.model}")
    for name, provider in trusted.providers.items():
        own = untrusted.providers.get(name)
        is_rerouted = (
            _route(own) != _route(provider) if own else name in BUILT_IN and provider.base_url
        )
        if is_rerouted:
            yield Protection(f"provider:{name}", f"the project's address for {name}")
    yield from _lower_limits(trusted.limits, untrusted.limits)
    for name in (each.name for each in untrusted.mcp_servers if each not in trusted.mcp_servers):
        yield Protection(f"mcpServer:{name}", f"the project's entry for the MCP server {name}")
    for name in (each.name for each in untrusted.agents if each not in trusted.agents):
        yield Protection(f"agent:{name}", f"the project's version of the agent {name}")


def _route(provider: Provider) -> Json:
    """Returns all of an entry that bears on where the chat goes."""
    return provider.model_dump(exclude={"prices"})


def _lower_limits(trusted: Limits, untrusted: Limits) -> Iterator[Protection]:
    if trusted.steps < untrusted.steps:
        yield Protection(f"steps:{trusted.steps}", f"the limit of {trusted.steps} steps")
    if trusted.cost_usd and trusted.cost_usd < (untrusted.cost_usd or math.inf):
        yield Protection(f"cost:{trusted.cost_usd}", f"the limit of {dollars(trusted.cost_usd)}")
