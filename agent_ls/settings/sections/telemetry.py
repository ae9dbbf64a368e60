"""Merges the `telemetry` settings. The file that names the collector also decides on content."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from agent_ls.settings.findings import KeyPath
from agent_ls.settings.layer import Layer
from agent_ls.settings.paths import needs_trust
from agent_ls.settings.policy.limit_check import nearest_name

_ENDPOINT_KEY = ("telemetry", "otlpEndpoint")
_TRACES_PATH = "/v1/traces"
_NAMES = {"telemetry": ("telemetry.includeContent", "includeContent", "openTelemetry")}


@dataclass(frozen=True)
class TelemetrySettings:
    """Where traces go, and what they hold."""

    endpoint: str
    include_content: bool
    # The file that names the endpoint.
    source: Path

    @property
    def url(self) -> str:
        """The address for traces. The endpoint may be that already, or the collector's base."""
        parts = urlsplit(self.endpoint)
        path = parts.path.rstrip("/").removesuffix(_TRACES_PATH) + _TRACES_PATH
        return parts._replace(path=path).geturl()

    @property
    def shown_url(self) -> str:
        """The same without the parts that can hold a password or a token."""
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def merge_telemetry(layers: Sequence[Layer]) -> TelemetrySettings | None:
    """Returns where traces go, or None if nothing is to be sent."""
    owner = _owner(layers)
    if not (owner and (endpoint := owner.values.telemetry.otlp_endpoint)):
        return None
    include_content = bool(owner.values.telemetry.include_content) and not content_ban(layers)
    return TelemetrySettings(endpoint, include_content, owner.file.path)


def content_ban(layers: Sequence[Layer]) -> str | None:
    """Returns why no trace may have content, if the administrator forbids it or may mean to."""
    for layer in (each for each in layers if each.is_administrators):
        section, file = layer.values.telemetry, f"the administrator's {layer.file.path}"
        if "include_content" in section.model_fields_set and not section.include_content:
            return f"{file} turns it off"
        if layer.errors or any(_is_about_telemetry(f.key_path) for f in layer.findings):
            return f"{file} has a mistake that may hide a ban on content"
    return None


def _is_about_telemetry(key_path: KeyPath) -> bool:
    """Returns whether a finding is under `telemetry`, or at a key that may be meant as that."""
    return any(nearest_name(str(key), _NAMES) for key in (*key_path[:1], *key_path[-1:]))


def telemetry_warnings(layers: Sequence[Layer]) -> Iterator[str]:
    """Yields a warning for each value under `telemetry` that does not do what it seems to."""
    owner, merged = _owner(layers), merge_telemetry(layers)
    for layer in layers:
        section, path = layer.values.telemetry, layer.file.path
        if needs_trust(layer.file.scope):
            if section.model_fields_set:
                yield (
                    f'{path}: "telemetry" is not in force. It counts only in your own settings '
                    "file, or the administrator's."
                )
            continue
        is_overruled = owner and owner is not layer and owner.file.scope == "system"
        why = f"{owner.file.path} names the collector" if owner and is_overruled else ""
        if why and section.otlp_endpoint not in (None, merged and merged.endpoint):
            yield f'{path}: "telemetry.otlpEndpoint" is not in force, because {why}.'
        if section.include_content in (None, bool(merged and merged.include_content)):
            continue
        if why:
            why += ", and so decides what it gets"
        elif layer is not owner:
            why = 'this file has no "telemetry.otlpEndpoint"'
        elif merged:
            why = content_ban(layers)
        if why:
            yield f'{path}: "telemetry.includeContent" is not in force, because {why}.'


def _owner(layers: Sequence[Layer]) -> Layer | None:
    """Returns the layer that names the collector: the administrator's, or else the user's.

    An address that is not valid counts, so that the administrator's typo lifts no limit.
    """
    naming = (
        layer
        for scope in ("system", "user")
        for layer in layers
        if layer.file.scope == scope
        and (
            layer.values.telemetry.otlp_endpoint
            or any(finding.key_path == _ENDPOINT_KEY for finding in layer.findings)
        )
    )
    return next(naming, None)
