"""The shape of a hook's entry, and of its group."""

from typing import Any, Literal

from pydantic import Field

from agent_ls.settings.schema.base import URL_PATTERN, Section


class HookEntry(Section):
    type: Literal["command", "http", "prompt"] = Field(
        default="command",
        description="Runs a `command`, POSTs to a `url`, or asks the model a `prompt`.",
    )
    name: str | None = Field(
        default=None,
        description="The name that the chat shows. The default comes from the hook's script or "
        "command.",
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
    status_message: str | None = Field(
        default=None, description="A message that is shown while the hook runs."
    )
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
        default=None,
        description="The command's arguments. With these, `command` is a program that starts with "
        "no shell.",
    )
    cwd: str | None = Field(
        default=None,
        description="The folder that the command runs in, relative to the project's root.",
    )
    env: dict[str, str] = Field(default={}, description="More variables for the command.")

    url: str | None = Field(
        default=None,
        pattern=URL_PATTERN,
        description="Gets the payload by POST. A 2xx body is the output.",
    )
    headers: dict[str, str] = Field(
        default={},
        description="More headers for the request. They may use the variables in `allowedEnvVars`.",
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
