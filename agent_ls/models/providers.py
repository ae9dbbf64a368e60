"""Works out a provider's endpoint from what is built in, the variables and the settings."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Protocol

from agent_ls.models.endpoint import HOLDS_A_KEY, Api, CloudProject, Endpoint, keys_in_address
from agent_ls.models.openai.ollama import address_of
from agent_ls.models.prices import Price

_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)\}|\$([A-Za-z_]\w*)")


@dataclass(frozen=True)
class BuiltIn:
    label: str
    api: Api
    address_variable: str
    address: str
    key_variables: tuple[str, ...] = ()
    default_model: str | None = None


BUILT_IN = {
    "gemini": BuiltIn(
        "Gemini",
        "gemini",
        "GOOGLE_GEMINI_BASE_URL",
        "https://generativelanguage.googleapis.com",
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        "gemini-4-hydrogen",
    ),
    "anthropic": BuiltIn(
        "Anthropic",
        "anthropic",
        "ANTHROPIC_BASE_URL",
        "https://api.anthropic.com",
        ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
        "claude-sonnet-5-6",
    ),
    "openai": BuiltIn(
        "OpenAI",
        "openai-chat",
        "OPENAI_BASE_URL",
        "https://api.openai.com/v1",
        ("OPENAI_API_KEY",),
        "gpt-6.2-sol",
    ),
    "ollama": BuiltIn("Ollama", "openai-chat", "OLLAMA_HOST", ""),
}
KEY_VARIABLES = tuple(name for built_in in BUILT_IN.values() for name in built_in.key_variables)


class PriceEntry(Protocol):
    def as_price(self) -> Price: ...


class ProviderEntry(Protocol):
    """What the settings say of a provider. Only a built-in one may have no address."""

    @property
    def base_url(self) -> str | None: ...

    @property
    def key_variable(self) -> str | None: ...

    @property
    def api(self) -> Api | None: ...

    @property
    def headers(self) -> Mapping[str, str]: ...

    @property
    def prices(self) -> Mapping[str, PriceEntry]: ...


def endpoint_of(provider: str, environ: Mapping[str, str], entry: ProviderEntry | None) -> Endpoint:
    """Returns a provider's endpoint. What the settings give wins over the usual variables."""
    environ = {name: value.strip() for name, value in environ.items() if value.strip()}
    if provider == "gemini" and _wants_vertex(environ) and not (entry and entry.base_url):
        endpoint = _vertex(environ)
    elif provider in BUILT_IN:
        endpoint = _built_in(provider, environ)
    else:
        endpoint = Endpoint(provider, provider, "openai-chat", "", "")
    if entry:
        endpoint = _with_entry(endpoint, entry, environ)
    if endpoint.is_openai_itself and not (entry and entry.api):
        endpoint = replace(endpoint, api="openai-responses")
    return replace(endpoint, missing_variable=_missing_variable(endpoint, entry, environ))


def key_variables(entry: ProviderEntry) -> Iterator[str]:
    """Yields the variables that hold a provider's keys, those in its headers included."""
    yield from filter(None, [entry.key_variable])
    for header, text in entry.headers.items():
        yield from (name for name in _variables_in(text) if HOLDS_A_KEY.search(f"{header} {name}"))


def written_keys(entry: ProviderEntry) -> Iterator[tuple[str, str]]:
    """Yields each key that is written in a header or in the address, with where it is."""
    yield from (("baseUrl", key) for key in keys_in_address(entry.base_url or ""))
    for header, text in entry.headers.items():
        if HOLDS_A_KEY.search(header) and not _variables_in(text):
            # Without a scheme before it, such as Bearer.
            yield header, text.strip().rpartition(" ")[2]


def _built_in(provider: str, environ: Mapping[str, str]) -> Endpoint:
    built_in = BUILT_IN[provider]
    address = environ.get(built_in.address_variable, built_in.address)
    return Endpoint(
        provider,
        built_in.label,
        built_in.api,
        address_of(address) if provider == "ollama" else address.rstrip("/"),
        built_in.address_variable,
        key=next((environ[name] for name in built_in.key_variables if name in environ), ""),
        key_variable=next(iter(built_in.key_variables), None),
    )


def _wants_vertex(environ: Mapping[str, str]) -> bool:
    switch = environ.get("GOOGLE_GENAI_USE_ENTERPRISE") or environ.get("GOOGLE_GENAI_USE_VERTEXAI")
    for_vertex = {"GOOGLE_CLOUD_PROJECT", "GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_API_KEY"}
    # Version 0.1.0 did not read the switch, and a key of the Gemini API alone must keep working.
    is_set_up = bool(for_vertex & environ.keys()) or "GEMINI_API_KEY" not in environ
    return (switch or "").lower() in ("true", "1") and is_set_up


def _vertex(environ: Mapping[str, str]) -> Endpoint:
    """Returns Vertex AI's endpoint. As in google-genai, a project wins over an API key."""
    project, location = environ.get("GOOGLE_CLOUD_PROJECT"), environ.get("GOOGLE_CLOUD_LOCATION")
    key = "" if project else environ.get("GOOGLE_API_KEY", "")
    location = "global" if key or not location else location.lower()
    hosts = {"global": "aiplatform", "us": "aiplatform.us.rep", "eu": "aiplatform.eu.rep"}
    host = hosts.get(location, f"{location}-aiplatform")
    address = environ.get("GOOGLE_VERTEX_BASE_URL")
    return Endpoint(
        "gemini",
        "Vertex AI",
        "vertex",
        (address or f"https://{host}.googleapis.com").rstrip("/"),
        "GOOGLE_VERTEX_BASE_URL" if address else "GOOGLE_CLOUD_LOCATION",
        key=key,
        key_variable="GOOGLE_API_KEY" if key else None,
        cloud_project=None if key else CloudProject(project, location),
    )


def _with_entry(endpoint: Endpoint, entry: ProviderEntry, environ: Mapping[str, str]) -> Endpoint:
    if entry.base_url:
        address = address_of(entry.base_url) if endpoint.provider == "ollama" else entry.base_url
        source = f'"providers.{endpoint.provider}.baseUrl"'
        endpoint = replace(
            endpoint, base_url=address.rstrip("/"), address_source=source, is_custom=True
        )
    if entry.key_variable:
        key = environ.get(entry.key_variable, "")
        endpoint = replace(endpoint, key=key, key_variable=entry.key_variable)
    return replace(
        endpoint,
        api=entry.api if entry.api and endpoint.api != "vertex" else endpoint.api,
        headers=tuple(
            (name, _VARIABLE.sub(lambda found: environ.get(found[1] or found[2], ""), text).strip())
            for name, text in entry.headers.items()
        ),
        header_keys=(
            *(environ[name] for name in key_variables(entry) if name in environ),
            *(key for _, key in written_keys(entry)),
        ),
        prices=tuple((name, price.as_price()) for name, price in entry.prices.items()),
    )


def _missing_variable(
    endpoint: Endpoint, entry: ProviderEntry | None, environ: Mapping[str, str]
) -> str | None:
    headers = entry.headers if entry else {}
    needed = [name for text in headers.values() for name in _variables_in(text)]
    # A server of one's own at OPENAI_BASE_URL often takes no key, and a header may stand for one.
    is_optional = (endpoint.provider == "openai" and not endpoint.is_openai_itself) or any(
        map(HOLDS_A_KEY.search, headers)
    )
    is_needed = bool(entry and entry.key_variable) or not is_optional
    if endpoint.key_variable and is_needed and not endpoint.key:
        return endpoint.key_variable
    return next((name for name in needed if name not in environ), None)


def _variables_in(text: str) -> list[str]:
    return [braced or bare for braced, bare in _VARIABLE.findall(text)]
