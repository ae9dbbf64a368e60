"""The shape of our settings file."""

import contextlib
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel
from pydantic.json_schema import WithJsonSchema

from agent_ls.dialects.registry import IMPORTERS
from agent_ls.masking.detection.files import check_glob
from agent_ls.masking.detection.patterns import check_pattern
from agent_ls.models.catalog import check_name
from agent_ls.models.endpoint import Api
from agent_ls.models.prices import Price
from agent_ls.protocol.base import Effort, Mode
from agent_ls.rules.change_rules import ChangePolicy
from agent_ls.rules.sandbox_rules import command_rule, host_rule, path_rule
from agent_ls.util.text import invisible_character

_URL = r"^https?://"
_VARIABLE = r"^[A-Za-z_]\w*$"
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


def _is_an_address(text: str) -> str:
    if not re.match(_URL, text):
        raise ValueError("should start with http:// or https://")
    return text


def _is_a_variable(name: str) -> str:
    if not re.fullmatch(_VARIABLE, name):
        raise ValueError("should be a variable's name, such as COMPANY_KEY, and not the key itself")
    return name


def _is_a_header(name: str) -> str:
    if not re.fullmatch(r"[\w.-]+", name, re.ASCII):
        raise ValueError("should be a header's name, such as api-key, with no colon or space")
    return name


ModelName = Annotated[str, AfterValidator(check_name)]
SourceName = Annotated[str, AfterValidator(_is_a_source)]


class Section(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel,
        strict=True,
        frozen=True,
        defer_build=True,
    )

    @classmethod
    def key_names(cls) -> list[str]:
        return [field.alias or to_camel(name) for name, field in cls.model_fields.items()]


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
        description="The window that results and compaction are sized to. The model's own "
        "unless set.",
    )
    steps: int = Field(
        default=500, ge=1, description="Model calls in one turn, sub-agents included."
    )
    cost_usd: float | None = Field(
        default=None,
        gt=0,
        allow_inf_nan=False,
        description="The most that one turn may cost, in US dollars. The call that passes it is "
        "the last.",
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
        description="`ask`: an objection is a question, or a warning where nobody can answer. "
        "`enforce`: the files are put back unless you keep them. `track`: only undo and review. "
        "`off`: nothing.",
    )
    allow: list[str] = Field(
        default=[],
        description="Rules for commands whose changes raise no question, such as "
        "`Bash(make proto)`.",
    )


def _checked_by(check: Callable[[str], object]) -> AfterValidator:
    def validate(text: str) -> str:
        if not (text := text.strip(" ")) or "\0" in text:
            raise ValueError("should not be empty")
        if character := invisible_character(text):
            raise ValueError(f"has an invisible {character}. Retype it")
        if text.startswith(("$", "%")):
            raise ValueError("cannot use a variable. Write ~/ for your home folder")
        check(text)
        return text

    return AfterValidator(validate)


def _is_a_folder(text: str) -> None:
    if re.search(r"[*?]", text.removesuffix("/**").removesuffix("/*")):
        raise ValueError("should be a file or a folder, with no wildcard")


_DeniedPath = Annotated[str, _checked_by(partial(path_rule, "denyRead"))]
_Host = Annotated[str, _checked_by(partial(host_rule, ""))]


class SandboxFiles(Section):
    allow_write: list[Annotated[str, _checked_by(_is_a_folder)]] = Field(
        default=[], description="More folders that commands may write to, such as `~/.m2`."
    )
    deny_write: list[_DeniedPath] = Field(
        default=[], description="Paths that are read-only for commands."
    )
    deny_read: list[_DeniedPath] = Field(
        default=[], description="Paths that are hidden from commands, besides what rules deny."
    )


class SandboxNetwork(Section):
    allowed_domains: list[_Host] = Field(
        default=[], description="Hosts that need no question, such as `*.example.com`."
    )
    denied_domains: list[_Host] = Field(default=[], description="Hosts that are refused.")
    allowed_ports: list[Annotated[int, Field(ge=1, le=65_535)]] = Field(
        default=[], description="This machine's own loopback ports that commands may reach."
    )


class SandboxSection(Section):
    enabled: bool | None = Field(default=None, description="Confines commands in every mode.")
    auto_allow_bash_if_sandboxed: bool | None = Field(
        default=None, description="Confined commands run without a question, unless this is false."
    )
    allow_unsandboxed_commands: bool | None = Field(
        default=None,
        description="The model may ask to run a command outside, unless this is false.",
    )
    excluded_commands: list[Annotated[str, _checked_by(command_rule)]] = Field(
        default=[], description="Commands that run outside the sandbox, such as `docker`."
    )
    filesystem: SandboxFiles = Field(default_factory=SandboxFiles)
    network: SandboxNetwork = Field(default_factory=SandboxNetwork)

    @property
    def does_something(self) -> bool:
        return self.as_written() not in ({}, {"enabled": False})

    def as_written(self) -> dict[str, Any]:
        return self.model_dump(by_alias=True, exclude_defaults=True)

    def powers(self) -> dict[str, Any]:
        """Returns the part that can loosen the sandbox or spare a question, and so needs trust."""
        restricting = {
            "auto_allow_bash_if_sandboxed": True,
            "allow_unsandboxed_commands": True,
            "filesystem": {"deny_write", "deny_read"},
            "network": {"denied_domains"},
        }
        rest = self.model_dump(by_alias=True, exclude_defaults=True, exclude=restricting)
        return {key: value for key, value in rest.items() if value != {}}


def _is_a_pattern(text: str) -> str:
    check_pattern(text)
    return text


class SecretsSection(Section):
    mask: bool | None = Field(
        default=None,
        description="Replaces secret values with placeholders in all that goes to a model. It is "
        "on if any file turns it on.",
    )
    files: list[Annotated[str, _checked_by(check_glob)]] = Field(
        default=[], description="Globs of files whose values are secret, besides `.env*`."
    )
    patterns: dict[str, Annotated[str, AfterValidator(_is_a_pattern)]] = Field(
        default={}, description="More values to mask: names, each with a regular expression."
    )
    ignore: list[str] = Field(
        default=[], description="Values that are no secrets. Ignored in a project's files."
    )


_Address = Annotated[str, AfterValidator(_is_an_address)]
_Variable = Annotated[
    str, AfterValidator(_is_a_variable), WithJsonSchema({"type": "string", "pattern": _VARIABLE})
]
_Dollars = Annotated[float, Field(ge=0, le=1_000_000)]


class ModelPrice(Section):
    input: _Dollars
    output: _Dollars
    cached_input: _Dollars | None = Field(default=None, description="As `input` unless set.")

    def as_price(self) -> Price:
        cached = self.input if self.cached_input is None else self.cached_input
        return Price(self.input, self.output, cached)


class Provider(Section):
    base_url: Annotated[_Address | None, WithJsonSchema({"type": "string", "pattern": _URL})] = (
        Field(
            default=None,
            description="The address that the API's route, such as `/chat/completions`, is added "
            "to. An entry without one adds to a built-in provider, or to an earlier file's entry.",
        )
    )
    key_variable: _Variable | None = Field(
        default=None, description="The name of the variable that holds the key."
    )
    api: Api | None = Field(
        default=None, description="What the server speaks. `openai-chat` unless set or built in."
    )
    headers: dict[Annotated[str, AfterValidator(_is_a_header)], str] = Field(
        default={}, description="More headers. `${NAME}` stands for that variable's value."
    )
    prices: dict[str, ModelPrice] = Field(
        default={}, description="US dollars for a million tokens, by the model's name."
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
    text = _is_an_address(text.strip())
    with contextlib.suppress(ValueError):
        parts = urlsplit(text)
        if parts.hostname and parts.port != 0 and not re.search(r"\s|\$\{", text):
            return text
    raise ValueError("should be an address such as http://localhost:4318, with no variable")


class TelemetrySection(Section):
    otlp_endpoint: Annotated[
        Annotated[str, AfterValidator(_is_a_collector)] | None,
        WithJsonSchema({"type": "string", "pattern": _URL}),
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
        default=None, description="How hard the model thinks. The provider decides unless set."
    )
    providers: dict[Annotated[str, AfterValidator(_is_a_provider)], Provider] = Field(
        default={}, description="More providers, or changes to the built-in ones, by name."
    )
    mode: Mode | None = Field(
        default=None,
        description="What runs without asking. `plan`: read only. `ask`: reads. `edit`: edits "
        "too. `sandbox`: commands too, confined. `auto`: all.",
    )
    permissions: Permissions = Field(
        default_factory=Permissions, description="Rules, in Claude Code's syntax."
    )
    command_changes: CommandChanges = Field(
        default_factory=CommandChanges,
        description="How rules and guards hold for the files that commands change.",
    )
    sandbox: SandboxSection = Field(
        default_factory=SandboxSection, description="The bounds of confined commands."
    )
    secrets: SecretsSection = Field(
        default_factory=SecretsSection, description="What is kept from the model."
    )
    telemetry: TelemetrySection = Field(
        default_factory=TelemetrySection,
        description="Where traces go. Not in force in a project's files.",
    )
    limits: Limits = Field(default_factory=Limits)
    keep_sessions_days: int | None = Field(
        default=None,
        ge=1,
        description="Deletes chats that were last used longer ago. Ignored in a project's files.",
    )
    pass_env: list[str] = Field(
        default=[], description="Provider keys that hooks, commands and MCP servers may see."
    )
    hook_sources: list[SourceName] | None = Field(
        default=None,
        description="Whose hook files to load: `claude-code`, `gemini-cli`, `codex`, `code-rs`."
        " All unless set.",
    )
    disabled_hooks: list[str] = Field(
        default=[], description="The ids or names of hooks to turn off."
    )
    plugins: list[str] = Field(
        default=[],
        description="Folders of Claude Code plugins or Gemini CLI extensions to load.",
    )
    allowed_modes: list[Mode] | None = Field(
        default=None, description="The only modes that may be used. For the administrator's file."
    )
    allowed_models: list[Annotated[str, _checked_by(_is_a_model_pattern)]] | None = Field(
        default=None,
        description="The only models that may be used, such as `anthropic/claude-*`. For the "
        "administrator's file.",
    )
    allowed_mcp_servers: list[_ServerEntry] | None = Field(
        default=None,
        description="The only MCP servers that may run: names from this file's `mcpServers`, or "
        "objects with a `serverUrl` or a `serverCommand`. For the administrator's file.",
    )
    # These two are read entry by entry, so that a bad one costs only itself.
    hooks: dict[str, Any] = Field(
        default={},
        description="For each event, a list of groups. The event's spelling decides the dialect.",
    )
    mcp_servers: dict[str, Any] = Field(default={}, description="MCP servers, by name.")


class HookEntry(Section):
    type: Literal["command", "http", "prompt"] = Field(
        default="command",
        description="Runs a `command`, POSTs to a `url`, or asks the model a `prompt`.",
    )
    name: str | None = Field(
        default=None,
        description="Shown in the chat. Else the base name of the command's first word.",
    )
    description: str | None = Field(default=None, description="A note for people.")
    condition: str | None = Field(
        default=None,
        alias="if",
        description="A rule such as `Bash(git *)`. The hook runs only for calls that it touches.",
    )
    timeout: float | None = Field(
        default=None,
        gt=0,
        allow_inf_nan=False,
        description="In seconds. It ends the hook's whole process tree.",
    )
    on_failure: Literal["ask", "block", "allow", "continue"] = Field(
        default="ask",
        description="What happens when a guard crashes or times out. `continue` is the same as "
        "`allow`.",
    )
    is_async: bool = Field(
        default=False, alias="async", description="Runs in the background, and cannot block."
    )
    status_message: str | None = Field(default=None, description="Shown while it runs.")
    tool_text: bool = Field(
        default=False,
        description="On `BeforeModel`: also show it tool results and instruction files.",
    )
    editor: bool = Field(
        default=False,
        description="Adds `editor` to the payload: the active file, selection, unsaved files "
        "and diagnostics.",
    )

    command: str | None = Field(
        default=None,
        pattern=r"\S",
        description="Runs in a shell, in the project's root, with the payload on stdin.",
    )
    args: list[str] | None = Field(
        default=None, description="With these, `command` is a program that starts with no shell."
    )
    cwd: str | None = Field(default=None, description="Relative to the project.")
    env: dict[str, str] = Field(default={}, description="More variables for the command.")

    url: str | None = Field(
        default=None,
        pattern=_URL,
        description="Gets the payload by POST. A 2xx body is the output.",
    )
    headers: dict[str, str] = Field(
        default={}, description="They may use the variables in `allowedEnvVars`."
    )
    allowed_env_vars: list[str] = Field(
        default=[], description="The only variables that a header may use."
    )

    prompt: str | None = Field(
        default=None,
        description="The condition that the model judges. The payload replaces `$ARGUMENTS`.",
    )
    continue_on_block: bool = Field(
        default=False, description="A no from the model denies the call, and does not end the turn."
    )


class HookGroup(Section):
    matcher: str | None = Field(
        default=None,
        description="Which tools, or sources, its hooks are for: `Edit|Write`, or a regular "
        "expression.",
    )
    sequential: bool = Field(
        default=False,
        description="Runs this event's hooks one after another, each on what the one before left.",
    )
    hooks: list[Any] = Field(description="The hooks of this group.")
