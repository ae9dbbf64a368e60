"""The events of a session, which are everything that a front end draws."""

import contextlib
import functools
from collections.abc import Iterable, Iterator
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter, ValidationError
from pydantic.json_schema import SkipJsonSchema

from agent_ls.protocol.base import DeciderKind, IsRepeat, Mode, Placement, Severity, WireModel
from agent_ls.protocol.content import Block
from agent_ls.protocol.questions import Answer, HookSays, Question

EndReason = Literal[
    "done", "blocked", "cancelled", "stopLimit", "lengthLimit", "stepLimit", "costLimit", "error"
]
RemedyAction = Literal["retry", "continue", "compact", "setKey", "chooseModel"]
KeyProvider = Literal["gemini", "anthropic", "openai"]
HookOutcome = Literal["ok", "allow", "ask", "deny", "failed"]
ToolStatus = Literal["ok", "error", "denied", "cancelled"]
ChangeKind = Literal["created", "modified", "deleted"]
MAX_LISTED_FILES = 1000
# Private fields. See `PrivateEventFields`.
ShownText = Annotated[SkipJsonSchema[str | None], Field(alias="_shownText")]
RunId = Annotated[SkipJsonSchema[str | None], Field(alias="_runId")]


class Envelope(WireModel):
    """The fields that every event has, beside those of its type."""

    session_id: str
    turn_id: str | None = None
    """Absent outside a turn."""
    seq: int
    """Rises within the session, across restarts too."""
    time: str
    """ISO 8601, in UTC."""
    parent_call_id: str | None = None
    """On a sub-agent's events: the call that started it."""


class TurnStarted(WireModel):
    """The first event of a turn."""

    type: Literal["turnStarted"] = "turnStarted"
    content: list[Block]


class _Delta(WireModel):
    message_id: str
    """Deltas with the same id form one message."""
    text: str
    replace: bool | None = None
    """True if `text` stands for all of the message so far, as after a retry."""
    is_continuation: bool = False
    """True if it continues a reply that was cut at the output limit."""


class TextDelta(_Delta):
    """A piece of the model's answer, in Markdown."""

    type: Literal["text"] = "text"


class ThoughtDelta(_Delta):
    """A piece of the model's thinking."""

    type: Literal["thought"] = "thought"


class ToolCalled(WireModel):
    """The model called a tool. Exactly one `toolResult` follows."""

    type: Literal["toolCall"] = "toolCall"
    call_id: str
    name: str
    original_name: str | None = None
    """The model's spelling, if the name was repaired."""
    args: dict[str, Any]
    original_args: dict[str, Any] | None = None
    """The model's arguments, if they were repaired."""
    title: str
    """One line that says what the call does."""


class ToolOutput(WireModel):
    """More output of a running command. Its `toolResult` replaces all of these."""

    type: Literal["toolOutput"] = "toolOutput"
    call_id: str
    text: str
    # Private: see `PrivateEventFields`.
    frame: Annotated[SkipJsonSchema[str | None], Field(alias="_frame")] = None


class ChangedFile(WireModel):
    """A file that a call changed."""

    uri: str
    kind: ChangeKind
    is_put_back: bool | None = None
    """True if a rule or guard objected, and the file is again as it was before the call."""
    is_by_hook: bool | None = None
    """True if a hook that ran after the call made this change. Its file may be listed twice."""
    diff: str | None = None
    """A unified diff. A file tool's own edit has its diff in the result instead. All the diffs of
    a call have about 40,000 characters at most."""
    note: str | None = None
    """A few words on what no diff shows, such as a new mode or that the file is binary."""


class DecidedBy(WireModel):
    """Who let a call run, or stopped it."""

    kind: DeciderKind
    """`user` only if the user answered a question or attached the file. If nobody answered, it is
    whoever asked. Read an unknown value as `rule`."""
    name: str | None = None
    """The mode, the rule's text, or the hook's name as in `hookRun.hook`. Several are joined by
    commas. A built-in rule, such as that for protected files, has no name."""


class ToolFinished(WireModel):
    """How a call ended."""

    type: Literal["toolResult"] = "toolResult"
    call_id: str
    status: ToolStatus
    """`denied`: stopped by a rule, a hook, a failed guard or the user. Read an unknown value as
    `error`."""
    output: str
    decided_by: DecidedBy | None = None
    """Absent if nobody decided, because the call was invalid or the turn ended first, and in a chat
    that version 0.1.0 stored."""
    duration_ms: int | None = None
    """How long the tool ran, without the call's hooks and without any wait for the user's answer.
    It is 0 if the tool never ran. It is absent if the process died during the call, and in a chat
    that version 0.1.0 stored."""
    title: str | None = None
    """What the call did in the end, if a hook rewrote it."""
    uri: str | None = None
    """The file that a file tool changed."""
    diff: str | None = None
    """That change as a unified diff, cut to about 20,000 characters."""
    changes: list[ChangedFile] | None = None
    """The first 1,000 files that the call changed, whichever tool it used."""
    omitted_changes: int | None = None
    """How many more it changed."""
    sandbox: Placement | None = None
    """Where the command ran. It is absent if the sandbox was off, which is also unconfined."""
    refusals: list[str] | None = None
    """A sentence for each thing that the sandbox is known to have kept the command from."""
    is_repeat: IsRepeat = None
    shown_text: ShownText = None

    @property
    def shown_output(self) -> str:
        return self.shown_text or self.output


class _FromHook(WireModel):
    hook: str
    """The hook's name. If its entry gives none, the base name of its command's first word."""
    display_name: str | None = None
    """What to show in place of `hook`: the given name, or else its script's name or a short form
    of its command. It is absent in a chat that version 0.1.0 stored."""
    hook_id: str
    """Stays the same while the hook's file, event, matcher and command do."""
    event: str
    """The hook's event, spelled as in its settings."""
    call_id: str | None = None
    """The tool call that the hook ran for, if any."""
    run_id: RunId = None

    @property
    def shown_name(self) -> str:
        return self.display_name or self.hook


class HookStarted(_FromHook):
    """A hook that has a `statusMessage` has started. Show that until its `hookRun`."""

    type: Literal["hookStarted"] = "hookStarted"
    message: str


class HookDiagnostic(WireModel):
    """A hook's diagnostic for one line of a file."""

    uri: str
    line: int
    """Counted from 1."""
    message: str
    severity: Severity


class HookRun(_FromHook):
    """One run of a hook, even if it could not start."""

    type: Literal["hookRun"] = "hookRun"
    source: str
    """The path of the hook's settings file."""
    outcome: HookOutcome
    """Read an unknown value as `ok`."""
    duration_ms: int
    uri: str | None = None
    """The file that its call reads or changes."""
    diagnostics: list[HookDiagnostic] | None = None
    """The hook's diagnostics. The server also sends them by `textDocument/publishDiagnostics`."""


class HookBlocked(_FromHook):
    """A hook blocked a prompt, a call or a result, or ended the turn."""

    type: Literal["hookBlocked"] = "hookBlocked"
    reason: str
    # Private: see `PrivateEventFields`.
    failure: Annotated[SkipJsonSchema[str | None], Field(alias="_failure")] = None


class ContextInjected(_FromHook):
    """A hook gave the model text."""

    type: Literal["contextInjected"] = "contextInjected"
    text: str


class HookRewrote(_FromHook):
    """A hook changed a call's arguments, a call's result, or the request to the model."""

    type: Literal["hookRewrote"] = "hookRewrote"
    summary: str
    """What changed, as a phrase that follows the hook's name."""


class StopContinued(_FromHook):
    """A stop hook sent the model back to work."""

    type: Literal["stopContinued"] = "stopContinued"
    reason: str
    count: int
    """How often this has happened in the turn, counted from 1."""
    limit: int


class HookMessage(WireModel):
    """What the hooks of one event want the user to know. The model does not see it."""

    type: Literal["hookMessage"] = "hookMessage"
    event: str
    message: str
    """The hook's message. If several ran, a line `[name] message` for each, in settings order."""
    severity: Severity
    """Read an unknown value as `info`."""
    hooks: list[HookSays]
    """All the hooks that ran."""
    call_id: str | None = None
    run_id: RunId = None


class LengthContinued(WireModel):
    """A reply was cut at the output limit, and the model was asked to go on."""

    type: Literal["lengthContinued"] = "lengthContinued"
    count: int


class QuestionAsked(Question):
    """The user was asked, by `agent/approve`."""

    type: Literal["questionAsked"] = "questionAsked"


class QuestionAnswered(Answer):
    """A question is closed. One that was dismissed or withdrawn counts as `deny`."""

    type: Literal["questionAnswered"] = "questionAnswered"
    question_id: str
    is_unanswered: bool | None = None
    """True if nobody chose an option, so that the `deny` is nobody's choice. Show it as not
    answered."""
    is_withdrawn: bool | None = None
    """True if the turn ended while it was open, or it was no longer needed. Show it as not answered
    too, since a chat that version 0.1.0 stored has no `isUnanswered`."""

    @classmethod
    def of(cls, question_id: str, answer: Answer | None) -> "QuestionAnswered":
        if answer:
            return cls(question_id=question_id, **dict(answer))
        return cls(question_id=question_id, option_id="deny", is_unanswered=True)

    @classmethod
    def withdrawn(cls, question_id: str) -> "QuestionAnswered":
        return cls(question_id=question_id, option_id="deny", is_unanswered=True, is_withdrawn=True)


class ModeChanged(WireModel):
    """The session is now in this mode, by `agent/setMode` or by an answer to a question. It is also
    sent when a turn begins in another mode than the client last chose or was told, as after
    another process or the settings changed it."""

    type: Literal["modeChanged"] = "modeChanged"
    mode: Mode


class Notice(WireModel):
    """A message from the agent itself: a retry, a failed hook, a withheld file, a bad setting."""

    type: Literal["notice"] = "notice"
    severity: Severity
    """Read an unknown value as `info`."""
    message: str
    # Private: see `PrivateEventFields`.
    notice_id: Annotated[SkipJsonSchema[str | None], Field(alias="_noticeId")] = None
    is_answer: Annotated[SkipJsonSchema[bool | None], Field(alias="_isAnswer")] = None
    masked_count: Annotated[SkipJsonSchema[int | None], Field(alias="_maskedCount")] = None
    hook_id: Annotated[SkipJsonSchema[str | None], Field(alias="_hookId")] = None
    run_id: RunId = None


class NetChange(WireModel):
    """How a whole turn changed one file."""

    uri: str
    kind: ChangeKind
    added: int
    """The number of lines. Both counts are 0 for a file that has no diff."""
    removed: int


class FilesChanged(WireModel):
    """The net difference that a turn made, sent just before its `turnEnded` if it wrote a file. It
    leaves out what was changed back, and what Git changed by moving between commits."""

    type: Literal["filesChanged"] = "filesChanged"
    files: list[NetChange]
    """The first 1,000 files."""
    omitted: int | None = None
    """How many more there are."""


class FilesReviewed(WireModel):
    """The user kept or reverted a turn's changes to files. This event is sent outside a turn."""

    type: Literal["filesReviewed"] = "filesReviewed"
    of_turn_id: str
    uris: list[str]
    verdict: Literal["kept", "reverted"]


class Undone(WireModel):
    """A turn and all later ones were removed from the chat. This event is sent outside a turn."""

    type: Literal["undone"] = "undone"
    from_turn_id: str
    can_redo: bool | None = None
    """True if the undo can be taken back. It is absent in a chat that version 0.1.0 stored."""


class ChatCost(WireModel):
    """What all of a chat's model calls have cost, those of undone turns included."""

    usd: float = 0
    """The sum over the calls whose price is known."""
    unpriced_calls: int = 0
    """How many calls that sum leaves out."""

    def plus(self, cost_usd: float | None) -> "ChatCost":
        return ChatCost(
            usd=round(self.usd + (cost_usd or 0), 8),
            unpriced_calls=self.unpriced_calls + (cost_usd is None),
        )


# A private field. See `PrivateEventFields`.
PrivateChatCost = Annotated[SkipJsonSchema[ChatCost | None], Field(alias="_chatCost")]


class Usage(WireModel):
    """The tokens and the cost of one model call."""

    type: Literal["usage"] = "usage"
    model: str | None = None
    """`PROVIDER/NAME`. It is absent only in a chat that version 0.1.0 stored."""
    cost_usd: float | None = None
    """In US dollars. It is absent if the price is unknown."""
    input_tokens: int
    output_tokens: int
    """Includes the tokens of thinking."""
    cached_tokens: int
    """The part of `inputTokens` that the provider had cached."""
    context_tokens: int | None = None
    """The size of the model's context window. Absent on a side call, such as a summary."""
    is_continuation: bool = False
    chat_cost: PrivateChatCost = None
    # Private: see `PrivateEventFields`.
    duration_ms: Annotated[SkipJsonSchema[int | None], Field(alias="_durationMs")] = None


class Remedy(WireModel):
    """What the user can do about a turn that ended early."""

    action: RemedyAction
    """`retry`: the same request may work now, or once the user has done what the message says.
    `continue`: the turn was cut short, and a prompt to go on takes it up."""
    provider: KeyProvider | None = None
    """With `setKey`: whose key is missing or was refused."""


class TurnEnded(WireModel):
    """The last event of a turn. There is exactly one."""

    type: Literal["turnEnded"] = "turnEnded"
    reason: EndReason
    """Read an unknown value as `error`."""
    message: str | None = None
    is_unsent: bool | None = None
    """True if the prompt never reached a model, and no later request will hold it: it was stopped
    while it waited, a hook blocked it, the provider refused it, or the turn failed first. It can be
    sent again."""
    is_repeat: IsRepeat = None
    shown_text: ShownText = None
    # Private: see `PrivateEventFields`.
    remedy: Annotated[SkipJsonSchema[Remedy | None], Field(alias="_remedy")] = None
    lacks_attachment: Annotated[SkipJsonSchema[bool | None], Field(alias="_lacksAttachment")] = None


Event = Annotated[
    TurnStarted
    | TextDelta
    | ThoughtDelta
    | ToolCalled
    | ToolOutput
    | ToolFinished
    | HookStarted
    | HookRun
    | HookBlocked
    | ContextInjected
    | HookRewrote
    | StopContinued
    | HookMessage
    | LengthContinued
    | QuestionAsked
    | QuestionAnswered
    | ModeChanged
    | Notice
    | FilesChanged
    | FilesReviewed
    | Undone
    | Usage
    | TurnEnded,
    Field(discriminator="type"),
]


def events_from_wire(stored: Iterable[dict[str, Any]]) -> Iterator[tuple[Envelope, Event]]:
    """Parses stored events, and skips those that this version does not know.

    Call it on the event loop, because pydantic cannot build a model on two threads at once. The
    parsing is lazy, so the result can be read on a thread.
    """
    Envelope.model_rebuild()
    adapter = _adapter()

    def parse() -> Iterator[tuple[Envelope, Event]]:
        for wire in stored:
            with contextlib.suppress(ValidationError):
                yield Envelope.model_validate(wire), adapter.validate_python(wire)

    return parse()


@functools.cache
def _adapter() -> TypeAdapter[Event]:
    return TypeAdapter(Event)


def event_to_wire(envelope: Envelope, event: Event) -> dict[str, Any]:
    """Returns the event and its envelope as one JSON object."""
    return envelope.to_wire() | event.to_wire()
