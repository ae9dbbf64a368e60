"""The shape of a whole settings file, and of its smaller sections."""

import contextlib
import re
from collections.abc import Sequence
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field
from pydantic.json_schema import WithJsonSchema

from agent_ls.dialects.registry import IMPORTERS
from agent_ls.masking.detection.globs import check_glob
from agent_ls.masking.detection.patterns import check_pattern
from agent_ls.models.catalog import check_name
from agent_ls.protocol.base import Effort, Mode
from agent_ls.rules.change_rules import ChangePolicy
from agent_ls.settings.schema.base import URL_PATTERN, Section, check_address, checked_by
from agent_ls.settings.schema.providers import Provider
from agent_ls.settings.schema.sandbox import SandboxSection
from agent_ls.util.text import invisible_character

# Version 0.1.0 did not read these, so they must not stop a run that worked then.
_LATER_KEY = re.compile(
    r"(commandChanges|sandbox|secrets|telemetry|effort|limits\.costUsd"
    r"|providers\.[\w-]+\.(api|headers|prices))(\.|$)"
)
# These count only in the administrator's file.
ADMINISTRATORS_KEYS = ("allowedModes", "allowedModels", "allowedMcpServers")


def is_later_key(key_path: Sequence[str | int]) -> bool:
    """Returns whether the path is, or is inside, a key that version 0.1.0 did not read."""
    return bool(_LATER_KEY.match(".".join(map(str, key_path))))


def _is_a_source(name: str) -> str:
    known = [importer.id for importer in IMPORTERS]
    if name not in known:
        raise ValueError(f"should be one of {', '.join(known)}")
    return name


def _is_a_provider(name: str) -> str:
    if name == "script" or not re.fullmatch(r"[\w-]+", name):
        raise ValueError('should be one word, and not "script"')
    return name


ModelName = Annotated[str, AfterValidator(check_name)]
SourceName = Annotated[str, AfterValidator(_is_a_source)]


class Limits(Section):
    stop_continuations: int = Field(
        default=8, ge=0, description="How often stop hooks may continue one turn."
    )
    length_continuations: int = Field(
        default=3,
        ge=0,
        description="How often replies that were cut at the output limit are continued in one "
        "turn.",
    )
    context_tokens: int | None = Field(
        default=None,
        ge=1,
        description="The context window, in tokens, that tool results and compaction are sized "
        "to. The default is the model's own.",
    )
    steps: int = Field(
        default=500,
        ge=1,
        description="The most model calls in one turn, including those of sub-agents.",
    )
    cost_usd: float | None = Field(
        default=None,
        gt=0,
        allow_inf_nan=False,
        description="The most that one turn may cost, in US dollars. The turn ends after the "
        "model call that passes this limit.",
    )
    model_idle_seconds: float = Field(
        default=180,
        gt=0,
        le=86_400,
        description="How long the model may be silent before the call is tried again.",
    )


class Permissions(Section):
    allow: list[str] = Field(
        default=[], description="Rules for what runs without asking, such as `Bash(npm test:*)`."
    )
    ask: list[str] = Field(default=[], description="Rules for what asks first, in every mode.")
    deny: list[str] = Field(
        default=[], description="Rules for what is refused, such as `Read(.env)`."
    )


class CommandChanges(Section):
    policy: ChangePolicy | None = Field(
        default=None,
        description="What happens when a rule or a guard objects to a file that a command "
        "changed. `ask`, the default, asks you, or warns if nobody can answer. "
        "`enforce` puts the file back unless you keep it. `track` only records "
        "changes for undo and review. `off` records nothing.",
    )
    allow: list[str] = Field(
        default=[],
        description="Rules for commands whose changes raise no question, such as "
        "`Bash(make proto)`.",
    )


def _is_a_pattern(text: str) -> str:
    check_pattern(text)
    return text


class SecretsSection(Section):
    mask: bool | None = Field(
        default=None,
        description="Replaces secret values with placeholders in all that goes to a model. It is "
        "on if any file turns it on.",
    )
    files: list[Annotated[str, checked_by(check_glob)]] = Field(
        default=[], description="Globs of files whose values are secret, besides `.env*`."
    )
    patterns: dict[str, Annotated[str, AfterValidator(_is_a_pattern)]] = Field(
        default={}, description="More values to mask: names, each with a regular expression."
    )
    ignore: list[str] = Field(
        default=[],
        description="Values that are never masked. This is ignored in a project's files.",
    )


def _is_a_model_pattern(text: str) -> None:
    if not re.fullmatch(r"[\w-]+/.+", text):
        raise ValueError("should be PROVIDER/NAME, with * only in the name, as in anthropic/*")


def _is_a_server_entry(entry: Any) -> Any:
    match entry:
        case str(text) if text:
            return entry
        case {"serverName": str(text)} | {"serverUrl": str(text)} if text and len(entry) == 1:
            return entry
        case {"serverCommand": [_, *_] as words} if len(entry) == 1:
            if all(isinstance(word, str) for word in words):
                return entry
    raise ValueError(
        'should be a name, {"serverUrl": "https://HOST/*"} or {"serverCommand": ["PROGRAM", ...]}'
    )


_ServerEntry = Annotated[
    Any, AfterValidator(_is_a_server_entry), WithJsonSchema({"type": ["string", "object"]})
]


def _is_a_collector(text: str) -> str:
    if character := invisible_character(text):
        raise ValueError(f"has an invisible {character}. Retype it")
    text = check_address(text.strip())
    with contextlib.suppress(ValueError):
        parts = urlsplit(text)
        if parts.hostname and parts.port != 0 and not re.search(r"\s|\$\{", text):
            return text
    raise ValueError("should be an address such as http://localhost:4318, with no variable")


class TelemetrySection(Section):
    otlp_endpoint: Annotated[
        Annotated[str, AfterValidator(_is_a_collector)] | None,
        WithJsonSchema({"type": "string", "pattern": URL_PATTERN}),
    ] = Field(
        default=None,
        description="The OTLP/HTTP address of an OpenTelemetry collector, such as "
        "`http://localhost:4318`. Nothing is sent unless it is set.",
    )
    include_content: bool | None = Field(
        default=None, description="Also sends prompts, answers, arguments and output."
    )


class SettingsFile(Section):
    model: ModelName | None = Field(
        default=None,
        description="`PROVIDER/NAME`, such as `gemini/gemini-4-hydrogen` or `ollama/qwen3`.",
    )
    effort: Effort | None = Field(
        default=None,
        description="How hard the model thinks. If this is not set, the provider decides.",
    )
    providers: dict[Annotated[str, AfterValidator(_is_a_provider)], Provider] = Field(
        default={}, description="More providers, or changes to the built-in ones, by name."
    )
    mode: Mode | None = Field(
        default=None,
        description="What runs without asking. `plan` only reads, and refuses the rest. `ask` "
        "reads, and asks about the rest. `edit` also edits the project's files. "
        "`sandbox` also runs commands, in the sandbox. `auto` runs everything.",
    )
    permissions: Permissions = Field(
        default_factory=Permissions, description="Rules, in Claude Code's syntax."
    )
    command_changes: CommandChanges = Field(
        default_factory=CommandChanges,
        description="How rules and guards hold for the files that commands change.",
    )
    sandbox: SandboxSection = Field(
        default_factory=SandboxSection,
        description="What commands in the sandbox may read, write and reach.",
    )
    secrets: SecretsSection = Field(
        default_factory=SecretsSection,
        description="Which values are masked before they reach a model.",
    )
    telemetry: TelemetrySection = Field(
        default_factory=TelemetrySection,
        description="Where traces are sent. This is ignored in a project's files.",
    )
    limits: Limits = Field(
        default_factory=Limits, description="Limits on one turn, such as its steps and its cost."
    )
    keep_sessions_days: int | None = Field(
        default=None,
        ge=1,
        description="Deletes chats that have not been used for this many days. This is ignored in "
        "a project's files.",
    )
    pass_env: list[str] = Field(
        default=[],
        description="The names of the variables with provider keys that hooks, commands and MCP "
        "servers may see.",
    )
    hook_sources: list[SourceName] | None = Field(
        default=None,
        description="The other agents whose hooks and settings are loaded: `claude-code`, "
        "`gemini-cli`, `codex` and `code-rs`. The default is all of them.",
    )
    disabled_hooks: list[str] = Field(
        default=[], description="The ids or names of hooks to turn off."
    )
    plugins: list[str] = Field(
        default=[],
        description="Folders of Claude Code plugins or Gemini CLI extensions to load.",
    )
    allowed_modes: list[Mode] | None = Field(
        default=None,
        description="The only modes that may be used. This counts only in the administrator's "
        "file.",
    )
    allowed_models: list[Annotated[str, checked_by(_is_a_model_pattern)]] | None = Field(
        default=None,
        description="The only models that may be used, such as `anthropic/claude-*`. This counts "
        "only in the administrator's file.",
    )
    allowed_mcp_servers: list[_ServerEntry] | None = Field(
        default=None,
        description="The only MCP servers that may run: names from this file's `mcpServers`, or "
        "objects with a `serverUrl` or a `serverCommand`. This counts only in the "
        "administrator's file.",
    )
    # These two are read entry by entry, so that a bad one costs only itself.
    hooks: dict[str, Any] = Field(
        default={},
        description="For each event, a list of groups. The event's spelling decides the dialect.",
    )
    mcp_servers: dict[str, Any] = Field(default={}, description="MCP servers, by name.")
