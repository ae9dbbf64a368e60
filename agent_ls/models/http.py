"""Sends requests to a provider, and turns whatever goes wrong into a ModelError."""

import asyncio
import contextlib
import contextvars
import functools
import json
from collections.abc import AsyncGenerator, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from agent_ls.models.base import ModelError, TransientError
from agent_ls.models.endpoint import Endpoint
from agent_ls.models.errors import from_api, from_stream
from agent_ls.util import http
from agent_ls.util.jsonc import Json

if TYPE_CHECKING:
    import httpx2

LOOKUP_SECONDS = 5
_CONNECT_SECONDS = 20
_MAX_EVENT_BYTES = 50_000_000
# The type of the event that stands for `data: [DONE]`.
DONE = "[DONE]"

# Collects the current task's responses, which google-genai leaves open if a stream is abandoned.
opened: "contextvars.ContextVar[list[httpx2.Response]]" = contextvars.ContextVar("opened")


@functools.cache
def client() -> "http.Client":
    """Returns the client of all providers. The first call is slow, so make it in a thread."""
    import httpx2

    async def track(response: httpx2.Response) -> None:
        opened.get([]).append(response)

    try:
        return http.new_client(
            # The caller has the idle timer.
            timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
            event_hooks={"response": [track]},
        )
    except http.SetupError as error:
        raise ModelError(f"{error}.") from None


@contextlib.contextmanager
def explained(endpoint: Endpoint) -> Iterator[None]:
    """Turns a failure to connect, or to read a reply, into a ModelError that gives the cure."""
    import httpx2

    label, source = endpoint.label, endpoint.address_source
    try:
        yield
    except http.SetupError as error:
        raise ModelError(f"{error}.") from None
    except (httpx2.UnsupportedProtocol, httpx2.InvalidURL) as error:
        # With a `/` or `#` in a password, the error would quote its start as the port.
        detail = "" if "@" in endpoint.base_url else endpoint.without_key(str(error))
        raise endpoint.address_error(f"{source} is not an address.", detail) from None
    except httpx2.SSEError:
        raise endpoint.address_error(
            f"{label} did not answer with a stream. Check {source}."
        ) from None
    except httpx2.HTTPError as error:
        cause = endpoint.without_key(str(error)).rstrip(".") or type(error).__name__
        if "CERTIFICATE_VERIFY_FAILED" in cause:
            raise ModelError(f"{label}'s certificate is not trusted. {http.SETUP_CURE}.") from None
        cure = f"Check that it is up, and check {source} and the proxy variables"
        raise TransientError(f"The connection to {label} failed", detail=cause, cure=cure) from None
    except (ValueError, TypeError, AttributeError, LookupError, RecursionError):
        # Half an event, or one in a shape that this API does not have.
        raise TransientError(f"{label}'s reply could not be read") from None


async def fetch(
    endpoint: Endpoint,
    url: str,
    headers: Mapping[str, str],
    *,
    body: Json | None = None,
    model: str = "",
    seconds: float = LOOKUP_SECONDS,
) -> Json:
    """Returns the JSON object from a GET, or from a POST of `body`. Raises ModelError."""
    sender = await asyncio.to_thread(client)
    try:
        with explained(endpoint):
            async with asyncio.timeout(seconds):
                method = "GET" if body is None else "POST"
                response = await sender.request(method, url, headers=headers, json=body)
    except TimeoutError:
        raise TransientError(f"{endpoint.label} did not answer in {seconds:g} s") from None
    if not response.is_success:
        raise _error_of(endpoint, model, response)
    if not isinstance(answer := _body(response), dict):
        raise endpoint.address_error(
            f"{endpoint.label} did not answer in JSON. Check {endpoint.address_source}."
        )
    return answer


async def events(
    endpoint: Endpoint, url: str, headers: Mapping[str, str], body: Json
) -> AsyncGenerator[Json]:
    """Posts `body`, and yields each server-sent event's JSON. Iterate it within `explained`."""
    import httpx2

    content = json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
    headers = {"content-type": "application/json", **headers}
    async with client().stream("POST", url, headers=headers, content=content) as response:
        if not response.is_success:
            await response.aread()
            raise _error_of(endpoint, body["model"], response)
        # Some servers send an error as a success, and some do not stream a reply that has tools.
        if response.headers.get("content-type", "").startswith("application/json"):
            await response.aread()
            match _body(response):
                case {"choices": [_, *_]} as whole:
                    yield whole
                    yield {"type": DONE}
                    return
                case {"error": str() | dict()} as failure:
                    raise from_stream(endpoint, body["model"], failure)
        async for event in httpx2.EventSource(response, _MAX_EVENT_BYTES):
            if data := event.data.strip():
                yield {"type": DONE} if data == DONE else json.loads(data)


def records(answer: Json, key: str) -> list[Json]:
    """Returns the objects in the list under `key`, and skips anything of another shape."""
    listed = answer.get(key)
    return [item for item in listed if isinstance(item, dict)] if isinstance(listed, list) else []


def count(*values: Any) -> int | None:
    """Returns the first value that is a positive integer, such as a number of tokens."""
    return next((value for value in values if type(value) is int and value > 0), None)


def _error_of(endpoint: Endpoint, model: str, response: "httpx2.Response") -> ModelError:
    retry_after, route = response.headers.get("retry-after"), response.url.path
    return from_api(endpoint, model, response.status_code, _body(response), retry_after, route)


def _body(response: "httpx2.Response") -> Any:
    try:
        return response.json()
    except (ValueError, RecursionError):
        return response.text
