"""Merges the `secrets` settings. They only restrict, so they add up and need no trust."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from agent_ls.settings.layer import Layer

DEFAULT_FILES = (".env*",)


@dataclass(frozen=True)
class SecretSettings:
    """What is masked besides the values that hooks report."""

    mask: bool = False
    files: tuple[str, ...] = DEFAULT_FILES
    # Names, each with its regular expression. Two files may use one name.
    patterns: tuple[tuple[str, str], ...] = ()

    def adding(self, other: "SecretSettings") -> "SecretSettings":
        return SecretSettings(
            self.mask or other.mask,
            tuple(dict.fromkeys((*self.files, *other.files))),
            tuple(dict.fromkeys((*self.patterns, *other.patterns))),
        )


def merge_secrets(layers: Sequence[Layer]) -> SecretSettings:
    merged = SecretSettings()
    for section in (layer.values.secrets for layer in layers):
        own = SecretSettings(bool(section.mask), (*section.files,), (*section.patterns.items(),))
        merged = merged.adding(own)
    return merged


def secrets_warnings(layers: Sequence[Layer]) -> Iterator[str]:
    """Yields a warning for each file whose `secrets` does not do what it seems to."""
    on = next((layer.file.path for layer in layers if layer.values.secrets.mask), None)
    for layer in layers:
        section, path = layer.values.secrets, layer.file.path
        if on and section.mask is False:
            yield f'{path}: "secrets.mask" is false, but {on} turns it on, so it is on.'
        elif not on and section.mask is None and (section.files or section.patterns):
            yield f'{path}: "secrets" is not in force. Add "mask": true to it.'
