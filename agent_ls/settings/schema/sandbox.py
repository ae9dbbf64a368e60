"""The shape of the `sandbox` setting."""

import re
from functools import partial
from typing import Annotated, Any

from pydantic import Field

from agent_ls.rules.sandbox_rules import command_rule, host_rule, path_rule
from agent_ls.settings.schema.base import Section, checked_by


def _is_a_folder(text: str) -> None:
    if re.search(r"[*?]", text.removesuffix("/**").removesuffix("/*")):
        raise ValueError("should be a file or a folder, with no wildcard")


_DeniedPath = Annotated[str, checked_by(partial(path_rule, "denyRead"))]
_Host = Annotated[str, checked_by(partial(host_rule, ""))]


class SandboxFiles(Section):
    allow_write: list[Annotated[str, checked_by(_is_a_folder)]] = Field(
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
    enabled: bool | None = Field(
        default=None, description="Runs commands in the sandbox in every mode."
    )
    auto_allow_bash_if_sandboxed: bool | None = Field(
        default=None,
        description="Commands in the sandbox run without a question, unless this is false.",
    )
    allow_unsandboxed_commands: bool | None = Field(
        default=None,
        description="The model may ask to run a command outside the sandbox, unless this is false.",
    )
    excluded_commands: list[Annotated[str, checked_by(command_rule)]] = Field(
        default=[], description="Commands that run outside the sandbox, such as `docker`."
    )
    filesystem: SandboxFiles = Field(
        default_factory=SandboxFiles, description="What commands in the sandbox may read and write."
    )
    network: SandboxNetwork = Field(
        default_factory=SandboxNetwork,
        description="The hosts and ports that commands in the sandbox may reach.",
    )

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
