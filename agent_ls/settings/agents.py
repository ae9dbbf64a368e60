"""Reads sub-agents from `agents/NAME.md`: YAML front matter, then instructions."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, Field, ValidationError, field_validator

from agent_ls.agent.subagent import ANY_AGENT, EXPLORER, AgentDefinition
from agent_ls.dialects.claude_code.tools import our_tool_name
from agent_ls.rules.rule import parse_rule
from agent_ls.settings import front_matter
from agent_ls.settings.schema import ModelName, Section
from agent_ls.settings.watch import Watch
from agent_ls.tools.builtin.registry import BUILTIN_NAMES
from agent_ls.util.jsonc import Json
from agent_ls.util.text import explain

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
        from jsonschema import Draft202012Validator, SchemaError, validators

        if schema is not None:
            try:
                validators.validator_for(schema, Draft202012Validator).check_schema(schema)
            except SchemaError as error:
                raise ValueError(f"is not a JSON Schema ({error.message})") from None
        return schema

    @field_validator("input_schema")
    @classmethod
    def _describes_an_object(cls, schema: Json | None) -> Json | None:
        if schema is not None and schema.setdefault("type", "object") != "object":
            raise ValueError("must have the type object")
        return schema


@dataclass
class AgentFolder:
    """The sub-agents of one scope, the user's or the project's."""

    agents: list[AgentDefinition] = field(default_factory=list)
    # Each file's front matter: what trust covers. The instructions are only text.
    powers: dict[Path, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def read_agents(folders: Iterable[Path], ours: Path, watch: Watch) -> AgentFolder:
    """Reads the sub-agents under these folders. A bad file becomes a warning.

    Files under `ours` are in our own format, and the others in another agent's.
    """
    loaded = AgentFolder()
    for folder in folders:
        for path in front_matter.files_under(folder / "agents", watch):
            try:
                if path.suffix.lower() == ".md":
                    _add_agent(path, watch.read_text(path) or "", loaded, is_ours=folder == ours)
            except (OSError, ValueError) as error:
                loaded.warnings.append(f"The agent in {path} is not loaded: {_cause(error)}.")
            loaded.warnings += watch.encoding_warnings(path)
    return loaded


def _cause(error: OSError | ValueError) -> str:
    if isinstance(error, ValidationError):
        return explain(error)
    return getattr(error, "strerror", None) or str(error)


def _add_agent(path: Path, text: str, loaded: AgentFolder, *, is_ours: bool) -> None:
    head, instructions = front_matter.split(text)
    if head is None and is_ours:
        raise ValueError("it must start with YAML front matter between two --- lines")
    if head is None:  # Such as a README.
        return
    if is_ours:
        loaded.agents.append(_definition(path.stem, front_matter.parse(head), instructions))
    else:
        loaded.agents.append(
            _imported(path, front_matter.parse_leniently(head), instructions, loaded)
        )
    loaded.powers[path] = head


def _imported(path: Path, fields: Json, instructions: str, loaded: AgentFolder) -> AgentDefinition:
    """Returns the definition in another agent's file.

    Its model is ignored, since it is a name that only that agent knows.
    """
    if fields.get("kind") == "remote":
        raise ValueError("agent-ls runs no remote agents")
    loaded.warnings.extend(front_matter.hook_warnings(path, fields))
    name = re.sub(r"[^\w-]+", "-", str(fields.get("name") or path.stem), flags=re.ASCII)
    agent = _definition(name, {"description": fields.get("description")}, instructions)
    listed = None if fields.get("tools") is None else _tool_entries(fields["tools"])
    tools = None if listed is None else _our_names(listed)
    if fields.get("permissionMode") == "plan":
        tools = tuple(
            t for t in EXPLORER.tools or () if tools is None or t in tools or "*" in tools
        )
    narrowed = (parse_rule(word, any_tool=True) for word in listed or () if "(" in word)
    return replace(
        agent,
        tools=tools,
        denied_tools=_our_names(_tool_entries(fields.get("disallowedTools") or "")),
        only=tuple(rule for rule in narrowed if rule.subject and rule.tool not in (listed or ())),
    )


def _tool_entries(listed: Any) -> list[str]:
    """Splits a list of tools into its entries, keeping one such as `Bash(git *)` whole."""
    text = " ".join(map(str, listed)) if isinstance(listed, list) else str(listed)
    return re.findall(r"[^,\s(]+(?:\([^)]*\))?", text)


def _our_names(words: list[str]) -> tuple[str, ...]:
    """Returns our names for these tools, without the tools that only the other agent has."""
    names = (our_tool_name(word.partition("(")[0]) for word in words)
    names = (ANY_AGENT if name in ("Agent", "Task") else name for name in names)
    return tuple(
        n for n in names if n in (*BUILTIN_NAMES, ANY_AGENT) or n.startswith(("mcp_", "*"))
    )


def _definition(name: str, raw: Any, instructions: str) -> AgentDefinition:
    if not _NAME.fullmatch(name):
        raise ValueError(
            "its file name may hold only letters, digits, _ and -, with no digit first"
        )
    if name in BUILTIN_NAMES or name.startswith("mcp_"):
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
