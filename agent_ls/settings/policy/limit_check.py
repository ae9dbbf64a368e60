"""Finds the limits in the administrator's file that a slip would leave without effect."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from agent_ls.settings.findings import Finding, KeyPath, change_to, written
from agent_ls.util.jsonc import Json
from agent_ls.util.text import closest

# Each limit, with the other names that people try for it.
_LISTS = {
    "allowedModes": ("modesAllowed",),
    "allowedModels": ("modelsAllowed",),
    "allowedMcpServers": ("mcpServersAllowed", "allowedMcp"),
}
_SWITCHES = {
    (): {
        "sandbox": ("sandboxing",),
        "sandbox.enabled": ("enableSandbox", "requireSandbox"),
        "secrets": (),
        "secrets.mask": ("maskSecrets",),
    },
    ("sandbox",): {"sandbox.enabled": ("enabled", "required")},
    ("secrets",): {"secrets.mask": ("mask", "masked", "masking", "enabled")},
}
_LIMITS = {tuple(name.split(".")) for name in (*_LISTS, *_SWITCHES[()])}
# Lower, and an unrelated key such as `allowedRoles` would pass for a limit.
_LIKENESS = 0.85
# Their keys are names that the administrator chooses, such as the variable ALLOWED_MODELS.
_FREE_NAMES = ("env", "headers", "patterns", "prices")


def check_limits(raw: Json) -> Iterator[Finding]:
    """Yields an error that breaks the policy for each limit that is misspelled, misplaced or null.

    Any other unknown key is only a warning, as it was in version 0.1.0.
    """
    for key_path, value in _entries(raw, ()):
        name = written(key_path)
        if key_path in _LIMITS:
            if value is None and name not in ("sandbox", "secrets"):
                message = f'"{name}" is null. Give it a value, or remove it.'
                yield Finding("error", message, key_path, stops="always")
        elif meant := _meant_limit(key_path, value):
            *parents, key = meant.split(".")
            is_in_place = key_path[:-1] == tuple(parents)
            where = f'inside "{parents[0]}"' if parents else "at the top of the file"
            hint = f'"{key}"' if is_in_place else f'"{key}", {where}'
            message = f'"{name}" is not a setting. Did you mean {hint}?'
            fix = change_to(key if is_in_place else None)
            yield Finding("error", message, key_path, is_on_key=True, fix=fix, stops="always")


def nearest_name(key: str, names: Mapping[str, Sequence[str]]) -> str | None:
    """Returns the name of which the key is a near miss. Each name comes with its other forms."""
    by_form = {_letters(form): name for name, forms in names.items() for form in (name, *forms)}
    form = closest(_letters(key), by_form, _LIKENESS)
    return by_form[form] if form else None


def _meant_limit(key_path: KeyPath, value: Any) -> str | None:
    parents, key = key_path[:-1], str(key_path[-1])
    if parents in (("mcpServers",), ("providers",)) and isinstance(value, dict):
        return None  # It is the name of an entry.
    switches = next((names for place, names in _SWITCHES.items() if place == parents), {})
    return nearest_name(key, {**_LISTS, **switches})


def _entries(holder: Json, parents: KeyPath) -> Iterator[tuple[KeyPath, Any]]:
    for key, value in holder.items():
        yield (*parents, key), value
        if isinstance(value, dict) and key not in _FREE_NAMES:
            yield from _entries(value, (*parents, key))


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name)
