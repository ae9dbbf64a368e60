"""The providers that a user has, and from a name such as `ollama/qwen3` to a back end."""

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
    usual_model: str | None = None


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
KEY_VARIABLES = tuple(name for kind in _BUILT_IN.values() for name in kind.key_variables)


class NamedProvider(Protocol):
    """One from the settings. It speaks Chat Completions."""

    @property
    def base_url(self) -> str: ...

    @property
    def key_variable(self) -> str | None: ...


def check_name(model: str) -> str:
    if not re.fullmatch(r"[\w-]+/.+", model):
        raise ValueError(
            f'"{model}" is not a model. Write PROVIDER/NAME, such as gemini/gemini-4-hydrogen, '
            "ollama/qwen3 or script/FILE"
        )
    return model


def unknown_provider(model: str, named: Mapping[str, object]) -> str | None:
    provider, known = model.partition("/")[0], [*PROVIDERS, *named]
    if provider in known:
        return None
    hint = did_you_mean(provider, known) or f' Use {", ".join(known)}, or add it to "providers".'
    return f'"{model}" is not a model: there is no provider "{provider}".{hint}'


@dataclass(frozen=True)
class Catalog:
    root: Path
    environ: Mapping[str, str]
    named: Mapping[str, NamedProvider]

    @property
    def key_variables(self) -> list[str]:
        return [*KEY_VARIABLES, *filter(None, (p.key_variable for p in self.named.values()))]

    @property
    def endpoints(self) -> list[Endpoint]:
        return [self.endpoint(provider) for provider in (*_BUILT_IN, *self.named)]

    def open(self, model: str) -> Model:
        provider, _, name = model.partition("/")
        if problem := unknown_provider(model, self.named):
            raise ModelError(problem)
        if provider == "script":
            return ScriptedModel(name, self.root)
        return self._remote(provider, name)

    def endpoint(self, provider: str) -> Endpoint:
        if named := self.named.get(provider):
            key = self.environ.get(named.key_variable or "", "").strip()
            source = f'"providers.{provider}.baseUrl"'
            return Endpoint(
                provider, provider, named.base_url.rstrip("/"), source, key, named.key_variable
            )
        kind = _BUILT_IN[provider]
        address = self.environ.get(kind.address_variable, "").strip() or kind.address
        keys = (self.environ.get(variable, "").strip() for variable in kind.key_variables)
        return Endpoint(
            provider,
            kind.label,
            address_of(address) if provider == "ollama" else address.rstrip("/"),
            kind.address_variable,
            key=next(filter(None, keys), ""),
            key_variable=next(iter(kind.key_variables), None),
        )

    def lacks_key(self, provider: str) -> bool:
        if provider not in (*_BUILT_IN, *self.named):
            return False
        endpoint = self.endpoint(provider)
        # A server of one's own at OPENAI_BASE_URL often takes none.
        is_optional = provider == "openai" and endpoint.base_url != OPENAI_URL
        return bool(endpoint.key_variable) and not (endpoint.key or is_optional)

    async def list_models(self, provider: str) -> list[str]:
        """Raises ModelError."""
        return [f"{provider}/{name}" for name in await self._remote(provider, "").list_names()]

    async def candidates(self, chosen: str | None) -> list[str]:
        """The chosen model, or else the usual one of each provider that is ready for use."""
        if chosen:
            return [chosen]
        ready = [e for e in self.endpoints if not self.lacks_key(e.provider)]
        return [model for model in await asyncio.gather(*map(self._usual, ready)) if model]

    async def _usual(self, endpoint: Endpoint) -> str | None:
        provider, kind = endpoint.provider, _BUILT_IN.get(endpoint.provider)
        usual = f"{provider}/{kind.usual_model}" if kind and kind.usual_model else None
        if usual and (provider != "openai" or endpoint.base_url == OPENAI_URL):
            return usual
        listed = []
        with contextlib.suppress(ModelError, TimeoutError):
            async with asyncio.timeout(_PROBE_SECONDS):
                listed = await self.list_models(provider)
        # Ollama lists the newest first. From a router's hundreds, we do not pick.
        if len(listed) == 1 or (listed and provider == "ollama"):
            return listed[0]
        return usual if endpoint.key else None

    def _remote(self, provider: str, name: str) -> RemoteModel:
        endpoint = self.endpoint(provider)
        if self.lacks_key(provider):
            raise ModelError(f"There is no {endpoint.label} API key. {endpoint.how_to_set_key}")
        back_end = _BUILT_IN[provider].back_end if provider in _BUILT_IN else ChatCompletions
        return back_end(endpoint, name)
