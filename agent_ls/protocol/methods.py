"""The JSON-RPC methods. Those named `agent/_NAME` are private to our own clients."""

from dataclasses import dataclass
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from agent_ls.protocol.base import Mode, WireModel
from agent_ls.protocol.content import MAX_ATTACHMENTS, MAX_PROMPT_CHARS, Block, TextBlock
from agent_ls.protocol.events import Envelope
from agent_ls.protocol.questions import Answer, Question


class PromptParams(WireModel):
    """Starts a turn. On a busy session, the turn is queued."""

    content: list[Block]
    session_id: str | None = None
    """Without it, a new session starts. A stored session is resumed."""
    model: str | None = Field(default=None, min_length=1)
    """`PROVIDER/NAME`. It stays with this session."""
    mode: Mode | None = None
    """It stays with this session. An unknown value is an error."""
    steer: bool | None = None
    """On a busy session: the running turn takes this prompt up at its next step, and this prompt's
    own turn ends there. If that turn ends first, it is queued as any other."""

    @model_validator(mode="after")
    def _is_neither_empty_nor_too_long(self) -> Self:
        if (
            sum(len(block.text) for block in self.content if isinstance(block, TextBlock))
            > MAX_PROMPT_CHARS
        ):
            raise ValueError(
                f"the prompt is over {MAX_PROMPT_CHARS:,} characters; attach it as a file"
            )
        if sum(not isinstance(block, TextBlock) for block in self.content) > MAX_ATTACHMENTS:
            raise ValueError(
                f"a prompt may have {MAX_ATTACHMENTS} attachments; name the folder instead"
            )
        if all(isinstance(block, TextBlock) and not block.text.strip() for block in self.content):
            raise ValueError("the prompt is empty")
        return self


class PromptResult(WireModel):
    """Sent as soon as the prompt is accepted, before the turn's first event."""

    session_id: str
    turn_id: str


class CancelParams(WireModel):
    """Ends turns as `cancelled`. Their open questions are withdrawn with `$/cancelRequest`."""

    session_id: str
    turn_id: str | None = None
    """Without it: the running turn and all queued ones."""


class ListSessionsParams(WireModel):
    """Lists this project's sessions, the last used first."""

    cursor: str | None = None
    """The `nextCursor` of the page before."""


class SessionSummary(WireModel):
    """A stored session."""

    session_id: str
    title: str
    updated_at: str
    """ISO 8601, in UTC."""


class ListSessionsResult(WireModel):
    """At most 100 sessions."""

    sessions: list[SessionSummary]
    next_cursor: str | None = None


class SessionParams(WireModel):
    """Names a session."""

    session_id: str


class LoadSessionResult(WireModel):
    """Enough to draw the chat again. A message's deltas are joined."""

    events: list[dict[str, Any]]
    """As in `agent/event`."""


class RenameSessionParams(SessionParams):
    """Gives a session another title."""

    title: str = Field(pattern=r"\S")


class UndoParams(WireModel):
    """Puts the chat, and what the file tools changed, back to before a turn."""

    session_id: str
    turn_id: str


class UndoResult(WireModel):
    """What commands changed is not covered."""

    restored: list[str]
    """Absolute paths."""
    conflicts: list[str]
    """Files that someone else has changed since. They are left as they are."""


class ApproveParams(Question):
    """Asks the user. Nothing that depends on the answer runs before it comes."""

    session_id: str


class Empty(WireModel):
    """No fields."""


class SetKeyParams(WireModel):
    """Hands over a key from the editor's secret store. It is kept in memory only."""

    provider: Literal["gemini"]
    key: str | None = None
    """Without it, the key in the server's environment applies again."""


class SaveParams(WireModel):
    """Saves a buffer, for a client that announced `agentLs.save`. It fails by an error."""

    uri: str


class Status(WireModel):
    """What a new session would use, if the user trusts the project when asked."""

    model: str | None = None
    is_scripted: bool
    needs_key: bool
    """True if a prompt would fail for want of a key."""


@dataclass(frozen=True)
class Method:
    name: str
    kind: Literal["request", "request to the client", "notification to the client"]
    params: type[WireModel]
    result: type[WireModel] | None

    @property
    def is_public(self) -> bool:
        return not self.name.startswith("agent/_")


PROMPT = Method("agent/prompt", "request", PromptParams, PromptResult)
CANCEL = Method("agent/cancel", "request", CancelParams, Empty)
LIST_SESSIONS = Method("agent/listSessions", "request", ListSessionsParams, ListSessionsResult)
LOAD_SESSION = Method("agent/loadSession", "request", SessionParams, LoadSessionResult)
RENAME_SESSION = Method("agent/_renameSession", "request", RenameSessionParams, Empty)
DELETE_SESSION = Method("agent/_deleteSession", "request", SessionParams, Empty)
UNDO = Method("agent/undo", "request", UndoParams, UndoResult)
APPROVE = Method("agent/approve", "request to the client", ApproveParams, Answer)
EVENT = Method("agent/event", "notification to the client", Envelope, None)
SET_KEY = Method("agent/_setKey", "request", SetKeyParams, Empty)
STATUS = Method("agent/_status", "request", Empty, Status)
FORGET_TRUST = Method("agent/_forgetTrust", "request", Empty, Empty)
SAVE = Method("agent/_save", "request to the client", SaveParams, Empty)

METHODS = (
    PROMPT,
    CANCEL,
    LIST_SESSIONS,
    LOAD_SESSION,
    RENAME_SESSION,
    DELETE_SESSION,
    UNDO,
    APPROVE,
    EVENT,
    SET_KEY,
    STATUS,
    FORGET_TRUST,
    SAVE,
)
