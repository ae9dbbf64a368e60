"""Reads sub-agents from `agents/NAME.md`: YAML front matter, then instructions."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, Field, ValidationError, field_validator

from agent_ls.agent.subagent import AgentDefinition
from agent_ls.messages import Json
from agent_ls.settings.schema import ModelName, Section
from agent_ls.settings.watch import Watch
from agent_ls.text import explain, one_line
from agent_ls.tools.builtin import BUILTIN_TOOLS

_FILE = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$(.*)", re.DOTALL | re.MULTILINE)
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
    agents: list[AgentDefinition] = field(default_factory=list)
    # Each file's front matter: what trust covers. The instructions are only text.
    powers: dict[Path, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def read_agents(folder: Path, watch: Watch) -> AgentFolder:
    found = AgentFolder()
    for path in watch.list_folder(folder):
        if path.suffix.lower() != ".md":
            continue
        try:
            parts = _FILE.fullmatch((watch.read_text(path) or "").replace("\r\n", "\n"))
            if not parts:
                raise ValueError("it must start with YAML front matter between two --- lines")
            found.agents.append(_definition(path.stem, parts[1], parts[2]))
            found.powers[path] = parts[1]
        except (OSError, ValueError) as error:
            cause = explain(error) if isinstance(error, ValidationError) else error
            found.warnings.append(f"The agent in {path} is not loaded: {cause}.")
    return found


def _definition(name: str, front_matter: str, instructions: str) -> AgentDefinition:
    if not _NAME.fullmatch(name):
        raise ValueError(
            "its file name may hold only letters, digits, _ and -, with no digit first"
        )
    if name in (tool.name for tool in BUILTIN_TOOLS) or name.startswith("mcp_"):
        raise ValueError("its name clashes with a tool's, so rename the file")
    fields = _FrontMatter.model_validate(_yaml(front_matter))
    return AgentDefinition(
        name=name,
        description=fields.description,
        instructions=instructions.strip(),
        tools=None if fields.tools is None else tuple(fields.tools),
        model=fields.model,
        input_schema=fields.input_schema,
        output_schema=fields.output_schema,
        skips_summarization=fields.skip_summarization,
    )


def _yaml(text: str) -> Any:
    import yaml

    try:
        # A few nested aliases can stand for gigabytes, and this is read before trust is given.
        if any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(text)):
            raise ValueError("its front matter may not use YAML aliases")
        # Through JSON, so that a date or a number as a key becomes the text that was meant.
        return json.loads(json.dumps(yaml.safe_load(text), default=str))
    except (yaml.YAMLError, RecursionError, TypeError) as error:
        raise ValueError(f"its front matter is not YAML ({one_line(str(error), 200)})") from None
