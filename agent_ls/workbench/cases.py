"""The format of `hook-tests.json`: events to try hooks with, and the expected results."""

from typing import Literal, Self

from pydantic import ConfigDict, Field, model_validator

from agent_ls.dialects.registry import ALL_EVENTS
from agent_ls.settings.schema.base import Section
from agent_ls.util.jsonc import Json
from agent_ls.util.text import did_you_mean

SUFFIX = "hook-tests.json"

ExpectedVerdict = Literal["allow", "ask", "deny", "failed"]


class _Strict(Section):
    # A misspelled "expect" would make a case that cannot fail.
    model_config = ConfigDict(extra="forbid")


class Expect(_Strict):
    """What must come of a case. Each field that is set is checked."""

    verdict: ExpectedVerdict | None = Field(default=None, description="What the hooks must decide.")
    reason: str | None = Field(
        default=None, description="Text that a denial or a question must hold."
    )
    input: Json | None = Field(
        default=None, description="What these arguments must be after the rewrites."
    )
    absent: list[str] = Field(
        default_factory=list, description="Texts that must not reach the model."
    )


class CaseMessage(_Strict):
    """One message of the request that a case gives to a model hook."""

    role: Literal["user", "model", "tool", "system"] = "user"
    content: str


class Case(_Strict):
    """One event to try hooks with. Which fields apply depends on the event."""

    name: str | None = Field(default=None, description="What to call the case.")
    event: str = Field(description="The event, in any dialect's spelling.")
    hook: str | None = Field(default=None, description="The id or name of the only hook to run.")
    tool: str | None = Field(default=None, description="Claude Code's name for the tool, or ours.")
    input: Json = Field(default_factory=dict, description="The tool's arguments.")
    result: str | None = Field(default=None, description="A tool's output.")
    prompt: str | None = Field(default=None, description="The user's text, or a task's.")
    messages: list[CaseMessage] | None = Field(default=None, description="A longer request.")
    answer: str | None = Field(default=None, description="The model's text.")
    source: str | None = Field(default=None, description="What the matcher is tested against.")
    expect: Expect = Field(default_factory=Expect, description="What must come of the case.")

    @model_validator(mode="after")
    def _check_event_and_expect(self) -> Self:
        if self.event not in ALL_EVENTS:
            # Pydantic cannot pass on a message that has a lone surrogate.
            event = self.event.encode(errors="replace").decode()
            raise ValueError(f'there is no event "{event}".{did_you_mean(event, ALL_EVENTS)}')
        # A case that names its hook may expect nothing: it is a sample, run to see the output.
        if not (self.hook or self.expect.model_dump(exclude_defaults=True)):
            raise ValueError('it has nothing in "expect", and so tests nothing')
        return self


class CaseFile(_Strict):
    version: Literal[1] = 1
    cases: list[Case] = Field(min_length=1)
