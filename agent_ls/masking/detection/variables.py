"""Finds the secrets among names with values, such as an environment or HTTP headers."""

import re
from collections.abc import Mapping

from agent_ls.masking.detection.entries import read_entries
from agent_ls.masking.detection.names import Naming, judge_name
from agent_ls.masking.detection.private_keys import find_private_keys
from agent_ls.masking.detection.randomness import looks_random
from agent_ls.masking.detection.shapes import distinct
from agent_ls.masking.detection.urls import is_address, secret_parts
from agent_ls.masking.detection.values import is_ordinary, looks_like_password
from agent_ls.masking.secret import Secret

_SCHEME = re.compile(r"(?:bearer|basic|token|bot|api-?key) +(?=\S+$)", re.IGNORECASE)
_HOST_OR_ADDRESS = re.compile(r"(?:[\w.+-]+@)?(?:[a-z0-9-]+\.)+[a-z]{2,12}(?::\d+)?(?:/\S*)?")
_JSON_OBJECT = re.compile(r'\{\s*"[^"]+"\s*:')
_PUBLIC = re.compile(r"-----BEGIN |(?:ssh|ecdsa)-[\w-]+ AAAA")


def find_in_variables(variables: Mapping[str, str], source: str) -> list[Secret]:
    """Returns the values that are secret by their names, and the secret parts of URLs."""
    return distinct(
        Secret(part, name, source)
        for name, value in variables.items()
        for part in secret_values(name, value)
    )


def secret_values(name: str, value: str, *, by_looks: bool = False) -> list[str]:
    """Returns the value or its secret parts. With `by_looks`, its name need not say so."""
    value = value.strip()
    if keys := find_private_keys(value):
        return keys
    if _JSON_OBJECT.match(value):
        return [
            part
            for entry in read_entries(value)
            for spelling in entry.spellings
            for part in secret_values(entry.name or name, spelling, by_looks=by_looks)
        ]
    naming = judge_name(name)
    is_named = naming in (Naming.SECRET, Naming.MAYBE)
    if is_address(value):
        return list(secret_parts(value, in_path=by_looks or is_named or "hook" in name.lower()))
    if scheme := _SCHEME.match(value):
        value = value[scheme.end() :]
    if _PUBLIC.match(value):
        return []
    if naming is Naming.SECRET or (is_named and _is_more_than_words(value)):
        lines = [line for line in map(str.strip, value.splitlines()) if not is_ordinary(line)]
        return ["\n".join(lines)] if lines else []
    # Options such as `-Ddb.password=...` have names of their own.
    parts = list(secret_parts(value, in_path=False))
    return parts or (_secret_by_looks(value) if by_looks else [])


def _secret_by_looks(value: str) -> list[str]:
    words = [value] if looks_like_password(value) else filter(looks_random, value.split())
    return [word for word in words if not (_HOST_OR_ADDRESS.fullmatch(word) or is_ordinary(word))]


def _is_more_than_words(value: str) -> bool:
    has_number = len(value) >= 7 and " " not in value and bool(re.search(r"\d", value))
    return has_number or looks_random(value) or looks_like_password(value)
