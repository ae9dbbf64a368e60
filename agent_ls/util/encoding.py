"""Turns the bytes of text that people write for us, such as settings, into a string.

Nothing is guessed: the encoding is UTF-8, or what a byte-order mark says. A byte that is not
valid UTF-8 counts as Latin-1 on its own, so that it cannot change how the rest is read.
"""

import codecs
import errno
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

# UTF-32's little-endian mark starts with UTF-16's, so it goes first.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_AS_LATIN_1 = "agent-ls-latin-1"


def _read_as_latin_1(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("latin-1"), error.end


codecs.register_error(_AS_LATIN_1, _read_as_latin_1)


@dataclass(frozen=True)
class InvalidBytes:
    """The first place where the input is not valid in its encoding. Both numbers count from 1."""

    line: int
    column: int
    # For the user, to follow the file's name. It gives the line and the cure.
    message: str
    # True for UTF-16 and UTF-32, where such bytes stand for no character.
    is_text_lost: bool

    def warning(self, source: Path | str) -> str:
        return f"{source}: {self.message}"


@dataclass(frozen=True)
class Decoded:
    text: str
    invalid: InvalidBytes | None = None

    def whole_text(self) -> str:
        """Returns the text, or raises OSError if a part of it could not be read."""
        if self.invalid and self.invalid.is_text_lost:
            raise OSError(errno.EILSEQ, self.invalid.message.removesuffix("."))
        return self.text


def byte_order_mark(data: bytes) -> tuple[bytes, str]:
    """Returns the mark that the data starts with, which may be empty, and its codec's name."""
    return next((pair for pair in _BYTE_ORDER_MARKS if data.startswith(pair[0])), (b"", "utf-8"))


def decode_text(data: bytes) -> Decoded:
    """Returns the text without its byte-order mark, and where it is invalid. It never raises."""
    mark, codec = byte_order_mark(data)
    body = data[len(mark) :]
    text = body.decode(codec, _AS_LATIN_1 if codec == "utf-8" else "replace")
    return Decoded(text, _first_invalid(body, codec))


def edit_text(data: bytes, change: Callable[[str], str]) -> bytes:
    """Returns the data with its text changed, and every other byte as it was, valid or not.

    Raises OSError if a part of the text could not be read.
    """
    decode_text(data).whole_text()
    mark, codec = byte_order_mark(data)
    text = data[len(mark) :].decode(codec, "surrogateescape")
    return mark + change(text).encode(codec, "surrogateescape")


def _first_invalid(body: bytes, codec: str) -> InvalidBytes | None:
    try:
        body.decode(codec)
    except UnicodeDecodeError as error:
        before = body[: error.start].decode(codec)
        line, column = before.count("\n") + 1, len(before) - before.rfind("\n")
        return InvalidBytes(line, column, _explain(error, codec, line), codec != "utf-8")
    return None


def _explain(error: UnicodeDecodeError, codec: str, line: int) -> str:
    if codec == "utf-8":
        byte = error.object[error.start]
        return (
            f"line {line} is not valid UTF-8, so the byte 0x{byte:02X} is read as Latin-1 "
            f"({chr(byte)!r}), as is any other invalid byte. "
            "Retype such characters, and save the text as UTF-8."
        )
    name = codec.rpartition("-")[0].upper()
    is_cut_off = error.end == len(error.object)
    fault = "ends in the middle of a character" if is_cut_off else "has an invalid character"
    return (
        f"it is marked as {name}, but {fault} in line {line}. "
        "Check that nothing is missing, and save the text as UTF-8."
    )
