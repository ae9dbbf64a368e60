"""The same models on Vertex AI, with an API key or with Google Cloud credentials."""

import asyncio
import contextlib
import functools
from collections.abc import AsyncGenerator, Mapping
from dataclasses import dataclass
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from agent_ls.models import http
from agent_ls.models.base import ModelError, NotFoundError, Progress, Reply, Request, TransientError
from agent_ls.models.endpoint import Endpoint
from agent_ls.models.errors import SignInError
from agent_ls.models.gemini import sdk
from agent_ls.models.gemini.model import Gemini
from agent_ls.util.jsonc import Json
from agent_ls.util.text import one_line

if TYPE_CHECKING:
    from google import genai

_API_VERSION = "v1beta1"
_SCOPE = "https://www.googleapis.com/auth/cloud-platform"
_REFRESH_SECONDS = 30


@dataclass(frozen=True)
class _Account:
    endpoint: Endpoint
    # Those of google-auth. None with an API key.
    credentials: Any = None
    project: str | None = None

    @functools.cached_property
    def client(self) -> "genai.Client":
        """The SDK's client. It is slow to make, so use a thread."""
        cloud = self.endpoint.cloud_project
        arguments = (
            {"credentials": self.credentials, "project": self.project, "location": cloud.location}
            if cloud
            else {"api_key": self.endpoint.key}
        )
        return sdk.new_client(self.endpoint, _API_VERSION, None, vertexai=True, **arguments)


class Vertex(Gemini):
    """A Gemini model on Vertex AI."""

    def load(self) -> None:
        super().load()
        _account(self.endpoint)

    async def list_names(self) -> list[str]:
        if not (credentials := (await self._signed_in()).credentials):
            raise NotFoundError("Vertex AI lists no models for an API key. Type a model's name.")
        own: dict[str, str] = {}
        credentials.apply(own)
        url = self.endpoint.url("publishers/google/models?pageSize=300", _API_VERSION)
        listed = await http.fetch(self.endpoint, url, self.endpoint.headers_over(own))
        entries = http.records(listed, "publisherModels")
        names = (str(entry.get("name")).rpartition("/")[2] for entry in entries)
        return [name for name in names if name.startswith("gemini") and "embedding" not in name]

    async def describe(self) -> Json:
        """Returns nothing, since Vertex AI does not give a model's limits."""
        return {}

    async def client(self) -> "genai.Client":
        account = await self._signed_in()
        return await asyncio.to_thread(lambda: account.client)

    async def send(self, request: Request, wire: Json) -> AsyncGenerator[Progress | Reply]:
        """Reads the credentials again if they are refused, since the user may have signed in."""
        for is_last_try in (False, True):
            try:
                async with contextlib.aclosing(super().send(request, wire)) as pieces:
                    async for piece in pieces:
                        yield piece
                return
            except SignInError:
                _account.cache_clear()
                if is_last_try:
                    raise

    async def _signed_in(self) -> _Account:
        """Returns the account, with a token that has some minutes left."""
        from google.auth.exceptions import GoogleAuthError

        account = await asyncio.to_thread(_account, self.endpoint)
        if account.credentials and not account.credentials.valid:
            # The SDK would refresh it too, but not by our proxy and certificate variables.
            transport = functools.partial(_send_from_thread, asyncio.get_running_loop())
            try:
                with http.explained(self.endpoint):
                    await asyncio.to_thread(account.credentials.refresh, transport)
            except GoogleAuthError as error:
                _account.cache_clear()
                cause, detail = "Your Google Cloud credentials could not be renewed", _words(error)
                if error.retryable:
                    raise TransientError(cause, detail=detail) from None
                raise SignInError(f"{cause}.", detail) from None
        return account


@functools.lru_cache(maxsize=4)
def _account(endpoint: Endpoint) -> _Account:
    """Finds the user's credentials. Call it in a thread."""
    import google.auth
    from google.auth.exceptions import GoogleAuthError

    if not (cloud := endpoint.cloud_project):
        return _Account(endpoint)
    try:
        credentials, own_project = google.auth.default(scopes=[_SCOPE])
    except (GoogleAuthError, OSError, ValueError) as error:
        raise SignInError("Vertex AI needs Google Cloud credentials.", _words(error)) from None
    if not (project := cloud.name or own_project):
        raise ModelError("Vertex AI needs a project. Set GOOGLE_CLOUD_PROJECT.")
    return _Account(endpoint, credentials, project)


def _send_from_thread(
    loop: asyncio.AbstractEventLoop,
    url: str,
    method: str = "GET",
    body: bytes | None = None,
    headers: Mapping[str, str] | None = None,
    **_: object,
) -> SimpleNamespace:
    """Sends one of google-auth's requests through our client, and waits for the response."""
    sending = http.client().request(
        method, url, content=body, headers=headers, timeout=_REFRESH_SECONDS
    )
    response = asyncio.run_coroutine_threadsafe(sending, loop).result(_REFRESH_SECONDS * 2)
    return SimpleNamespace(
        status=response.status_code, headers=response.headers, data=response.content
    )


def _words(error: Exception) -> str:
    return one_line(str(error.args[0] if error.args else error), 400)
