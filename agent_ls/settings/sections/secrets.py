"""Merges the `secrets` settings. They add up, and a project's can only restrict."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from agent_ls.settings.layer import Layer
from agent_ls.settings.paths import needs_trust
from agent_ls.settings.policy.administrator import Administrator

DEFAULT_FILES = (".env*",)


@dataclass(frozen=True)
class SecretSettings:
    """What is masked besides the values that hooks report."""

    mask: bool = False
    files: tuple[str, ...] = DEFAULT_FILES
    # Names, each with its regular expression. Two files may use one name.
    patterns: tuple[tuple[str, str], ...] = ()
    ignore: tuple[str, ...] = ()

    def adding(self, other: "SecretSettings") -> "SecretSettings":
        return SecretSettings(
            self.mask or other.mask,
            tuple(dict.fromkeys((*self.files, *other.files))),
            tuple(dict.fromkeys((*self.patterns, *other.patterns))),
            tuple(dict.fromkeys((*self.ignore, *other.ignore))),
        )


def merge_secrets(layers: Sequence[Layer]) -> SecretSettings:
    merged, is_required = SecretSettings(), Administrator.of(layers).requires_masking
    for layer in layers:
        section = layer.values.secrets
        may_ignore = layer.is_administrators if is_required else not needs_trust(layer.file.scope)
        ignore = tuple(section.ignore) if may_ignore else ()
        patterns = tuple(section.patterns.items())
        merged = merged.adding(
            SecretSettings(bool(section.mask), (*section.files,), patterns, ignore)
        )
    return merged


def secrets_warnings(layers: Sequence[Layer]) -> Iterator[str]:
    """Yields a warning for each file whose `secrets` does not do what it seems to."""
    on = next((layer.file.path for layer in layers if layer.values.secrets.mask), None)
    administrator = Administrator.of(layers)
    for layer in layers:
        section, path = layer.values.secrets, layer.file.path
        if section.ignore and administrator.requires_masking and not layer.is_administrators:
            yield (
                f'{path}: "secrets.ignore" is not in force, '
                f"since {administrator.path} requires masking."
            )
        elif section.ignore and needs_trust(layer.file.scope):
            yield f'{path}: "secrets.ignore" counts only in your own settings file. Move it there.'
        if on and section.mask is False:
            yield f'{path}: "secrets.mask" is false, but {on} turns it on, so it is on.'
        elif not on and section.mask is None and (section.files or section.patterns):
            yield f'{path}: "secrets" is not in force. Add "mask": true to it.'
