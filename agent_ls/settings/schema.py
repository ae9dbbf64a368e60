"""The shape of our settings file."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from agent_ls.dialects.registry import IMPORTERS
from agent_ls.models.catalog import PROVIDERS, check_name
from agent_ls.protocol.base import Mode


def _is_a_source(name: str) -> str:
    known = [importer.id for importer in IMPORTERS]
    if name not in known:
        raise ValueError(f"should be one of {', '.join(known)}")
    return name


def _is_a_new_provider(name: str) -> str:
    if name in PROVIDERS or not re.fullmatch(r"[\w-]+", name):
        raise ValueError("should be one word, and not the name of a built-in provider")
    return name


ModelName = Annotated[str, AfterValidator(check_name)]
SourceName = Annotated[str, AfterValidator(_is_a_source)]


class Section(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, strict=True, frozen=True, defer_build=True)

    @classmethod
    def key_names(cls) -> list[str]:
        return [field.alias or to_camel(name) for name, field in cls.model_fields.items()]


class Limits(Section):
    stop_continuations: int = Field(default=8, ge=0)
    length_continuations: int = Field(default=3, ge=0)
    context_tokens: int | None = Field(default=None, ge=1)
    steps: int = Field(default=500, ge=1)
    model_idle_seconds: float = Field(default=180, gt=0, le=86_400)


class Permissions(Section):
    allow: list[str] = []
    ask: list[str] = []
    deny: list[str] = []


class Provider(Section):
    base_url: str = Field(pattern=r"^https?://")
    key_variable: str | None = Field(default=None, pattern=r"^[A-Za-z_]\w*$")


class McpEntry(Section):
    type: Literal["stdio", "http", "streamable-http", "sse"] | None = None
    command: str | None = Field(default=None, pattern=r"\S")
    args: list[str] = []
    env: dict[str, str | int | bool] = {}
    cwd: str | None = None
    url: str | None = None
    headers: dict[str, str] = {}
    timeout: float | None = Field(default=None, gt=0, le=86_400)
    include_tools: list[str] | None = None
    exclude_tools: list[str] = []
    disabled: bool = False


class SettingsFile(Section):
    model: ModelName | None = None
    providers: dict[Annotated[str, AfterValidator(_is_a_new_provider)], Provider] = {}
    mode: Mode | None = None
    permissions: Permissions = Field(default_factory=Permissions)
    limits: Limits = Field(default_factory=Limits)
    keep_sessions_days: int | None = Field(default=None, ge=1)
    pass_env: list[str] = []
    hook_sources: list[SourceName] | None = None
    disabled_hooks: list[str] = []
    plugins: list[str] = []
    # Read entry by entry, so that a bad one costs only itself.
    hooks: dict[str, Any] = {}
    mcp_servers: dict[str, Any] = {}


class HookGroup(Section):
    matcher: str | None = None
    sequential: bool = False
    hooks: list[Any]


class HookEntry(Section):
    type: Literal["command", "http", "prompt"] = "command"
    name: str | None = None
    description: str | None = None
    condition: str | None = Field(default=None, alias="if")
    timeout: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    on_failure: Literal["ask", "block", "allow", "continue"] = "ask"
    is_async: bool = Field(default=False, alias="async")
    status_message: str | None = None
    tool_text: bool = False

    command: str | None = Field(default=None, pattern=r"\S")
    args: list[str] | None = None
    cwd: str | None = None
    env: dict[str, str] = {}

    url: str | None = Field(default=None, pattern=r"^https?://")
    headers: dict[str, str] = {}
    allowed_env_vars: list[str] = []

    prompt: str | None = None
    continue_on_block: bool = False
