"""What a tool is. Only agent/tool_call/pipeline.py may run one."""

import asyncio
import functools
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Annotated, Any, Generic, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from agent_ls.channel import Channel
from agent_ls.models.base import ToolSpec
from agent_ls.models.messages import Image, LineNumbers
from agent_ls.protocol.base import Placement
from agent_ls.protocol.content import Attachment
from agent_ls.protocol.questions import Question
from agent_ls.rules.access import Access, Reads, Request
from agent_ls.rules.policy import Policy
from agent_ls.tools.facts import Facts, FileChange
from agent_ls.util.jsonc import Json
from agent_ls.util.text import explain
from agent_ls.workspace.sandbox.confined import Confined
from agent_ls.workspace.sandbox.network.hosts import JudgeHost

A = TypeVar("A")

_MAX_OUTPUT_CHARS = 60_000


def output_chars_for(context_tokens: int) -> int:
    """Returns how long a tool's result may be: about an eighth of the model's window."""
    return max(2000, min(_MAX_OUTPUT_CHARS, context_tokens // 2))


class ToolError(Exception):
    """Raised when a call cannot work. The model gets the text, so it says what to do instead."""


class CancelledMidway(asyncio.CancelledError):
    """The cancellation of a running tool, with the output that it had produced."""

    def __init__(self, output_so_far: str) -> None:
        self.output_so_far = output_so_far


async def unless_cancelled(work: Awaitable[A]) -> A | None:
    """Returns None if the work is cancelled, and defers that to the caller's next await.

    It is for what follows a write, since the call's result must say that the file is written.
    """
    try:
        return await work
    except asyncio.CancelledError:
        if task := asyncio.current_task():
            task.cancel()
        return None


@dataclass(frozen=True)
class Output:
    """The result of running a tool."""

    text: str
    facts: Facts | None = None
    is_error: bool = False
    images: tuple[Image, ...] = ()
    # It can stand as the answer to the user, with no further model call.
    is_answer: bool = False
    # The name and arguments of a call whose result stands in for this one.
    follow_up: tuple[str, Json] | None = None
    # The model gets this text too, after the follow-up's result.
    is_kept: bool = False
    # For the user alone.
    notice: str | None = None
    # If it was cut to size, the part that it has, such as "the first 200 items".
    kept_part: str | None = None
    # What the sandbox kept a command from, for the user. The text has it too.
    refusals: tuple[str, ...] = ()
    # Only the model gets them, after all hooks.
    line_numbers: LineNumbers | None = None
    # The files that it wrote, if it is a call that edits several.
    edits: tuple[FileChange, ...] = ()
    # Called once the model is going to see this.
    on_delivery: Callable[[], None] | None = None


@dataclass(frozen=True)
class Prepared:
    """A call that is ready to run. What it shows the user is exactly what `run` does."""

    run: Callable[[], Awaitable[Output]]
    # What `run` asks the user, for the notification hooks.
    question: Question | None = field(default=None, kw_only=True)
    command: str | None = None
    change: FileChange | None = None
    # In place of `change`, if the call edits several files. Each is judged as an edit of its own.
    edits: tuple[FileChange, ...] = ()
    # The reads and searches that would show the same text. Their hooks see the call as those too.
    reads: tuple[tuple[Request, Reads], ...] = ()

    @property
    def changes(self) -> tuple[FileChange, ...]:
        return (self.change,) if self.change else self.edits


@dataclass
class CallContext:
    """What a tool may need to know about the one call that it is serving."""

    call_id: str
    channel: Channel
    # Asked when needed, since the settings can change while a call waits.
    current_policy: Callable[[], Policy]
    # The block of the user's prompt that this call reads, if it reads one.
    attachment: Attachment | None = None
    user_said_yes: bool = False
    # Where a command is to run. The approval sets it.
    placement: Placement | None = None
    judge_host: JudgeHost | None = None
    # The command that the call is running in the sandbox, if it is.
    confined: Confined | None = None
    # A hook is going to get a command's stdout and stderr apart.
    needs_streams_apart: bool = False
    # A hook is going to see the result, and may mask what it recognises.
    may_be_masked: bool = False

    def cannot_write(self, path: str) -> bool:
        """Returns whether a change to this path must be somebody else's."""
        return self.confined is not None and self.confined.cannot_write(path)

    @property
    def policy(self) -> Policy:
        return self.current_policy()


class Tool(ABC, Generic[A]):
    """Something that the model can call. `A` is the type of its validated arguments."""

    name: str
    # Its arguments only go to a model or the user, so no secret is put in place of a placeholder.
    keeps_placeholders = False

    @property
    @abstractmethod
    def spec(self) -> ToolSpec:
        """The name, description and schema that the model is given."""
        ...

    @property
    def full_schema(self) -> Json:
        """The arguments' schema, with any detail that had to be left out of the spec's."""
        return self.spec.schema

    @abstractmethod
    def validate(self, raw: Json) -> A:
        """Returns the model's arguments in validated form. Raises ToolError."""

    @abstractmethod
    def as_json(self, args: A) -> Json:
        """Returns the arguments as they were understood, which is how hooks must see them."""

    @abstractmethod
    def title(self, args: A) -> str:
        """Returns a short imperative phrase for the call, such as "Read app.py"."""

    @abstractmethod
    def access(self, args: A) -> Access:
        """Returns what the call would read, change or run, for the rules to judge."""
        ...

    @abstractmethod
    async def prepare(self, args: A, context: CallContext) -> Prepared:
        """Returns the call ready to run, and changes nothing.

        Raises ToolError if it cannot work.
        """


def _is_usable(text: str) -> str:
    if "\x00" in text or text != text.encode(errors="replace").decode():
        raise ValueError("has a NUL or a broken Unicode character")
    return text


# Text that the operating system takes: a path, a pattern or a command.
SystemText = Annotated[str, Field(min_length=1), AfterValidator(_is_usable)]


class Arguments(BaseModel):
    # An argument that was silently ignored would make the call do something else than was meant.
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


M = TypeVar("M", bound=Arguments)


class BuiltinTool(Tool[M]):
    """One of our own tools, whose arguments are a pydantic model."""

    description: str
    arguments: type[M]

    @property
    def spec(self) -> ToolSpec:
        return self.fixed_spec()

    @classmethod
    @functools.cache
    def fixed_spec(cls) -> ToolSpec:
        """Returns the spec that the class alone defines, so that no instance is needed."""
        return ToolSpec(cls.name, cls.description, _schema(cls.arguments))

    def validate(self, raw: Json) -> M:
        try:
            return self.arguments.model_validate({k: v for k, v in raw.items() if v is not None})
        except ValidationError as error:
            accepted = ", ".join(self.arguments.model_fields)
            raise ToolError(f"Invalid arguments: {explain(error)}. It takes: {accepted}.") from None

    def as_json(self, args: M) -> Json:
        return args.model_dump(exclude_defaults=True)


def _schema(arguments: type[Arguments]) -> Json:
    """Returns the arguments' JSON Schema with references inlined, and only its basic keywords."""
    schema = arguments.model_json_schema()

    def simplify(part: dict[str, Any]) -> Json:
        if "$ref" in part:
            part = schema["$defs"][part["$ref"].rpartition("/")[2]]
        whole = part | part.get("anyOf", [{}])[0]
        kept = {
            key: whole[key] for key in ("type", "description", "enum", "required") if key in whole
        }
        if "properties" in whole:
            kept["properties"] = {
                name: simplify(field) for name, field in whole["properties"].items()
            }
        return kept | ({"items": simplify(whole["items"])} if "items" in whole else {})

    return simplify(schema)
