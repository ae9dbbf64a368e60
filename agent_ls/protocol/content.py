"""The blocks of a prompt."""

import base64
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator
from pydantic.json_schema import SkipJsonSchema

from agent_ls.protocol.base import Severity, WireModel
from agent_ls.util.system import path_of_uri

MAX_PROMPT_CHARS = 4_000_000
MAX_ATTACHMENTS = 100
MAX_CHOSEN_PROBLEMS = 200
MAX_IMAGE_BYTES = 15_000_000


class TextBlock(WireModel):
    """Text that the user typed."""

    type: Literal["text"] = "text"
    text: str
    """At most 4,000,000 characters in one prompt."""


class Position(WireModel):
    """A place in a file, counted from 0 as in LSP."""

    line: int = Field(ge=0)
    character: int = Field(ge=0)


class Range(WireModel):
    """A part of a file. The agent reads the whole lines that it touches."""

    start: Position
    end: Position

    @property
    def lines(self) -> dict[str, int]:
        """The first and last line, counted from 1.

        A selection that ends at the start of a line does not include that line.
        """
        ends_at_line_start = self.end.character == 0 and self.end.line > self.start.line
        end_line = self.end.line if ends_at_line_start else self.end.line + 1
        return {"start_line": self.start.line + 1, "end_line": end_line}


class FileBlock(WireModel):
    """A file or folder to attach. It is read by a tool call, which hooks and rules judge."""

    type: Literal["file"] = "file"
    uri: str = Field(pattern=r"^file:")
    """A `file:` URI."""
    range: Range | None = None
    # Private: see `PrivateBlockFields`.
    selected_lines: SkipJsonSchema[str | None] = Field(default=None, alias="_selectedLines")

    @field_validator("uri")
    @classmethod
    def _names_a_path(cls, uri: str) -> str:
        path_of_uri(uri)
        return uri


class ImageBlock(WireModel):
    """An image for the model to see."""

    type: Literal["image"] = "image"
    mime_type: str = Field(pattern=r"^image/")
    data: str
    """Base64 of at most 15 MB."""

    @field_validator("data")
    @classmethod
    def _is_an_image_that_fits(cls, data: str) -> str:
        if len(data) > MAX_IMAGE_BYTES * 4 // 3:
            raise ValueError(f"is over {MAX_IMAGE_BYTES // 1_000_000} MB; scale the image down")
        if not base64.b64decode(data, validate=True):
            raise ValueError("is empty")
        return data


class Problem(WireModel):
    """One of the editor's diagnostics. Hints are left out."""

    uri: str
    line: int
    """Counted from 1."""
    severity: Severity
    message: str


class ProblemsBlock(WireModel):
    """The editor's errors and warnings. A tool call reads them, which hooks and rules judge.
    Only our own extension shares its diagnostics so far."""

    type: Literal["problems"] = "problems"
    # Private: see `PrivateBlockFields`.
    chosen: SkipJsonSchema[list[Problem] | None] = Field(default=None, alias="_chosen")

    @field_validator("chosen")
    @classmethod
    def _can_be_listed(cls, chosen: list[Problem] | None) -> list[Problem] | None:
        if len(chosen or ()) > MAX_CHOSEN_PROBLEMS:
            raise ValueError(f"at most {MAX_CHOSEN_PROBLEMS} problems can be chosen")
        for problem in chosen or ():
            path_of_uri(problem.uri)
        return chosen


Attachment = FileBlock | ImageBlock | ProblemsBlock
Block = Annotated[TextBlock | Attachment, Field(discriminator="type")]


def text_of(content: Sequence[Block]) -> str:
    """Returns the text that the user typed, without the attachments."""
    return "\n\n".join(block.text for block in content if isinstance(block, TextBlock))


def public_fields(block: Block) -> dict[str, Any]:
    """Returns a block without its private fields, which quote files that no guard has judged."""
    return {key: value for key, value in block.to_wire().items() if not key.startswith("_")}
