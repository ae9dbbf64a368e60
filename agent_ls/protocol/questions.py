"""What the user is asked, and the answer."""

from dataclasses import dataclass
from typing import Annotated, Literal
from uuid import uuid4

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from agent_ls.protocol.base import IsRepeat, WireModel


@dataclass(frozen=True)
class WiderOption:
    """What a yes allows beyond the one call that was asked about, and for how long."""

    covers: Literal["exact", "similar", "edits", "commands"]
    outlasts_chat: bool


# By the option's id.
WIDER_OPTIONS = {
    "allowSession": WiderOption("exact", outlasts_chat=False),
    "allowAlways": WiderOption("exact", outlasts_chat=True),
    "allowSimilar": WiderOption("similar", outlasts_chat=False),
    "allowSimilarAlways": WiderOption("similar", outlasts_chat=True),
    "allowEdits": WiderOption("edits", outlasts_chat=False),
    "useSandbox": WiderOption("commands", outlasts_chat=False),
}
# The ids that mean no. A hook's own choice says so by its `decision`.
REFUSING_OPTIONS = ("deny", "putBack", "putBackAll", "goOnWithout")


class Option(WireModel):
    """One possible answer."""

    id: str
    """`deny`, `allow` (this once), or a wider yes. `allowSession` and `allowAlways` add a rule for
    this exact call, for the chat or for good. `allowSimilar` and `allowSimilarAlways` add one for
    the start of the command. `allowEdits` changes the mode to `edit`, if it is still `ask`.
    `useSandbox` changes it to `sandbox`, and this command is then confined too. Other
    ids belong to one question, such as `goOnWithout`, which declines trust although guards are
    lost. In a `changes` question, `allow` keeps the changes, `allowSession` and `allowAlways` also
    keep this command's later ones, `putBack` reverts the files that were objected to, and
    `putBackAll` also those that the guards did not get to. There, `deny` ends the turn. In an
    `agent` question, `choice1` and so on are the model's options, `allow` answers with the note
    alone, and `deny` skips. There, `allow` without a note gives the model no answer.
    In a `hook` question, `choice1` and so on are the hook's own. The hook has then not offered
    `allow`, so do not highlight that."""
    label: str
    # Private, and only on a hook's own choice.
    decision: Annotated[
        SkipJsonSchema[Literal["allow", "deny"] | None], Field(alias="_decision")
    ] = None


class HookSays(WireModel):
    """One hook's decision, with its message and reason."""

    hook_id: str
    name: str
    display_name: str | None = None
    """What to show in place of `name`. It is absent in a chat that version 0.1.0 stored."""
    decision: Literal["none", "allow", "ask", "deny"]
    """Read an unknown value as `none`."""
    message: str
    reason: str

    @property
    def shown_name(self) -> str:
        return self.display_name or self.name


class ProposedChange(WireModel):
    """A whole file, for a side-by-side view."""

    uri: str
    old_text: str | None = None
    """Absent for a new file."""
    new_text: str


class Question(WireModel):
    """Something that only the user can decide."""

    question_id: str = Field(default_factory=lambda: str(uuid4()))
    """Also the JSON-RPC id of the `agent/approve` request."""
    kind: Literal["tool", "hook", "hookFailure", "trust", "plan", "model", "changes", "agent"]
    """Who asks: the mode or a rule, a hook, a guard that failed, settings that need a review,
    a finished plan, the choice of a model, objections to what a command has changed, or the agent
    itself, by `ask_user`. Read an unknown value as `tool`."""
    title: str
    """One line. It names the hook, if a hook asks."""
    message: str
    """Plain text, perhaps of several lines: the merged hook messages and each reason to ask."""
    options: list[Option]
    """The first is always `deny`. `allow` is always there, except in a `changes` question about
    files that the administrator's settings all deny."""
    call_id: str | None = None
    command: str | None = None
    """The exact command that would run, the address that would be fetched, or an MCP call."""
    diff: str | None = None
    """The exact change, as a unified diff. It can cover several files."""
    change: ProposedChange | None = None
    """The same as `diff`. Only in `agent/approve`: the event leaves it out."""
    hooks: list[HookSays] | None = None
    is_repeat: IsRepeat = None

    @property
    def choices(self) -> list[Option]:
        """The model's own options, in an `agent` question. Each label starts with its letter."""
        return [option for option in self.options if option.id not in ("deny", "allow")]


class Answer(WireModel):
    """The user's choice. Null, an error or an unknown id means `deny`."""

    option_id: str
    note: str | None = None
    """The user's words for the model: with `deny` for a call, and with any option for a plan,
    for changes or for the agent's own question."""
