"""How a placeholder is spelled, and how text that only looks like one is told apart."""

import re

_MAX_KIND_CHARS = 40
_KIND = rf"[A-Za-z0-9_.-]{{1,{_MAX_KIND_CHARS}}}"
PLACEHOLDER = re.compile(rf"\[secret:{_KIND}:[0-9]{{1,9}}\]")
# All that starts like one. With `not-`, once or more, it stands for the same with one `not-` less.
OPENING = re.compile(r"\[(?P<escapes>(?:not-)*+)secret:(?=[A-Za-z0-9_.-])")
# What is left of one that has lost its brackets, or was escaped for a URL or a pattern.
_COLON = r"(?:\\?:|%3[Aa])"
MISSPELLED = re.compile(rf"(?i:secret){_COLON} ?(?P<kind>{_KIND}){_COLON}(?P<number>[0-9]{{1,9}})")

EXPLANATION = """\
# Secrets
- Text such as [secret:KIND:1] is a placeholder for a value that is hidden from you. The real \
files and output have the value. The same placeholder is always the same value.
- Copy a placeholder exactly, in edits and summaries too. In a call it stands for the value. Keep \
the quotes around it as they are.
- Putting a value where it was not (another file, a command, a URL, an MCP call) asks the \
developer. Prefer to have code read it from its variable or file. \
To move one, add it before you remove it.
- Never try to learn a value, such as by encoding or slicing it.
- [not-secret:...] is ordinary text, which really has one "not-" less. Copy it as you see it."""


def kind_of(name: str) -> str:
    """Returns any name in the form that a placeholder can hold."""
    return re.sub(r"[^A-Za-z0-9_.-]+", "-", name).strip("-")[:_MAX_KIND_CHARS] or "value"


def placeholder(kind: str, number: int | str) -> str:
    return f"[secret:{kind}:{number}]"


def may_have_placeholder(text: str) -> bool:
    """Returns whether the text could have one, however it is spelled. It is quick."""
    return "secret" in text.lower()


def escape(text: str) -> str:
    """Returns the text without anything that would be taken for a placeholder."""
    return OPENING.sub(lambda match: f"[not-{match[0][1:]}", text)


def unescape(escaped: str) -> str:
    """Returns the text that one escaped opening stands for."""
    return escaped.replace("not-", "", 1)
