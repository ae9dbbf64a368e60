"""The back end for Ollama, which would silently drop what does not fit its window."""

import re
from dataclasses import replace

from agent_ls.models import http
from agent_ls.models.base import ModelError, Request, Tokens, TooLongError, TransientError
from agent_ls.models.openai.model import OpenAI
from agent_ls.models.size import tokens_of_request
from agent_ls.util.jsonc import Json

_DEFAULT_WINDOW = 4096
_LOAD_SECONDS = 300
# Code takes more tokens than our estimate, and the reply needs room too.
_USABLE_SHARE = 0.85
_SAMPLING = {"temperature": "temperature", "top_p": "topP"}


class Ollama(OpenAI):
    """A model on Ollama. A request that is too long for its window is refused before it is sent."""

    _sampling: Json
    _is_local = True

    async def connect(self) -> None:
        """Asks for the window each time, since Ollama may have been restarted with a larger one."""
        try:
            self.context_tokens = self.adopt(await self.describe())
        except TransientError as error:
            advice = "Start it with `ollama serve`, or correct OLLAMA_HOST."
            raise ModelError(error.with_advice(advice), remedy="retry") from None

    async def warm_up(self) -> None:
        """Does nothing: connecting loads the model, which is too costly without a prompt."""

    async def cost_of(self, name: str, tokens: Tokens) -> float | None:
        is_free = self._is_local and name not in dict(self.endpoint.prices)
        return 0 if is_free else await super().cost_of(name, tokens)

    async def list_names(self) -> list[str]:
        names = (
            str(entry.get("name")) for entry in http.records(await self._api("tags"), "models")
        )
        return [name.removesuffix(":latest") for name in names if "embed" not in name]

    async def describe(self) -> Json:
        details = await self._api("show", {"model": self.name})
        if details.get("remote_host"):  # A cloud model, which reports an overflow itself.
            return details | {"context_length": OpenAI.context_tokens}
        # Only a loaded model has a window. A request with no prompt loads it.
        if not (running := await self._running()):
            await self._api("generate", {"model": self.name, "stream": False}, _LOAD_SECONDS)
        return details | (running or await self._running())

    def adopt(self, description: Json) -> int:
        self._is_local = not (description.get("remote_host") or self.endpoint.key)
        # Its /v1 would otherwise use 1.0 for these, whatever the Modelfile says.
        parameters = re.findall(
            r"(?m)^(\w+)\s+(\d+(?:\.\d+)?)$", str(description.get("parameters"))
        )
        self._sampling = {
            _SAMPLING[key]: float(value) for key, value in parameters if key in _SAMPLING
        }
        return http.count(description.get("context_length")) or _DEFAULT_WINDOW

    def body(self, request: Request, history: list[Json]) -> Json:
        if (size := tokens_of_request(request)) > self.context_tokens * _USABLE_SHARE:
            wanted = max(32_768, 1 << (size * 2).bit_length())
            raise TooLongError(
                f"The request is too long for {self.name}. Its {size:,} tokens or so leave no room "
                f"in the {self.context_tokens:,} that Ollama gives it, and Ollama would silently "
                f"drop a part. Restart Ollama with OLLAMA_CONTEXT_LENGTH={wanted}, or raise "
                "num_ctx if the Modelfile sets it."
            )
        return super().body(replace(request, config=self._sampling | request.config), history)

    def _url(self, route: str) -> str:
        return self.endpoint.url(route, "v1")

    async def _running(self) -> Json:
        """Returns Ollama's entry for this model if it is loaded, and else an empty one."""
        names = (self.name.lower(), f"{self.name.lower()}:latest")
        running = http.records(await self._api("ps"), "models")
        return next((entry for entry in running if str(entry.get("name")).lower() in names), {})

    async def _api(
        self, route: str, body: Json | None = None, seconds: float = http.LOOKUP_SECONDS
    ) -> Json:
        url = self.endpoint.url(route, "api")
        return await http.fetch(
            self.endpoint, url, self._headers, body=body, model=self.name, seconds=seconds
        )


def address_of(host: str) -> str:
    """Returns the base URL for a value of OLLAMA_HOST.

    The variable also says what the server listens on, so it may be `0.0.0.0` or `:11434`.
    """
    scheme, _, rest = host.strip().strip("\"'").rpartition("://")
    authority, slash, path = rest.partition("/")
    authority = re.sub(r"^(0\.0\.0\.0|\[::\]|)(?=:|$)", "127.0.0.1", authority)
    port = "" if scheme or re.search(r":\d+$", authority) else ":11434"
    return f"{scheme or 'http'}://{authority}{port}{slash}{path}".rstrip("/").removesuffix("/v1")
