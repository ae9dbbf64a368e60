"""Prices and context windows, from the data that comes with genai-prices. It makes no request."""

import contextlib
import functools
import re
import runpy
import threading
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from agent_ls.models.base import Tokens

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, Provider

# Nobody can host these themselves, so behind a gateway their maker's list is the best estimate.
_MAKERS = {"claude-": "anthropic", "gemini-": "google", r"gpt-\d|o\d": "openai"}
_one_reader = threading.Lock()

# A model's name, with the id or the address of its provider.
_Query = tuple[str, str | None, str | None]


@dataclass(frozen=True)
class Price:
    """A price from the settings, in US dollars for a million tokens."""

    input: float
    output: float
    cached_input: float

    def cost_of(self, tokens: Tokens) -> float:
        cached = min(tokens.cached, tokens.input)
        read = (tokens.input - cached) * self.input + cached * self.cached_input
        return (read + tokens.output * self.output) / 1_000_000


@dataclass(frozen=True)
class Listing:
    """One model's entry in the price list."""

    _provider: "Provider"
    _model: "ModelInfo"
    # Otherwise it is the maker's, and was found by the model's name alone.
    is_of_this_address: bool

    @property
    def context_tokens(self) -> int | None:
        return self._model.context_window

    def cost_of(self, tokens: Tokens) -> float | None:
        """Returns US dollars, or None if the counts contradict each other."""
        from genai_prices import Usage

        try:
            usage = Usage(
                input_tokens=tokens.input,
                output_tokens=tokens.output,
                cache_read_tokens=tokens.cached,
                cache_write_tokens=tokens.cache_written,
            )
            return float(self._model.calc_price(usage, self._provider).total_price)
        except ValueError:
            return None


def find_listing(base_url: str, name: str) -> Listing | None:
    """Returns the entry of the model at that address. A new name is slow, so use a thread."""
    # Bedrock writes a name as in us.anthropic.claude-haiku-4-5-20251001-v1:0.
    bare = re.sub(r"^.*/|(?<![\w.-])[\w.-]*\.(?=claude-)|-v\d+:\d+$", "", name.lower())
    maker = next((maker for start, maker in _MAKERS.items() if re.match(start, bare)), None)
    # The list has Bedrock under its older address only.
    base_url = re.sub(
        r"bedrock-mantle(\.[\w-]+)\.api\.aws", r"bedrock-runtime\1.amazonaws.com", base_url
    )
    # Only a hosted service is listed, and none of them is on plain HTTP.
    queries: list[_Query] = [(name, None, base_url)] if base_url.startswith("https://") else []
    if maker:
        queries.append((bare, maker, None))
    with _one_reader:
        return _look_up(*queries) if queries else None


@functools.lru_cache(maxsize=256)
def _look_up(*queries: _Query) -> Listing | None:
    """Returns the first entry that is found. The rest of the list is freed, since it is 6 MiB."""
    from genai_prices.data_snapshot import DataSnapshot

    # Unlike an import, this keeps no reference to the module.
    providers = runpy.run_module("genai_prices.data")["providers"]
    price_list = DataSnapshot(providers, from_auto_update=False)
    for name, provider_id, url in queries:
        with contextlib.suppress(LookupError):
            provider, model = price_list.find_provider_model(name, None, provider_id, url)
            return Listing(replace(provider, models=[model]), model, bool(url))
    return None
