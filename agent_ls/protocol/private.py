"""The methods that only our own clients use. They can change at any time."""

from typing import Annotated, Literal

from pydantic import Field

from agent_ls.protocol.base import Effort, Mode, Severity, WireModel
from agent_ls.protocol.content import Problem, Range
from agent_ls.protocol.events import ChatCost, KeyProvider, Remedy
from agent_ls.protocol.methods import (
    Empty,
    LoadSessionResult,
    Method,
    SessionParams,
    SessionSummary,
    UndoParams,
)

Trust = Literal["trusted", "declined", "undecided"]


class Summary(WireModel):
    """An event as a sentence for people."""

    severity: Severity
    text: str


class CostSummary(WireModel):
    """A chat's cost in words."""

    amount: str
    """Such as `$0.12`, `at least $0.12` or `unknown`."""
    text: str
    """A sentence, which also says how many calls have no known price."""


class PrivateEventFields(WireModel):
    """What an event may have for our own clients, beside its public fields."""

    summary: Summary | None = Field(default=None, alias="_summary")
    """For a client that announced `agentLs.summaries`, if the event can be put in a sentence."""
    is_repeat: bool | None = Field(default=None, alias="_isRepeat")
    """On `toolResult`, `turnEnded` and `questionAsked`: the output or message only repeats an
    earlier event, such as a `hookBlocked`."""
    shown_text: str | None = Field(default=None, alias="_shownText")
    """On `toolResult` and `turnEnded`: the output or message with hooks' display names in place of
    their names, if that differs."""
    frame: str | None = Field(default=None, alias="_frame")
    """On `toolOutput`: what the command keeps redrawing below its text, such as a progress bar. It
    holds until the call's next `toolOutput`."""
    remedy: Remedy | None = Field(default=None, alias="_remedy")
    """On `turnEnded`, if a button can help."""
    lacks_attachment: bool | None = Field(default=None, alias="_lacksAttachment")
    """On `turnEnded`: the prompt was not sent, because a required attachment could not be read."""
    notice_id: str | None = Field(default=None, alias="_noticeId")
    """On `notice`: a later notice with the same id takes this one's place, as each retry's does."""
    is_answer: bool | None = Field(default=None, alias="_isAnswer")
    """On `notice`: it answers a built-in command such as /context, so it is shown whole."""
    masked_count: int | None = Field(default=None, alias="_maskedCount")
    """On `notice`: how many values the chat has masked so far. A client may show that as a mark, in
    place of the notice."""
    run_id: str | None = Field(default=None, alias="_runId")
    """On a hook's events, and on the `notice` of its failure: the run that they come from."""
    hook_id: str | None = Field(default=None, alias="_hookId")
    """On that `notice`: the hook."""
    failure: str | None = Field(default=None, alias="_failure")
    """On `hookBlocked`: the hook gave no verdict, and blocked because of this, such as "its script
    is missing"."""
    duration_ms: int | None = Field(default=None, alias="_durationMs")
    """On `usage`: how long the model's provider took for this request."""
    chat_cost: ChatCost | None = Field(default=None, alias="_chatCost")
    """On `usage`: the chat's cost with this call. The result of `agent/loadSession` has it too, if
    there has been a call."""
    cost_summary: CostSummary | None = Field(default=None, alias="_costSummary")
    """Beside `_chatCost`, for a client that announced `agentLs.summaries`, unless the chat has
    cost nothing."""


class SummarizedSession(LoadSessionResult):
    """The result of `agent/loadSession` for a client that announced `agentLs.summaries`."""

    cost_summary: Annotated[CostSummary | None, Field(alias="_costSummary")] = None


class PrivateBlockFields(WireModel):
    """What our own clients may add to a block of a prompt, so that it holds while it is queued."""

    selected_lines: str | None = Field(default=None, alias="_selectedLines")
    """On `file`: the whole lines that `range` touches, as they were when the user selected them."""
    chosen: list[Problem] | None = Field(default=None, alias="_chosen")
    """On `problems`: the ones that the user chose, in place of all that the editor has."""


class Check(WireModel):
    """One finding of `agent-ls doctor`."""

    topic: str
    status: Literal["ok", "warning", "error"]
    message: str


class DoctorParams(WireModel):
    """Checks the project's set-up."""

    is_live: bool | None = None
    """True to have the model make one small tool call too, as `agent-ls doctor --live` does."""
    model: str | None = None
    """The model to check, in place of the one in the settings."""


class DoctorResult(WireModel):
    """The checks that `agent-ls doctor` prints."""

    checks: list[Check]


class CheckModelParams(WireModel):
    """Fails as a prompt with this model would, if the name is wrong or is not allowed."""

    model: str


class SetKeyParams(WireModel):
    """Hands over a key from the editor's secret store. It is kept in memory only."""

    provider: KeyProvider
    key: str | None = None
    """Without it, the key in the server's environment applies again."""


class SaveParams(WireModel):
    """Saves a buffer, for a client that announced `agentLs.save`. A failure is an error."""

    uri: str


class OnScreen(WireModel):
    """Names the chat that the user sees, so that trust given only for that chat counts."""

    session_id: str | None = None


class Status(WireModel):
    """What a new session would use, if the user trusts the project when asked."""

    model: str | None = None
    """Absent if there is none, or if there are several and the first prompt will ask."""
    effort: Effort | None = None
    """That of the settings. Absent if they leave it to the provider."""
    is_scripted: bool
    needs_key: bool
    """True if a prompt would fail for want of a key or a running Ollama."""
    mode: Mode
    """That of the named session's running turn, or else of its next one."""
    modes: list[Mode] | None = None
    """The modes that may be chosen. Absent if all of them may."""
    trust: Trust
    """`trusted` also if the project has nothing that needs it, or the chat on screen trusts it."""
    title: str | None = None
    """That of the named session."""
    is_masking: bool | None = None
    """True if `secrets.mask` is on."""


class SearchSessionsParams(WireModel):
    """Finds the sessions that have every word of the query, in any order, in title or text."""

    query: str = Field(max_length=500)


class FoundSession(SessionSummary):
    """A session that matches a search."""

    excerpt: str | None = None
    """One line of its text around a word of the query, unless the title has all the words."""


class SearchSessionsResult(WireModel):
    """At most 100 sessions. Those whose titles match come first, and then the last used."""

    sessions: list[FoundSession]


class RenameSessionParams(SessionParams):
    """Gives a session another title."""

    title: str = Field(pattern=r"\S")


class JobSummary(SessionParams):
    """A background command that is running."""

    id: str
    """Its number in its session."""
    command: str
    """On one line, and cut if it is long."""


class ListJobsResult(WireModel):
    """The background commands of all chats that run now. They start and end with a `toolResult` or
    a `notice`, so a client asks again after those."""

    jobs: list[JobSummary]


class StopJobParams(SessionParams):
    """Ends a background command and its children, unless it has ended. The model is told."""

    id: str


class Document(WireModel):
    """Text to show."""

    text: str | None = None
    """Absent for a file that did not exist."""


class ChangedFileParams(UndoParams):
    """Names a file that a turn changed."""

    uri: str


class KeepFilesParams(UndoParams):
    """Marks a turn's changes to these files as kept, and sends `filesReviewed`."""

    uris: list[str]


class SkippedFile(WireModel):
    """A file that is left as it is."""

    path: str
    reason: str
    """A phrase, such as "it has unsaved changes"."""


class RestoreReport(WireModel):
    """What an undo, redo or revert did to the files, or would do."""

    restored: list[str]
    """The absolute paths of the files that are rewritten, brought back or removed."""
    skipped: list[SkippedFile]
    notes: list[str]
    """Sentences on anything else that stays, such as Git's commits."""


class FindFilesParams(WireModel):
    """Finds the workspace's files and folders by a fuzzy name."""

    query: str = Field(max_length=500)


class FoundFile(WireModel):
    """A matching file or folder that no ignore file or rule hides."""

    uri: str
    label: str
    """Relative to the project."""
    is_folder: bool


class FindFilesResult(WireModel):
    """At most 30 matches, the best first."""

    files: list[FoundFile]


class ResolveFilesParams(WireModel):
    """Asks which of these names, as a reply writes them, stand for files of the workspace."""

    names: list[str] = Field(max_length=500)
    """Each is a path, or the end of one, without a line number."""


class ResolvedFile(WireModel):
    """A name that stands for one file, or for several whose paths end in it."""

    name: str
    uris: list[str]
    """At most 30."""


class ResolveFilesResult(WireModel):
    """The names that stand for a file. The others are left out."""

    files: list[ResolvedFile]


class IsIgnoredParams(WireModel):
    """Asks whether a file should go with a prompt only by the user's choice."""

    uri: str


class IsIgnoredResult(WireModel):
    """Whether an ignore file or a `Read` rule covers the file."""

    is_ignored: bool


class DiagnosticsParams(WireModel):
    """Asks a client that announced `agentLs.diagnostics` for the problems that it knows of."""

    uri: str | None = None
    """The file to report on. The client opens it unseen if need be, and waits briefly for its
    language server. Without it, the client returns all the diagnostics that it has."""
    is_after_edit: bool | None = None
    """True if the file has just changed, so the client waits about a second for fresh ones."""


class DiagnosticsResult(WireModel):
    """At most 1,000 diagnostics, errors first."""

    diagnostics: list[Problem]
    is_unchecked: bool | None = None
    """True if nothing checks the file, so that an empty list says nothing about it."""


class ActiveFile(WireModel):
    """The active file and its selection, from a client that announced `agentLs.activeFile`."""

    uri: str | None = None
    """Absent if no file is active."""
    selection: Range | None = None
    selected_text: str | None = None


CHECK_MODEL = Method("agent/_checkModel", "request", CheckModelParams, Empty)
SET_KEY = Method("agent/_setKey", "request", SetKeyParams, Empty)
STATUS = Method("agent/_status", "request", OnScreen, Status)
DOCTOR = Method("agent/_doctor", "request", DoctorParams, DoctorResult)
# It asks by `agent/approve`, with an empty `sessionId`, and returns once that is answered.
REVIEW_TRUST = Method("agent/_reviewTrust", "request", Empty, Empty)
# It sets `secrets.mask` in the user's settings. A failure is an error that says why.
TURN_ON_MASKING = Method("agent/_turnOnMasking", "request", Empty, Empty)
RENAME_SESSION = Method("agent/_renameSession", "request", RenameSessionParams, Empty)
DELETE_SESSION = Method("agent/_deleteSession", "request", SessionParams, Empty)
EXPORT_SESSION = Method("agent/_exportSession", "request", SessionParams, Document)
# What the chat's last request to a model held. It has no text if none is known.
LAST_REQUEST = Method("agent/_lastRequest", "request", SessionParams, Document)
FIND_FILES = Method("agent/_findFiles", "request", FindFilesParams, FindFilesResult)
RESOLVE_FILES = Method("agent/_resolveFiles", "request", ResolveFilesParams, ResolveFilesResult)
IS_IGNORED = Method("agent/_isIgnored", "request", IsIgnoredParams, IsIgnoredResult)
SEARCH_SESSIONS = Method(
    "agent/_searchSessions", "request", SearchSessionsParams, SearchSessionsResult
)
# The file as it was before that turn.
ORIGINAL = Method("agent/_original", "request", ChangedFileParams, Document)
KEEP_FILES = Method("agent/_keepFiles", "request", KeepFilesParams, Empty)
# It takes out only that turn's change. Unless the file is skipped, it sends `filesReviewed`.
REVERT_FILE = Method("agent/_revertFile", "request", ChangedFileParams, RestoreReport)
# The opposite of a revert. The file then counts as kept.
REAPPLY_FILE = Method("agent/_reapplyFile", "request", ChangedFileParams, RestoreReport)
PREVIEW_UNDO = Method("agent/_previewUndo", "request", UndoParams, RestoreReport)
# It takes back the last undo: its files, and its turns too unless a prompt has been sent since.
# The client then loads the session again, whose events no longer have that `undone`.
REDO = Method("agent/_redo", "request", SessionParams, RestoreReport)
LIST_JOBS = Method("agent/_listJobs", "request", Empty, ListJobsResult)
STOP_JOB = Method("agent/_stopJob", "request", StopJobParams, Empty)
SAVE = Method("agent/_save", "request to the client", SaveParams, Empty)
DIAGNOSTICS = Method(
    "agent/_diagnostics", "request to the client", DiagnosticsParams, DiagnosticsResult
)
ACTIVE_FILE = Method("agent/_activeFile", "request to the client", Empty, ActiveFile)
