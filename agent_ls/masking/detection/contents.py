"""Finds the secrets in the text of a file that is meant to hold some."""

import re
from collections.abc import Iterator

from agent_ls.masking.detection.entries import Entry, read_entries
from agent_ls.masking.detection.randomness import looks_random
from agent_ls.masking.detection.shapes import distinct, find_shapes
from agent_ls.masking.detection.variables import secret_values
from agent_ls.masking.secret import Secret

_EXAMPLE_FILE = re.compile(r"[._-](?:example|sample|template|dist)(?:[._-]|$)", re.IGNORECASE)
_PEM_BLOCK = re.compile(r"-----BEGIN [A-Z0-9 ]{1,60}-----([\w+/=\s]+)")
_LONE_VALUE = re.compile(r"[^\s=#{\[][^\s=]*={0,2}")
_NAME_OF_ACCOUNT = re.compile(
    r"""(?im)(?:user(?:name)?|db(?:_name)?|database)["']? ?[:=] ?["']?([\w-]+)["']?,?\r?$"""
)
_NAMELESS = "secret"


def find_in_file(text: str, file_name: str, source: str) -> list[Secret]:
    """Returns the file's secrets. In an example file, only random-looking values count."""
    shapes = [Secret(shape.value, shape.kind, source) for shape in find_shapes(text)]
    secrets = distinct([*_named_secrets(text, file_name, source), *shapes])
    # A password that is also the name of its user or database hides nothing, and is everywhere.
    names = set(_NAME_OF_ACCOUNT.findall(text))
    secrets = [each for each in secrets if each.value not in names or looks_random(each.value)]
    if _EXAMPLE_FILE.search(file_name):
        return [secret for secret in secrets if looks_random(secret.value)]
    return secrets


def _named_secrets(text: str, file_name: str, source: str) -> Iterator[Secret]:
    lone = text.strip()
    # A lone word in an `.envrc` is a command.
    if _LONE_VALUE.fullmatch(lone) and not lone.endswith("=") and file_name != ".envrc":
        entries = [Entry(_NAMELESS, (lone,))]
    else:
        entries = read_entries(text)
    pem_lines = {line for block in _PEM_BLOCK.findall(text) for line in block.split()}
    for entry in entries:
        # The lines of a key or a certificate are not values of their own.
        for spelling in dict.fromkeys(s for s in entry.spellings if s not in pem_lines):
            for value in secret_values(entry.name, spelling, by_looks=True):
                is_safe = entry.name and value not in entry.name and not looks_random(entry.name)
                yield Secret(value, entry.name if is_safe else _NAMELESS, source)
