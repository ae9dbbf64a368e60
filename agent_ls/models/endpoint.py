"""Where a provider is, and the key that it takes."""

from dataclasses import dataclass, field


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

    def without_key(self, text: str) -> str:
        """Returns the text with the key hidden, since some servers quote it in their errors."""
        return text.replace(self.key, "[key]") if len(self.key) >= 8 else text

    @property
    def how_to_set_key(self) -> str:
        if not self.key_variable:
            return f'Name the variable that holds one in "providers.{self.provider}.keyVariable".'
        return f'Set {self.key_variable}, or in VS Code run "agent-ls: Set API Key".'
