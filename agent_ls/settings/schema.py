"""The shape of our settings file."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from agent_ls.models.catalog import check_name
from agent_ls.protocol.base import Mode

ModelName = Annotated[str, AfterValidator(check_name)]


class Section(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, strict=True, frozen=True, defer_build=True)

    @classmethod
    def key_names(cls) -> list[str]:
        return [to_camel(name) for name in cls.model_fields]


class Limits(Section):
    stop_continuations: int = Field(default=8, ge=0)
    length_continuations: int = Field(default=3, ge=0)
    steps: int = Field(default=500, ge=1)
    model_idle_seconds: float = Field(default=180, gt=0, le=86_400)


class Permissions(Section):
    allow: list[str] = []
    ask: list[str] = []
    deny: list[str] = []


class SettingsFile(Section):
    model: ModelName | None = None
    mode: Mode | None = None
    permissions: Permissions = Field(default_factory=Permissions)
    limits: Limits = Field(default_factory=Limits)
    pass_env: list[str] = []
    # Read entry by entry, so that a bad one costs only itself.
    hooks: dict[str, Any] = {}


class HookGroup(Section):
    matcher: str | None = None
    sequential: bool = False
    hooks: list[Any]


class HookEntry(Section):
    type: Literal["command"] = "command"
    command: str = Field(pattern=r"\S")
    name: str | None = None
    description: str | None = None
    timeout: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    on_failure: Literal["ask", "block", "allow", "continue"] = "ask"
    tool_text: bool = False
