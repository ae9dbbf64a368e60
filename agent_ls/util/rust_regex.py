"""Compiles patterns with Rust's regex engine, which pydantic has. It never backtracks."""

import re
from collections.abc import Callable

from pydantic_core import SchemaError, SchemaValidator, core_schema

Test = Callable[[str], bool]


def rust_regex(pattern: str) -> Test:
    """Returns a test of whether a text has a match. Raises ValueError if the pattern is invalid.

    A text with a lone surrogate never matches, so pass a file's name through `printable`.
    """
    try:
        validator = SchemaValidator(
            core_schema.str_schema(pattern=pattern, regex_engine="rust-regex")
        )
    except SchemaError as error:
        raise ValueError(str(error).rpartition("rror: ")[2].rstrip(".")) from None
    return validator.isinstance_python


def escape(text: str) -> str:
    """Returns the pattern that matches exactly this text."""
    return re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", text)


def printable(name: str) -> str:
    """Returns a file's name without the surrogates that stand for its invalid bytes."""
    return name if name.isascii() else re.sub("[\ud800-\udfff]", "\ufffd", name)
