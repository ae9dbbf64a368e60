"""Judges by its looks whether a value is ordinary, or could be a password."""

import re

from agent_ls.masking.detection.randomness import looks_random, split_words
from agent_ls.masking.placeholders import PLACEHOLDER

_MIN_LENGTH = 5
# No shape has this character, so it can stand for a placeholder during a search.
GAP = "\ufffc"
_REFERENCE = re.compile(
    r"\$\{[\w.]+(?::?[-?][^{}]{0,200})?\}|\{\{[ \w.|()'\"-]+\}\}|%\(\w+\)s|\$\([a-z]+ "
    r"|^(?:\$\(.*\)|[$#]\{.*\}|<.*>|%\w+%|\{[\w.]*\}|\[[A-Za-z_ -]*\])$"
    r"|^\$(?:[A-Z_][A-Z0-9_]*|[a-z_]+|env:\w+)$|^(?:env[:(]|file:|process\.env\.|os\.environ)"
)
_QUANTITY = re.compile(r"[-+]?\d{1,5}(?:\.\d+)*(?:ms|[smhd]|[kmg]i?b?)?", re.IGNORECASE)
_PATH = re.compile(
    r"(?:~?/|\.\.?[/\\]|[A-Za-z]:[/\\]|\\\\|\$\w+/)[\w ./\\~:@()-]*"
    r"|[\w./\\-]+\.(?:pem|key|crt|pub|p8|p12|pfx|jks|json|ya?ml|txt|env)"
)
_BASE64 = re.compile(r"[A-Za-z0-9+/]{16,}={0,2}")
_BLANKED = re.compile(r"\.\.\.|…|\*{3}|x{4}|X{4}|^\W*$|(?:^|[-_])(?:xxx|XXX)$")
# One of these marks the whole value as an example.
_EXAMPLE = re.compile(
    r"\byour|\b(?:change|replace) ?(?:me|this|it|with)|\bhere$|example|placeholder|redacted"
    r"|\b(?:dummy|sample|todo|insert|generate|enter)\b"
)
# A value that has only these words is a default, and the words occur everywhere.
_STOCK_WORD = re.compile(
    r"(?:my|some|super|top|not|test|dev|db|api|app|access|client|user|admin|root|the|a|no|new)?"
    r"(?:pass(?:wo?r?d|phrase)?|pwd?|secret|token|key|name)?s?"
    r"|true|false|yes|on|off|none|null|nil|undefined|empty|unset|unused|enabled|disabled|required"
    r"|optional|default|auto|always|never|local|localhost|development|production|staging|testing"
    r"|postgres|postgresql|mysql|mariadb|redis|mongo|mongodb|rabbitmq|minio|minioadmin|elastic"
    r"|guest|docker|ollama|lm|studio|demo|fake|mock|foo|bar|baz|foobar|string|value|basic|bearer"
    r"|oauth|jwt|auth|x|needed|set|real|random|private|public|include|omit|same|origin|database"
    r"|hidden|masked|github|session|email|id|login"
)
_PASSWORD_SYMBOL = re.compile(r"[!#$%^&*?~]|@(?![\w-]+\.)")


def is_ordinary(value: str) -> bool:
    """Returns whether a value is no secret under any name, such as a path or a stock example."""
    if len(value) < _MIN_LENGTH or len(set(value)) < 3 or _QUANTITY.fullmatch(value):
        return True
    if PLACEHOLDER.search(value) or _REFERENCE.search(value) or "x" * 8 in value.lower():
        return True
    if _PATH.fullmatch(value):
        return not (_BASE64.fullmatch(value) and looks_random(value))
    if looks_random(value):
        return False
    words = split_words(value)
    if (_BLANKED.search(value) and value.isascii()) or _EXAMPLE.search(" ".join(words)):
        return True
    is_plain = value.isascii() and not _PASSWORD_SYMBOL.search(value)
    return is_plain and all(_STOCK_WORD.fullmatch(word) for word in words)


def looks_like_password(value: str) -> bool:
    """Returns whether a value mixes kinds of characters as passwords do, and settings do not."""
    if not 8 <= len(value) <= 128 or re.search(r"[\s/,;]", value):
        return False
    lower, upper, digit = (bool(re.search(kind, value)) for kind in ("[a-z]", "[A-Z]", "[0-9]"))
    if _PASSWORD_SYMBOL.search(value.lstrip("#^~@*")):
        return lower + upper + digit >= 2 and not re.search(r"%[A-Za-z]\W|\.\*|\*\.", value)
    return lower and upper and value.isalnum() and len(re.findall("[0-9]", value)) >= 2


def without_placeholders(text: str) -> str:
    """Returns the text with a `GAP` for each placeholder."""
    return PLACEHOLDER.sub(GAP, text) if "secret:" in text else text
