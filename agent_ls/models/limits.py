"""Says which models the administrator allows, and at which addresses."""

import fnmatch
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from agent_ls.models.base import Model, ModelError
from agent_ls.models.endpoint import Endpoint
from agent_ls.models.providers import ProviderEntry, endpoint_of
from agent_ls.util.text import one_line

# A name can end up in an address, and a gateway may read a comma as a list of models.
_LEADS_ELSEWHERE = re.compile(r"\.\.|[?#%,\\]")
_GOOGLE_CLOUD = re.compile(r"https://[\w.-]+\.googleapis\.com", re.ASCII)


@dataclass(frozen=True)
class ModelLimits:
    """`allowedModels`. A provider's name proves nothing, so its address is limited too."""

    # PROVIDER/NAME, with `*` in a name. None allows every model, at any address.
    patterns: Sequence[str] | None = None
    # The setting and its file.
    source: str = ""
    # The administrator's own entries.
    providers: Mapping[str, ProviderEntry] = field(default_factory=dict)

    @property
    def exact_names(self) -> list[str]:
        """The allowed models that have no wildcard."""
        return [pattern for pattern in self.patterns or () if "*" not in pattern]

    def allows(self, model: str) -> bool:
        return self.patterns is None or any(_fits(each, model) for each in self.patterns)

    def allows_some_of(self, provider: str) -> bool:
        return self.patterns is None or any(p.startswith(f"{provider}/") for p in self.patterns)

    def refusal(self, model: str, endpoint: Endpoint | None = None) -> str | None:
        """Returns why PROVIDER/NAME must not be used at that endpoint, or None if it may."""
        if self.allows(model):
            return self.address_refusal(endpoint) if endpoint else None
        return f"The model {one_line(model, 200)} is forbidden by {self.source}. {self.summary}"

    def address_refusal(self, endpoint: Endpoint) -> str | None:
        """Returns a message unless the address is the administrator's, or the provider's own."""
        provider = endpoint.provider
        if self.patterns is None:
            return None
        own = endpoint_of(provider, {}, self.providers.get(provider))
        is_vertex = endpoint.api == "vertex" and _GOOGLE_CLOUD.fullmatch(endpoint.base_url)
        if endpoint.base_url == own.base_url or is_vertex:
            return None
        cure = "Remove it, or ask" if own.base_url else "Ask"
        return (
            f"The address for {provider} from {endpoint.address_source} is forbidden by "
            f'{self.source}. {cure} the administrator to set "providers.{provider}.baseUrl" there.'
        )

    def check(self, model: Model, name: str) -> None:
        """Raises ModelError unless an open model may be sent a request under this name."""
        if refusal := self.refusal(f"{model.provider}/{name}", getattr(model, "endpoint", None)):
            raise ModelError(refusal, remedy="chooseModel")

    @property
    def summary(self) -> str:
        """A sentence that lists what is allowed."""
        return f"Allowed models: {', '.join(self.patterns or ()) or 'none'}."


def _fits(pattern: str, model: str) -> bool:
    if model.startswith("ollama/"):
        pattern, model = (each.removesuffix(":latest") for each in (pattern, model))
    if pattern == model:
        return True
    only_stars = re.sub(r"[?[]", r"[\g<0>]", pattern)
    return not _LEADS_ELSEWHERE.search(model) and fnmatch.fnmatchcase(model, only_stars)
