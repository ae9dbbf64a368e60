"""Tells a binary file by its first bytes, and says how the model can get at its content."""

import codecs
import re
from pathlib import Path

from agent_ls.tools.base import ToolError
from agent_ls.util.encoding import byte_order_mark

HEAD_BYTES = 4096
_CONVERT = "Convert it to PNG with a command, and read that."
# How a format starts, what it is called, and what to do. Many can do without an early NUL.
_FORMATS = (
    (rb"\s*%PDF-\d\.\d", "a PDF", "Get its text with a command, such as `pdftotext FILE -`."),
    (rb"PK\x03\x04", "a zip archive, as Office files are too", "List it with `unzip -l`."),
    (rb"\x1f\x8b", "compressed", "Unpack it with `gzip -dc`."),
    (rb"BZh[1-9]1AY&SY", "compressed", "Unpack it with `bzip2 -dc`."),
    (rb"\xfd7zXZ", "compressed", "Unpack it with `xz -dc`."),
    (rb"\x28\xb5\x2f\xfd", "compressed", "Unpack it with `zstd -dc`."),
    (rb"!<arch>\n", "an ar archive", "List it with `ar t`."),
    (rb"SQLite format 3\x00", "an SQLite database", "Query it with `sqlite3`."),
    (rb"GIF8[79]a.{0,7}[^\t\n\r -~]", "a GIF image", _CONVERT),
    (rb"II\*\x00|MM\x00\*", "a TIFF image", _CONVERT),
    (rb"P[56]\s+(?:#[^\n]*\n)*\d+\s+\d+\s+(?:255|65535)\s", "a Netpbm image", _CONVERT),
)
# Without those that terminals and records' separators put into text.
_CONTROLS = re.compile(rb"[\x02-\x06\x10-\x19\x7f]")


def binary_file_error(path: Path) -> ToolError:
    return ToolError(f"{path} is a binary file. Inspect it with a command instead.")


def refuse_if_binary(path: Path, head: bytes) -> None:
    """Raises ToolError if a file that starts like this is no text, whether or not it has a NUL."""
    for start, kind, cure in _FORMATS:
        if re.match(start, head, re.S):
            raise ToolError(f"{path} is a binary file: it is {kind}. {cure}")
    try:
        codecs.getincrementaldecoder(byte_order_mark(head)[1])().decode(head)
    except UnicodeDecodeError:
        # Text in a legacy encoding has no such bytes, and one in 16 random bytes is one.
        controls = _CONTROLS.findall(head)
        if len(set(controls)) > 1 and len(controls) * 50 > len(head):
            raise binary_file_error(path) from None
