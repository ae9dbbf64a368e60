"""The slash commands and skills that one agent has: from files, and from MCP servers."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from agent_ls.rules.access import UsesSkill
from agent_ls.rules.policy import Policy
from agent_ls.rules.restriction import about, restricting
from agent_ls.rules.rule import Rule
from agent_ls.tools.mcp.prompt import McpPrompt
from agent_ls.tools.template import Template


async def readable_templates(
    templates: Sequence[Template], policy: Policy, warn: Callable[[str], None]
) -> list[Template]:
    """Returns the commands and skills that no rule keeps from the model."""
    if not (templates and (policy.deny or policy.ask)):
        return list(templates)
    hidden = await asyncio.to_thread(lambda: [t for t in templates if policy.hides(t.path, "Read")])
    for template in hidden:
        warn(f"{template.path} was withheld. A rule keeps that file from the model.")
    return [template for template in templates if template not in hidden]


def prompt_commands(prompts: Iterable[McpPrompt], deny: Sequence[Rule]) -> list[Template]:
    """Returns MCP servers' prompts as commands, without those of a server that a rule denies."""
    return [
        Template(
            name=prompt.name,
            description=prompt.description,
            text="",
            path=Path(prompt.connection.server.source),
            argument_hint=prompt.argument_hint,
            fetch=prompt.get,
        )
        for prompt in prompts
        if not any(rule.matches_call(prompt.name) for rule in about(deny, "mcp"))
    ]


def preload(templates: Sequence[Template], names: Sequence[str], policy: Policy) -> list[str]:
    """Puts the skills that a sub-agent lists in use, and returns their texts.

    A plugin's sub-agent may leave the plugin's name out. An ask rule keeps a skill out too.
    """
    texts = []
    for skill in (each for each in templates if each.is_for_model):
        is_listed = skill.name in names or skill.name.rpartition(":")[2] in names
        use = UsesSkill(skill.name, skill.aliases)
        if is_listed and not restricting([*policy.deny, *policy.ask], use, policy.root):
            skill.on_use(False)
            texts.append(skill.full_text)
    return texts
