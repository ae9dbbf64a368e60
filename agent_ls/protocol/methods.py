"""The public JSON-RPC methods."""

from dataclasses import dataclass
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from agent_ls.protocol.base import Effort, Mode, WireModel
from agent_ls.protocol.content import MAX_ATTACHMENTS, MAX_PROMPT_CHARS, Block, FileBlock, TextBlock
from agent_ls.protocol.events import Envelope, PrivateChatCost
from agent_ls.protocol.questions import Answer, Question


class PromptParams(WireModel):
    """Starts a turn. On a busy session, the turn is queued."""

    content: list[Block]
    session_id: str | None = None
    """Without it, a new session starts. A stored session is resumed."""
    model: str | None = Field(default=None, min_length=1)
    """`PROVIDER/NAME`. It stays with this session."""
    effort: Literal[Effort, "default"] | None = None
    """How hard the model thinks. It stays with this session, until `default` leaves it to the
    settings again."""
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
        files = (block for block in self.content if isinstance(block, FileBlock))
        if sum(len(block.selected_lines or "") for block in files) > MAX_PROMPT_CHARS:
            raise ValueError(
                f"the selected lines are over {MAX_PROMPT_CHARS:,} characters; attach the file"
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
    """Without it, the running turn and all queued ones end."""


class SetModeParams(WireModel):
    """Changes a session's mode, and sends `modeChanged`. It holds from the next tool call, also in
    a running turn and for queued prompts. A queued prompt keeps a stricter mode if it was sent with
    another mode than the running turn's. A call that is waiting for an answer still waits."""

    session_id: str
    mode: Mode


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
    """One page of at most 100 sessions."""

    sessions: list[SessionSummary]
    next_cursor: str | None = None


class SessionParams(WireModel):
    """Names a session."""

    session_id: str


class LoadSessionResult(WireModel):
    """What a client needs to draw the chat again. A message's deltas are joined."""

    events: list[dict[str, Any]]
    """The session's events, each as in `agent/event`."""
    model: str | None = None
    """The session's model, if a prompt has chosen one."""
    effort: Effort | None = None
    """The session's effort, if a prompt has chosen one."""
    mode: Mode | None = None
    """The session's mode, if one has been chosen."""
    chat_cost: PrivateChatCost = None


class UndoParams(WireModel):
    """Puts the chat, and the files that the agent changed, back to before a turn."""

    session_id: str
    turn_id: str


class UndoResult(WireModel):
    """The files that were put back, and those that were not."""

    restored: list[str]
    """The absolute paths of the files that were put back."""
    conflicts: list[str]
    """The files that are left as they are, as when someone else has changed the same lines since. A
    `notice` gives the reasons. A file that is put back only in part is in both lists."""


class ApproveParams(Question):
    """Asks the user. Nothing that depends on the answer runs before it comes."""

    session_id: str


class Empty(WireModel):
    """No fields."""


class ModelSummary(WireModel):
    """A model that the user can choose."""

    id: str
    """`PROVIDER/NAME`, as `agent/prompt` takes it."""


class ListModelsResult(WireModel):
    """The models of each provider that is set up. The one in the settings comes first."""

    models: list[ModelSummary]
    problems: list[str]
    """Why a provider's models are missing."""


class CommandSummary(WireModel):
    """A slash command: a name that a prompt can start with, after a slash."""

    name: str
    description: str
    kind: Literal["builtIn", "command", "skill"]
    """Read an unknown value as `command`."""
    argument_hint: str | None = None


class ListCommandsResult(WireModel):
    """The slash commands, for completion."""

    commands: list[CommandSummary]


@dataclass(frozen=True)
class Method:
    """Declares one JSON-RPC method. The server and the generated reference both read these."""

    name: str
    kind: Literal["request", "request to the client", "notification to the client"]
    params: type[WireModel]
    result: type[WireModel] | None


PROMPT = Method("agent/prompt", "request", PromptParams, PromptResult)
CANCEL = Method("agent/cancel", "request", CancelParams, Empty)
SET_MODE = Method("agent/setMode", "request", SetModeParams, Empty)
LIST_SESSIONS = Method("agent/listSessions", "request", ListSessionsParams, ListSessionsResult)
LOAD_SESSION = Method("agent/loadSession", "request", SessionParams, LoadSessionResult)
UNDO = Method("agent/undo", "request", UndoParams, UndoResult)
LIST_MODELS = Method("agent/listModels", "request", Empty, ListModelsResult)
LIST_COMMANDS = Method("agent/listCommands", "request", Empty, ListCommandsResult)
APPROVE = Method("agent/approve", "request to the client", ApproveParams, Answer)
EVENT = Method("agent/event", "notification to the client", Envelope, None)
