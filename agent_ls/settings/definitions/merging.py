"""Chooses the commands, skills and sub-agents that are in force, with their powers."""

import functools
import operator
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic

from agent_ls.agent.subagent import ANY_AGENT, AgentDefinition
from agent_ls.hooks.hook import Hook
from agent_ls.rules.rule import Rule
from agent_ls.settings.definitions.definition import Definition, Value
from agent_ls.settings.layer import Layer
from agent_ls.settings.paths import needs_trust
from agent_ls.tools.builtin.registry import BUILTIN_NAMES
from agent_ls.util.json_values import section
from agent_ls.util.jsonc import Json
from agent_ls.util.text import did_you_mean


@dataclass(frozen=True)
class Powers:
    """The hooks and rules that hold while one command, skill or sub-agent is in use."""

    hooks: Sequence[Hook] = ()
    allow: Sequence[Rule] = ()
    deny: Sequence[Rule] = ()
    # The ids of the hooks that run only until they first succeed.
    once: Collection[str] = ()


@dataclass
class Chosen(Generic[Value]):
    """Commands and skills, or sub-agents, by name."""

    by_name: dict[str, Value] = field(default_factory=dict)
    powers: dict[str, Powers] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def choose(
    definitions: Sequence[Definition[Value]], powers_of: Callable[[Layer], Powers | None]
) -> Chosen[Value]:
    """Returns the last definition of each name. `powers_of` gives None where trust is lacking."""
    chosen: Chosen[Value] = Chosen()
    winners: dict[str, Definition[Value]] = {}
    for each in definitions:
        name, layer = each.value.name, each.powers
        earlier = winners.get(name)
        if earlier and (problem := _clash(earlier, each)):
            chosen.warnings.append(problem)
            if earlier.location.folder != each.location.folder:
                continue
        powers = powers_of(layer) if layer else Powers()
        if powers is None and each.is_guarded:
            chosen.warnings.append(
                f"{each.path} is not loaded, since its PreToolUse guard needs your trust."
            )
            continue
        winners[name], chosen.by_name[name] = each, each.value
        chosen.powers[name] = powers or Powers(deny=layer.deny if layer else ())
    return chosen


def _clash(earlier: Definition[Value], later: Definition[Value]) -> str | None:
    """Returns a warning if one of two definitions with one name cannot simply replace the other."""
    # Plugins ship a command beside the skill of that name, for agents that have no skills.
    is_fallback = later.location.plugin and later.path.name == "SKILL.md" != earlier.path.name
    if earlier.location.folder == later.location.folder and not is_fallback:
        return f"{earlier.path} is not loaded, since {later.path} has the same name."
    is_users = not needs_trust(earlier.location.scope)
    if is_users and earlier.restricts and needs_trust(later.location.scope):
        return f"{later.path} is not loaded, since it would replace your guards in {earlier.path}."
    return None


def run_once(layer: Layer) -> set[str]:
    """Returns the ids of the hooks whose entries in this front matter have `once: true`."""

    def entry_of(hook: Hook) -> Json:
        content: Any = layer.content
        return section(functools.reduce(operator.getitem, hook.key_path, content))

    valid = (hook for hook in layer.hooks if not hook.problem)
    return {hook.id for hook in valid if entry_of(hook).get("once") is True}


def unknown_tools(agents: Sequence[AgentDefinition]) -> Iterator[str]:
    """Yields a warning for each tool that a sub-agent lists and that does not exist."""
    known = [*BUILTIN_NAMES, ANY_AGENT, *(agent.tool_name for agent in agents)]
    for agent in agents:
        for name in agent.tools or ():
            if name not in known and not name.startswith(("mcp_", "*")):
                hint = did_you_mean(name, known)
                yield f'The agent {agent.name} lists "{name}", which is no tool.{hint}'
