"""The conversation, in no provider's terms. Session logs store these as they are."""

from collections.abc import Iterable
from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, Field

from agent_ls.util.jsonc import Json

# Which lines of a text are lines of a file. Each run has the index of its first line in the text,
# that line's number in the file, and a count of lines.
LineNumbers = tuple[tuple[int, int, int], ...]


class _Frozen(BaseModel, frozen=True, defer_build=True):
    pass


class Text(_Frozen, frozen=True):
    type: Literal["text"] = "text"
    text: str
    signature: str | None = None
    line_numbers: LineNumbers | None = None
    # It comes from a file or a command, so what looks like a placeholder in it is none.
    is_quoted: bool | None = None


class Thought(_Frozen, frozen=True):
    """Never part of a tool result, a hook's view or a summary."""

    type: Literal["thought"] = "thought"
    text: str
    signature: str | None = None
    # A digest of the request that led to it, if the provider takes it back only after the same.
    bound_to: str | None = None


class Image(_Frozen, frozen=True):
    type: Literal["image"] = "image"
    mime_type: str
    data: str  # base64


class Repair(_Frozen, frozen=True):
    """What a mangled call was taken to mean."""

    name: str
    # None if only the name was repaired.
    args: Json | None = None


class ToolCall(_Frozen, frozen=True):
    type: Literal["call"] = "call"
    id: str
    # As the model spelled it: a signed call goes back to the provider unchanged.
    name: str
    args: Json
    provider_id: str | None = None
    signature: str | None = None
    repair: Repair | None = None

    @property
    def meant(self) -> "ToolCall":
        """The call as it is judged and run. Only a provider gets the model's own spelling."""
        if self.repair is None:
            return self
        args = self.args if self.repair.args is None else self.repair.args
        return ToolCall(id=self.id, name=self.repair.name, args=args)


class ToolResult(_Frozen, frozen=True):
    type: Literal["result"] = "result"
    call_id: str
    output: str
    is_error: bool = False
    images: tuple[Image, ...] = ()
    line_numbers: LineNumbers | None = None
    # A model or the user wrote it, so its placeholders are real ones and no file's text.
    keeps_placeholders: bool | None = None


Part = Text | Thought | Image | ToolCall | ToolResult
P = TypeVar("P", bound=Part)


class Message(_Frozen, frozen=True):
    role: Literal["user", "model"]
    parts: tuple[Annotated[Part, Field(discriminator="type")], ...]
    # Who wrote a model message, and through which API. Its signatures mean nothing to another.
    provider: str | None = None
    api: str | None = None
    # Our own note on the Git state and on who can answer. Hooks do not see it as the user's words.
    is_state_note: bool | None = None

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.only(Text))

    def only(self, kind: type[P]) -> list[P]:
        return [part for part in self.parts if isinstance(part, kind)]

    def with_parts(self, parts: Iterable[Part]) -> "Message":
        return self.model_copy(update={"parts": tuple(parts)})


def user_message(text: str) -> Message:
    return Message(role="user", parts=(Text(text=text),))


def model_message(text: str) -> Message:
    return Message(role="model", parts=(Text(text=text),))
