"""Where a provider is, the API that it speaks, and the credentials that it takes."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, get_args
from urllib.parse import unquote

from agent_ls.models.base import ModelError
from agent_ls.models.prices import Price
from agent_ls.protocol.events import KeyProvider

Api = Literal["openai-chat", "openai-responses", "anthropic", "gemini"]
_KEY_PROVIDERS: tuple[KeyProvider, ...] = get_args(KeyProvider)
_HEADER_VALUE = re.compile(r"[ -~]*")
# For the name of a header, a variable or a parameter in an address.
HOLDS_A_KEY = re.compile(r"(?i)key|token|auth|secret|password|credential|cookie|_pat\b")


def keys_in_address(address: str) -> Iterator[str]:
    """Yields an address's password and the keys in its query, as written and as decoded."""
    place, _, query = address.partition("?")
    authority = place.partition("://")[2].partition("/")[0]
    user, colon, password = authority.rpartition("@")[0].partition(":")
    pairs = (pair.partition("=") for pair in query.split("&"))
    in_query = (v for name, _, v in pairs if HOLDS_A_KEY.search(name) or name in ("sig", "code"))
    for key in filter(None, [password if colon else user, *in_query]):
        yield from dict.fromkeys([key, unquote(key)])


@dataclass(frozen=True)
class CloudProject:
    """Where Vertex AI runs a model, for Google Cloud credentials."""

    # None stands for the credentials' own project.
    name: str | None
    location: str


@dataclass(frozen=True)
class Endpoint:
    """One provider under one set of settings and variables."""

    # As in PROVIDER/NAME.
    provider: str
    # As people call it.
    label: str
    api: Api | Literal["vertex"]
    base_url: str
    # The variable or setting that names the address, for an error to point at.
    address_source: str
    key: str = field(default="", repr=False)
    key_variable: str | None = None
    # A variable without which no request can be made, and that is not set.
    missing_variable: str | None = None
    headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    # The keys among those values.
    header_keys: tuple[str, ...] = field(default=(), repr=False)
    prices: tuple[tuple[str, Price], ...] = ()
    cloud_project: CloudProject | None = None
    # The settings give its address. Otherwise variables do.
    is_custom: bool = False

    def url(self, route: str, version: str = "") -> str:
        """Returns a route's address. `version` goes before it, unless the base ends in that."""
        base, mark, query = self.base_url.partition("?")
        base = base.rstrip("/")
        if version:
            base = f"{base.removesuffix(f'/{version}')}/{version}"
        return f"{base}/{route}{'&' if mark and '?' in route else mark}{query}"

    def headers_over(self, own: Mapping[str, str]) -> dict[str, str]:
        """Returns an API's own headers, with the user's added or in their place."""
        return {name.lower(): value for name, value in (*own.items(), *self.headers)}

    @property
    def is_openai_itself(self) -> bool:
        return bool(re.match(r"https://(\w+\.)?api\.openai\.com/", self.base_url))

    @property
    def bearer(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.key}"} if self.key else {}

    def without_key(self, text: str) -> str:
        """Returns the text with the keys hidden, since some servers quote them in their errors."""
        for key in (self.key, *self.header_keys, *keys_in_address(self.base_url)):
            text = text.replace(key, "[key]") if len(key) >= 8 else text
        return text

    def check_characters(self) -> None:
        """Raises ModelError if the key or a header has a character that HTTP cannot carry."""
        if not _HEADER_VALUE.fullmatch(self.key):
            raise self.key_error(
                f"The {self.label} API key has characters that no key has. Copy it again."
            )
        for name, value in self.headers:
            if not _HEADER_VALUE.fullmatch(value):
                raise ModelError(
                    f'"providers.{self.provider}.headers.{name}" has a character that a header '
                    "cannot have. Use only printable ASCII in it, and in its variables."
                )

    def key_error(self, message: str, detail: str = "") -> ModelError:
        """Returns an error about the key, which offers to set it if an editor can."""
        if self.provider in _KEY_PROVIDERS and self._takes_editors_key:
            return ModelError(message, detail=detail, remedy="setKey", provider=self.provider)
        return ModelError(message, detail=detail)

    def address_error(self, message: str, detail: str = "") -> ModelError:
        """Returns an error about the address. A corrected variable needs a restart."""
        return ModelError(message, detail=detail, remedy="retry" if self.is_custom else None)

    @property
    def how_to_set_key(self) -> str:
        if self._takes_editors_key:
            return f'Set {self.key_variable}, or in VS Code run "agent-ls: Set API Key".'
        if variable := self.missing_variable or self.key_variable:
            return f"Set {variable}."
        if self.headers:
            return f'Check "providers.{self.provider}.headers", and the variables in them.'
        return f'Name the variable that holds one in "providers.{self.provider}.keyVariable".'

    @property
    def _takes_editors_key(self) -> bool:
        variable = self.missing_variable or self.key_variable
        return self.provider in _KEY_PROVIDERS and variable == f"{self.provider.upper()}_API_KEY"
