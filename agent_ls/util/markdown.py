"""Puts text into Markdown so that it stays text."""

import re


def escaped(text: str) -> str:
    """Returns the text on one line, with all that could be markup escaped."""
    return re.sub(r"[\\`*[\]<]|(?<![^\W_])_", r"\\\g<0>", " ".join(text.split()))


def fenced(text: str, language: str = "text") -> str:
    """Returns the text as a code block, with a fence that nothing in it can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"
