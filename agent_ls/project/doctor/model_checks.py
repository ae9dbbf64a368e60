"""Doctor's checks of the model."""

from collections.abc import AsyncIterator

from agent_ls.models.base import BadRequestError, Model, ModelError, NotFoundError, Tokens
from agent_ls.models.catalog import Catalog
from agent_ls.project.doctor.live_check import check_live
from agent_ls.protocol.private import Check
from agent_ls.settings.merged import Settings
from agent_ls.settings.paths import Paths
from agent_ls.util.text import closest

# Our own instructions and tools take about 2,000.
_SMALL_WINDOW = 16_000
_TRY_IT = "`agent-ls doctor --live` tries it."


async def model_checks(
    catalog: Catalog, settings: Settings, paths: Paths, *, is_live: bool
) -> AsyncIterator[Check]:
    """Checks the model in use. If none is chosen, `is_live` tries each provider's default."""
    names = await catalog.candidates(settings.model)
    if not names:
        yield Check(topic="model", status="error", message=str(await catalog.no_model_error()))
    if len(names) > 1:
        cure = f'Set "model" in {paths.user_settings} to one, such as {" or ".join(names)}.'
        yield Check(topic="model", status="warning", message=f"Several are set up. {cure}")
    for name in names if is_live or len(names) == 1 else ():
        topic = "model"
        try:
            model = catalog.open(name)
            await model.connect()
            if model.provider == "script":
                yield Check(topic=topic, status="ok", message=f"{name} is scripted.")
                continue
            if is_live:  # It shows more than the provider's list does.
                topic = "live"
                yield await check_live(model, settings)
            elif problem := await _why_not_on_offer(catalog, model):
                yield Check(topic=topic, status="warning", message=f"{problem} {_TRY_IT}")
                continue
            yield await _limits(catalog, model, settings)
        except ModelError as error:
            yield Check(topic=topic, status="error", message=str(error))


async def _why_not_on_offer(catalog: Catalog, model: Model) -> str | None:
    """Looks for the model in its provider's list, which spends no tokens."""
    name = f"{model.provider}/{model.name}"
    try:
        listed = await catalog.list_models(model.provider)
    except (NotFoundError, BadRequestError):
        return f"{name} could not be checked, since its server lists no models. Check the address."
    # llama.cpp lists its model's file, and serves it under any name.
    if name.removesuffix(":latest") in listed or "".join(listed).endswith(".gguf"):
        return None
    hint = f" Did you mean {meant}?" if (meant := closest(name, listed)) else ""
    return f'The provider does not list {name}. Check the "model" setting.{hint}'


async def _limits(catalog: Catalog, model: Model, settings: Settings) -> Check:
    """Reports the window, and warns if it is small or if the cost limit cannot hold."""
    window = settings.limits.context_tokens or model.context_tokens
    where = " on Vertex AI" if catalog.endpoint(model.provider).api == "vertex" else ""
    found = f"{model.provider}/{model.name} is on offer{where}, with a window of {window:,} tokens."
    warnings = []
    if window < _SMALL_WINDOW:
        cure = "Restart Ollama with OLLAMA_CONTEXT_LENGTH=32768, or raise num_ctx in the Modelfile"
        warnings.append(f"That is small. {cure if model.provider == 'ollama' else 'Raise it'}.")
    if settings.limits.cost_usd and await model.cost_of(model.name, Tokens(input=1)) is None:
        warnings.append(
            'Its price is unknown, so "limits.costUsd" holds only if the server reports the cost. '
            f'Give the price in "providers.{model.provider}.prices".'
        )
    message = " ".join([found, *warnings])
    return Check(topic="model", status="warning" if warnings else "ok", message=message)
