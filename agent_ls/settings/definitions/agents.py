"""Reads sub-agents from `agents/NAME.md`: YAML front matter, then instructions."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, Field, ValidationError, field_validator

from agent_ls.agent.subagent import ANY_AGENT, EXPLORER, AgentDefinition
from agent_ls.dialects.claude_code.tools import our_tool_name
from agent_ls.rules.rule import parse_rule
from agent_ls.settings.definitions import front_matter
from agent_ls.settings.definitions.definition import (
    Definition,
    Definitions,
    powers_of,
    tool_entries,
    with_variables,
)
from agent_ls.settings.definitions.locations import Location
from agent_ls.settings.schema.base import Section
from agent_ls.settings.schema.file import ModelName
from agent_ls.settings.watch import Watch
from agent_ls.tools import json_schema
from agent_ls.tools.builtin.registry import BUILTIN_NAMES, RESERVED_NAMES
from agent_ls.util.json_values import items, section
from agent_ls.util.jsonc import Json
from agent_ls.util.text import explain

_UNREAD = ("model", "effort", "mcpServers", "memory", "background", "initialPrompt", "temperature")
_RESTRICTING = ("maxTurns", "max_turns", "timeout_mins", "isolation")
# What every provider takes as a tool's name.
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")


class _FrontMatter(Section):
    # A misspelled "tools" would otherwise give the agent all of its parent's.
    model_config = ConfigDict(extra="forbid")

    name: str | None = None
    description: str = Field(min_length=1)
    tools: list[str] | None = None
    model: ModelName | None = None
    input_schema: Json | None = None
    output_schema: Json | None = None
    skip_summarization: bool = False
    hooks: Json | None = None

    @field_validator("model", mode="before")
    @classmethod
    def _skip_an_alias(cls, model: Any) -> Any:
        return None if model in ("inherit", "opus", "sonnet", "haiku", "pro", "flash") else model

    @field_validator("tools", mode="before")
    @classmethod
    def _split(cls, tools: Any) -> Any:
        return re.findall(r"[^,\s]+", tools) if isinstance(tools, str) else tools

    @field_validator("input_schema", "output_schema")
    @classmethod
    def _is_a_schema(cls, schema: Json | None) -> Json | None:
        if schema is not None:
            try:
                json_schema.check(schema)
            except json_schema.BadSchema as error:
                raise ValueError(f"is not a JSON Schema ({error})") from None
        return schema

    @field_validator("input_schema")
    @classmethod
    def _describes_an_object(cls, schema: Json | None) -> Json | None:
        if schema is not None and schema.setdefault("type", "object") != "object":
            raise ValueError("must have the type object")
        return schema


def read_agents(location: Location, found: Definitions, watch: Watch) -> None:
    """Adds the location's sub-agents in Markdown to `found`. A bad file becomes a warning."""
    for path in (p for start in location.agents for p in front_matter.files_under(start, watch)):
        try:
            if path.suffix.lower() == ".md":
                _add_agent(path, watch.read_text(path) or "", location, found)
        except (OSError, ValueError) as error:
            found.warnings.append(not_loaded(path, error))
        found.warnings += watch.encoding_warnings(path)


def not_loaded(path: Path, error: Exception) -> str:
    """Returns the warning for a sub-agent's file that cannot be used."""
    cause = explain(error) if isinstance(error, ValidationError) else None
    cause = cause or getattr(error, "strerror", None) or error
    return f"The agent in {path} is not loaded: {cause}."


def as_name(text: str) -> str:
    """Returns another agent's name for a sub-agent with only the characters that we allow."""
    return re.sub(r"[^\w-]+", "-", text, flags=re.ASCII)


def _add_agent(path: Path, text: str, location: Location, found: Definitions) -> None:
    head, instructions = front_matter.split(text)
    if head is None and (location.is_ours or text.lstrip().startswith("---")):
        raise ValueError("it must start with YAML front matter between two --- lines")
    if head is None:  # Such as a README.
        return
    if location.is_ours:
        fields = front_matter.parse(head)
        agent = definition_of(path.stem, fields, instructions)
    else:
        fields = front_matter.parse_leniently(head)
        agent = _imported(path, fields, with_variables(instructions, location.variables))
        found.note_unread(path, fields, _UNREAD, _RESTRICTING)
    # Version 0.1.0 refused these files.
    if ("hooks" in fields) if location.is_ours else ("PreToolUse" in section(fields, "hooks")):
        location = replace(location, is_later=True)
    if location.plugin:
        agent = replace(agent, name=f"{as_name(location.plugin)}:{agent.name}")
    powers = powers_of(agent.name, path, location, _for_a_subagent(fields.get("hooks")))
    found.agents.append(Definition(replace(agent, path=path), path, location, powers, head))


def _for_a_subagent(hooks: Any) -> Any:
    """Returns the hooks with `Stop` as `SubagentStop`, which is the stop that a sub-agent has."""
    if not isinstance(hooks, dict) or not isinstance(stop := hooks.get("Stop"), list):
        return hooks
    others = {event: groups for event, groups in hooks.items() if event != "Stop"}
    named = others.get("SubagentStop")
    return others | {"SubagentStop": [*stop, *items(named)]}


def _imported(path: Path, fields: Json, instructions: str) -> AgentDefinition:
    """Returns the definition in another agent's file.

    Its model is ignored, since it is a name that only that agent knows.
    """
    if fields.get("kind") == "remote":
        raise ValueError("agent-ls runs no remote agents")
    if not fields.get("description"):
        raise ValueError("it needs a description, which tells the model when to call it")
    written = str(fields.get("name") or path.stem)
    agent = definition_of(as_name(written), {"description": fields["description"]}, instructions)
    # Authors spell these as a skill's keys, or with a capital, and mean the same limit.
    limits = {re.sub(r"[-_]", "", key).lower(): v for key, v in fields.items() if v is not None}
    given = limits.get("tools", limits.get("allowedtools"))
    listed = None if given is None else list(tool_entries(given))
    tools = None if listed is None else _our_names(listed)
    if fields.get("permissionMode") == "plan":
        tools = tuple(
            t for t in EXPLORER.tools or () if tools is None or t in tools or "*" in tools
        )
    denied = _our_names(list(tool_entries(limits.get("disallowedtools"))))
    is_rename_denied = "replace" in denied or "navigate_code" in denied
    narrowed = (parse_rule(word, any_tool=True) for word in listed or () if "(" in word)
    return replace(
        agent,
        aliases=(written,) if written != agent.name else (),
        tools=tools,
        denied_tools=(*denied, "rename_symbol") if is_rename_denied else denied,
        only=tuple(rule for rule in narrowed if rule.subject and rule.tool not in (listed or ())),
        skills=tuple(tool_entries(fields.get("skills"))),
    )


def _our_names(words: list[str]) -> tuple[str, ...]:
    """Returns our names for these tools, without the tools that only the other agent has."""
    # Claude Code's one tool for language servers is two of ours.
    words = [*words, "navigate_code"] if "LSP" in words else words
    names = (our_tool_name(word.partition("(")[0]) for word in words)
    names = (ANY_AGENT if name in ("Agent", "Task") else name for name in names)
    return tuple(
        n for n in names if n in (*BUILTIN_NAMES, ANY_AGENT) or n.startswith(("mcp_", "*"))
    )


def definition_of(name: str, raw: Any, instructions: str) -> AgentDefinition:
    """Returns the sub-agent that fields in our own format define. Raises ValueError."""
    if not _NAME.fullmatch(name):
        raise ValueError(
            "its file name may hold only letters, digits, _ and -, with no digit first"
        )
    if name in RESERVED_NAMES or name.startswith("mcp_"):
        raise ValueError("its name clashes with a tool's, so rename the file")
    fields = _FrontMatter.model_validate(raw)
    return AgentDefinition(
        name=name,
        description=fields.description,
        instructions=instructions,
        tools=None if fields.tools is None else tuple(fields.tools),
        model=fields.model,
        input_schema=fields.input_schema,
        output_schema=fields.output_schema,
        skips_summarization=fields.skip_summarization,
    )
