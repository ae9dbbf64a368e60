"""Merges the `providers` of the settings files, and finds those that no file defines."""

from collections.abc import Iterator, Sequence

from agent_ls.models.catalog import unknown_provider
from agent_ls.models.providers import BUILT_IN
from agent_ls.settings.findings import Finding
from agent_ls.settings.layer import Layer
from agent_ls.settings.schema.providers import Provider


def merge_providers(layers: Sequence[Layer]) -> dict[str, Provider]:
    """Returns each provider's entry. One with an address replaces the earlier, others add to it.

    So a key never follows a provider to a new address, and adding a price never leaves a gateway.
    """
    merged: dict[str, Provider] = {}
    for name, entry in (item for layer in layers for item in layer.values.providers.items()):
        if not entry.base_url and (earlier := merged.get(name)):
            merged[name] = Provider.model_construct(
                base_url=earlier.base_url,
                key_variable=entry.key_variable or earlier.key_variable,
                api=entry.api or earlier.api,
                headers=earlier.headers | entry.headers,
                prices=earlier.prices | entry.prices,
            )
        elif entry.base_url or name in BUILT_IN:
            merged[name] = entry
    return merged


def unknown_providers(layer: Layer, layers: Sequence[Layer]) -> Iterator[Finding]:
    """Yields an error for each provider that the layer names, and that has no address."""
    merged, model = merge_providers(layers), layer.values.model
    # These have an error of their own, so the model needs none.
    faulty = {
        finding.key_path[1]
        for other in layers
        for finding in other.findings
        if finding.stops and finding.key_path[:1] == ("providers",) and finding.key_path[1:]
    }
    for name in (name for name in layer.values.providers if name not in {*merged, *faulty}):
        faulty.add(name)
        message = f"providers.{name}.baseUrl: Field required, since no other file gives it."
        yield Finding("error", message, ("providers", name))
    if (
        model
        and model.partition("/")[0] not in faulty
        and (problem := unknown_provider(model, merged))
    ):
        yield Finding("error", f"model: {problem}", ("model",))
