"""Lists the providers that a user has, and opens a model by a name such as `ollama/qwen3`."""

import asyncio
import contextlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from agent_ls.models.anthropic.model import Anthropic
from agent_ls.models.base import Model, ModelError
from agent_ls.models.endpoint import Endpoint
from agent_ls.models.gemini.model import Gemini
from agent_ls.models.gemini.vertex import Vertex
from agent_ls.models.limits import ModelLimits
from agent_ls.models.openai.model import OpenAI
from agent_ls.models.openai.ollama import Ollama
from agent_ls.models.providers import BUILT_IN, ProviderEntry, endpoint_of
from agent_ls.models.remote import RemoteModel
from agent_ls.models.script import ScriptedModel
from agent_ls.util.text import did_you_mean

_NO_MODEL = (
    "No model is set up. Set GEMINI_API_KEY (https://aistudio.google.com/apikey has free keys), "
    'ANTHROPIC_API_KEY or OPENAI_API_KEY, or in VS Code run "agent-ls: Set API Key". '
    "Or start Ollama, and pull a model."
)
# How long the search for a model waits for a server that may not be there.
_PROBE_SECONDS = 1.5
PROVIDERS = (*BUILT_IN, "script")
_BACK_ENDS: dict[str, type[RemoteModel]] = {
    "openai-chat": OpenAI,
    "openai-responses": OpenAI,
    "anthropic": Anthropic,
    "gemini": Gemini,
    "vertex": Vertex,
}


def check_name(model: str) -> str:
    """Returns the name if it has the form PROVIDER/NAME, and else raises ValueError."""
    if problem := _not_a_name(model):
        raise ValueError(problem.removesuffix("."))
    return model


def _not_a_name(model: str) -> str | None:
    if re.fullmatch(r"[\w-]+/.+", model):
        return None
    return (
        f'"{model}" is not a model. Write PROVIDER/NAME, such as gemini/gemini-4-hydrogen, '
        "ollama/qwen3 or script/FILE."
    )


def unknown_provider(model: str, named: Mapping[str, object]) -> str | None:
    """Returns a message if the model's provider is neither built in nor among `named`."""
    provider, known = model.partition("/")[0], [*PROVIDERS, *named]
    if provider in known:
        return None
    hint = did_you_mean(provider, known) or f' Use {", ".join(known)}, or add it to "providers".'
    return f'"{model}" is not a model: there is no provider "{provider}".{hint}'


@dataclass(frozen=True)
class Catalog:
    """The providers under one set of settings and variables. It is cheap, and keeps no state."""

    root: Path
    environ: Mapping[str, str]
    named: Mapping[str, ProviderEntry]
    limits: ModelLimits = field(default_factory=ModelLimits)

    @property
    def endpoints(self) -> list[Endpoint]:
        """Those of the providers that have an allowed model."""
        providers = filter(self.limits.allows_some_of, BUILT_IN | dict(self.named))
        return list(map(self.endpoint, providers))

    def refusal(self, model: str) -> str | None:
        """Returns why the administrator forbids PROVIDER/NAME or its address, or else None."""
        provider = model.partition("/")[0]
        return self.limits.refusal(model, self.endpoint(provider) if self._has(provider) else None)

    def open(self, model: str) -> Model:
        """Returns a new back end for PROVIDER/NAME, not yet connected. Raises ModelError."""
        provider, _, name = model.partition("/")
        if (
            problem := _not_a_name(model)
            or self.refusal(model)
            or unknown_provider(model, self.named)
        ):
            raise ModelError(problem, remedy="chooseModel")
        if provider == "script":
            return ScriptedModel(name, self.root)
        return self._open_remote(provider, name)

    def endpoint(self, provider: str) -> Endpoint:
        return endpoint_of(provider, self.environ, self.named.get(provider))

    def lacks_key(self, provider: str) -> bool:
        return self._has(provider) and bool(self.endpoint(provider).missing_variable)

    async def list_models(self, provider: str) -> list[str]:
        """Asks a provider for its models, and returns the allowed ones. Raises ModelError."""
        names = await self._open_remote(provider, "").list_names()
        return list(filter(self.limits.allows, (f"{provider}/{name}" for name in names)))

    def named_by_administrator(self) -> list[str]:
        """Returns the models that `allowedModels` spells out, and that are ready for use."""
        return [
            model
            for model in self.limits.exact_names
            if not (self.refusal(model) or unknown_provider(model, self.named))
            and not self.lacks_key(model.partition("/")[0])
        ]

    async def candidates(self, chosen: str | None) -> list[str]:
        """Returns the chosen model, or else the default of each provider that is ready."""
        if chosen:
            return [chosen]
        ready = [e for e in self.endpoints if not e.missing_variable]
        defaults = await asyncio.gather(*map(self._default_model, ready))
        found = [model for model in defaults if model and not self.refusal(model)]
        found = found or self.named_by_administrator()
        if self.endpoint("gemini").cloud_project and not self.environ.get("GEMINI_API_KEY"):
            # Vertex AI's switch may be there for another tool, and version 0.1.0 did not read it.
            return [model for model in found if not model.startswith("gemini/")] or found
        return found

    async def no_model_error(self) -> ModelError:
        """Returns the error for when there are no candidates."""
        if self.limits.patterns is not None:
            return self._no_allowed_model_error()
        named = [name for name in self.named if name not in BUILT_IN and not self.lacks_key(name)]
        if not named:
            return ModelError(_NO_MODEL, remedy="setKey")
        listed = [
            model for models in await asyncio.gather(*map(self._probe, named)) for model in models
        ]
        examples = f", such as {', '.join(listed[:3])}" if listed else ""
        forms = " or ".join(f"{provider}/NAME" for provider in named)
        message = f'No model is chosen. Set "model" in the settings to {forms}{examples}.'
        return ModelError(message, remedy="chooseModel")

    def _no_allowed_model_error(self) -> ModelError:
        """Returns the error that says what keeps each allowed provider from being used."""
        problems = []
        for endpoint in self.endpoints:
            try:
                self._open_remote(endpoint.provider, "")
            except ModelError as error:
                problems.append(str(error))
        lead = f"No model is chosen. The choice is limited by {self.limits.source}."
        return ModelError("\n".join([lead, self.limits.summary, *problems]), remedy="chooseModel")

    def _has(self, provider: str) -> bool:
        """Returns whether there is such a remote provider."""
        return provider in BUILT_IN or provider in self.named

    async def _default_model(self, endpoint: Endpoint) -> str | None:
        """Returns a provider's default model. A local or custom server is asked what it has."""
        provider, built_in = endpoint.provider, BUILT_IN.get(endpoint.provider)
        default = (
            f"{provider}/{built_in.default_model}" if built_in and built_in.default_model else None
        )
        if default and (provider != "openai" or endpoint.is_openai_itself):
            return default
        listed = await self._probe(provider)
        # Ollama lists the newest first. From a router's hundreds, we do not pick.
        if len(listed) == 1 or (listed and provider == "ollama"):
            return listed[0]
        return default if endpoint.key else None

    async def _probe(self, provider: str) -> list[str]:
        """Returns a provider's models, or none if it does not list them at once."""
        with contextlib.suppress(ModelError, TimeoutError):
            async with asyncio.timeout(_PROBE_SECONDS):
                return await self.list_models(provider)
        return []

    def _open_remote(self, provider: str, name: str) -> RemoteModel:
        endpoint = self.endpoint(provider)
        if refusal := self.limits.address_refusal(endpoint):
            raise ModelError(refusal)
        if variable := endpoint.missing_variable:
            cause = (
                f"There is no {endpoint.label} API key."
                if variable == endpoint.key_variable
                else f'"providers.{provider}.headers" needs a variable that is not set.'
            )
            raise endpoint.key_error(f"{cause} {endpoint.how_to_set_key}")
        back_end = _BACK_ENDS[endpoint.api]
        return (Ollama if provider == "ollama" and back_end is OpenAI else back_end)(endpoint, name)
