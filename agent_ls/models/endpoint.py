"""Where a provider is, and the key that it takes."""

from dataclasses import dataclass, field
from typing import get_args

from agent_ls.models.base import ModelError
from agent_ls.protocol.events import KeyProvider

_KEY_PROVIDERS: tuple[KeyProvider, ...] = get_args(KeyProvider)


@dataclass(frozen=True)
class Endpoint:
    # As in PROVIDER/NAME.
    provider: str
    # As people call it.
    label: str
    base_url: str
    # The variable or setting that names the address, for an error to point at.
    address_source: str
    key: str = field(default="", repr=False)
    key_variable: str | None = None
    # The settings define it. Otherwise it is built in, and variables give its address.
    is_custom: bool = False

    def without_key(self, text: str) -> str:
        """Returns the text with the key hidden, since some servers quote it in their errors."""
        return text.replace(self.key, "[key]") if len(self.key) >= 8 else text

    def key_error(self, message: str, detail: str = "") -> ModelError:
        """Returns an error about the key. An editor can set only a built-in provider's."""
        if self.is_custom or self.provider not in _KEY_PROVIDERS:
            return ModelError(message, detail=detail)
        return ModelError(message, detail=detail, remedy="setKey", provider=self.provider)

    def address_error(self, message: str, detail: str = "") -> ModelError:
        """Returns an error about the address. A corrected variable needs a restart."""
        return ModelError(message, detail=detail, remedy="retry" if self.is_custom else None)

    @property
    def how_to_set_key(self) -> str:
        if not self.key_variable:
            return f'Name the variable that holds one in "providers.{self.provider}.keyVariable".'
        if self.is_custom:
            return f"Set {self.key_variable}."
        return f'Set {self.key_variable}, or in VS Code run "agent-ls: Set API Key".'
