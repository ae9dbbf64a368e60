"""Provider keys: kept from child processes, and out of all that is stored or shown."""

from collections.abc import Mapping, Sequence

from agent_ls.models.catalog import KEY_VARIABLES

# Local servers take stand-ins such as "ollama", which are ordinary words elsewhere.
_MIN_KEY_CHARS = 16


class Keys:
    def __init__(
        self, environ: Mapping[str, str], variables: Sequence[str] = KEY_VARIABLES
    ) -> None:
        self.variables = variables
        self._environ = environ

    def withheld(self, passed: Sequence[str]) -> list[str]:
        return [name for name in self.variables if name in self._environ and name not in passed]

    def env_for_children(self, passed: Sequence[str]) -> dict[str, str]:
        withheld = self.withheld(passed)
        return {k: v for k, v in self._environ.items() if k not in withheld} | {"AGENT_LS": "1"}

    def hidden_in(self, text: str) -> str:
        for name in self.variables:
            if len(key := self._environ.get(name, "").strip()) >= _MIN_KEY_CHARS:
                text = text.replace(key, f"[{name}]")
        return text
