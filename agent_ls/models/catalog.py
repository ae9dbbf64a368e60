"""Lists the providers that a user has, and opens a model by a name such as `ollama/qwen3`."""

import asyncio
import contextlib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from agent_ls.models.anthropic.model import Anthropic
from agent_ls.models.base import Model, ModelError
from agent_ls.models.endpoint import Endpoint
from agent_ls.models.gemini.model import Gemini
from agent_ls.models.openai.model import OPENAI_URL, ChatCompletions
from agent_ls.models.openai.ollama import Ollama, address_of
from agent_ls.models.remote import RemoteModel
from agent_ls.models.script import ScriptedModel
from agent_ls.util.text import did_you_mean

NO_MODEL = (
    "No model is set up. Set GEMINI_API_KEY (https://aistudio.google.com/apikey has free keys), "
    'ANTHROPIC_API_KEY or OPENAI_API_KEY, or in VS Code run "agent-ls: Set API Key". '
    "Or start Ollama, and pull a model."
)
# How long the search for a model waits for a server that may not be there.
_PROBE_SECONDS = 1.5


@dataclass(frozen=True)
class _BuiltIn:
    label: str
    back_end: type[RemoteModel]
    address_variable: str
    address: str
    key_variables: tuple[str, ...] = ()
    default_model: str | None = None


_BUILT_IN = {
    "gemini": _BuiltIn(
        "Gemini",
        Gemini,
        "GOOGLE_GEMINI_BASE_URL",
        "https://generativelanguage.googleapis.com",
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        "gemini-4-hydrogen",
    ),
    "anthropic": _BuiltIn(
        "Anthropic",
        Anthropic,
        "ANTHROPIC_BASE_URL",
        "https://api.anthropic.com",
        ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
        "claude-sonnet-5-6",
    ),
    "openai": _BuiltIn(
        "OpenAI", ChatCompletions, "OPENAI_BASE_URL", OPENAI_URL, ("OPENAI_API_KEY",), "gpt-6.2-sol"
    ),
    "ollama": _BuiltIn("Ollama", Ollama, "OLLAMA_HOST", ""),
}
PROVIDERS = (*_BUILT_IN, "script")
KEY_VARIABLES = tuple(name for built_in in _BUILT_IN.values() for name in built_in.key_variables)


class NamedProvider(Protocol):
    """A provider that the settings define. It speaks Chat Completions."""

    @property
    def base_url(self) -> str: ...

    @property
    def key_variable(self) -> str | None: ...


def check_name(model: str) -> str:
    """Returns the name if it has the form PROVIDER/NAME, and else raises ValueError."""
    if not re.fullmatch(r"[\w-]+/.+", model):
        raise ValueError(
            f'"{model}" is not a model. Write PROVIDER/NAME, such as gemini/gemini-4-hydrogen, '
            "ollama/qwen3 or script/FILE"
        )
    return model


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
    named: Mapping[str, NamedProvider]

    @property
    def endpoints(self) -> list[Endpoint]:
        return [self.endpoint(provider) for provider in (*_BUILT_IN, *self.named)]

    def open(self, model: str) -> Model:
        """Returns a new back end for PROVIDER/NAME, not yet connected. Raises ModelError."""
        provider, _, name = model.partition("/")
        if problem := unknown_provider(model, self.named):
            raise ModelError(problem, remedy="chooseModel")
        if provider == "script":
            return ScriptedModel(name, self.root)
        return self._open_remote(provider, name)

    def endpoint(self, provider: str) -> Endpoint:
        if named := self.named.get(provider):
            key = self.environ.get(named.key_variable or "", "").strip()
            source = f'"providers.{provider}.baseUrl"'
            return Endpoint(
                provider,
                provider,
                named.base_url.rstrip("/"),
                source,
                key,
                named.key_variable,
                is_custom=True,
            )
        built_in = _BUILT_IN[provider]
        address = self.environ.get(built_in.address_variable, "").strip() or built_in.address
        keys = (self.environ.get(variable, "").strip() for variable in built_in.key_variables)
        return Endpoint(
            provider,
            built_in.label,
            address_of(address) if provider == "ollama" else address.rstrip("/"),
            built_in.address_variable,
            key=next(filter(None, keys), ""),
            key_variable=next(iter(built_in.key_variables), None),
        )

    def lacks_key(self, provider: str) -> bool:
        if provider not in (*_BUILT_IN, *self.named):
            return False
        endpoint = self.endpoint(provider)
        # A server of one's own at OPENAI_BASE_URL often takes none.
        is_optional = provider == "openai" and endpoint.base_url != OPENAI_URL
        return bool(endpoint.key_variable) and not (endpoint.key or is_optional)

    async def list_models(self, provider: str) -> list[str]:
        """Asks a provider for its models, and returns them as PROVIDER/NAME. Raises ModelError."""
        return [f"{provider}/{name}" for name in await self._open_remote(provider, "").list_names()]

    async def candidates(self, chosen: str | None) -> list[str]:
        """Returns the chosen model, or else the default of each provider that is ready."""
        if chosen:
            return [chosen]
        ready = [e for e in self.endpoints if not self.lacks_key(e.provider)]
        return [model for model in await asyncio.gather(*map(self._default_model, ready)) if model]

    async def _default_model(self, endpoint: Endpoint) -> str | None:
        """Returns a provider's default model. A local or custom server is asked what it has."""
        provider, built_in = endpoint.provider, _BUILT_IN.get(endpoint.provider)
        default = (
            f"{provider}/{built_in.default_model}" if built_in and built_in.default_model else None
        )
        if default and (provider != "openai" or endpoint.base_url == OPENAI_URL):
            return default
        listed = []
        with contextlib.suppress(ModelError, TimeoutError):
            async with asyncio.timeout(_PROBE_SECONDS):
                listed = await self.list_models(provider)
        # Ollama lists the newest first. From a router's hundreds, we do not pick.
        if len(listed) == 1 or (listed and provider == "ollama"):
            return listed[0]
        return default if endpoint.key else None

    def _open_remote(self, provider: str, name: str) -> RemoteModel:
        endpoint = self.endpoint(provider)
        if self.lacks_key(provider):
            raise endpoint.key_error(
                f"There is no {endpoint.label} API key. {endpoint.how_to_set_key}"
            )
        back_end = _BUILT_IN[provider].back_end if provider in _BUILT_IN else ChatCompletions
        return back_end(endpoint, name)
