"""Finds secrets in any text by their shapes."""

import re
from collections.abc import Iterable

from agent_ls.masking.detection.assignments import find_assigned
from agent_ls.masking.detection.gitleaks import find_tokens
from agent_ls.masking.detection.private_keys import find_private_keys
from agent_ls.masking.detection.urls import url_passwords
from agent_ls.masking.detection.values import GAP, without_placeholders
from agent_ls.masking.secret import Secret

_SOURCE = "found by its shape"
# An escape or a colour code ends in a letter, which would hide that a token starts after it.
_SEPARATOR = re.compile(r"\\[nrt]|\x1b\[[\d;]{0,20}[mK]")


def find_shapes(text: str) -> list[Secret]:
    """Returns the tokens, private keys and passwords in a text, each once. Use a thread."""
    text = without_placeholders(text)
    keys = find_private_keys(text)
    in_keys = "\n".join(keys)[:100_000]
    # A rule that knows the token names it better than one that knows the command around it.
    tokens = sorted(
        find_tokens(_SEPARATOR.sub(" ", text)), key=lambda token: token[0].startswith("curl-")
    )
    return distinct(
        Secret(value, kind, _SOURCE)
        for kind, value in (
            *(("private-key", body) for body in keys),
            # A part of a key can have a token's shape by chance.
            *((kind, value) for kind, value in tokens if value not in in_keys),
            *(("url-password", password) for password in url_passwords(text)),
            *(("generic-api-key", value) for value in find_assigned(text)),
        )
        if GAP not in value
    )


def distinct(secrets: Iterable[Secret]) -> list[Secret]:
    """Returns the first secret with each value."""
    by_value: dict[str, Secret] = {}
    for secret in secrets:
        by_value.setdefault(secret.value, secret)
    return list(by_value.values())
