"""Makes google-genai's client, and sends a request through it."""

import asyncio
import functools
import importlib
import warnings
from collections.abc import AsyncGenerator
from typing import TYPE_CHECKING, Any

from agent_ls.models import http
from agent_ls.models.endpoint import Endpoint
from agent_ls.models.errors import from_api
from agent_ls.util.http import certificates, offline_client
from agent_ls.util.jsonc import Json
from agent_ls.util.startup import loading

if TYPE_CHECKING:
    from google import genai

    from agent_ls.util.http import Client

# The SDK also sends this to the server as a deadline. The caller has the idle timer.
_READ_TIMEOUT_MS = 3_600_000


@functools.cache
def load() -> None:
    """Imports the SDK. It is slow, so use a thread."""
    with loading():
        config = importlib.import_module("google.genai.types").GenerateContentConfig
    # For each of its keys, every request asks `key in config`. Python answers by walking all the
    # fields, and never finds one. This gives the same answer at once.
    if not hasattr(config, "__contains__"):
        config.__contains__ = lambda _, key: False


def new_client(
    endpoint: Endpoint, version: str, sender: "Client | None" = None, **account: Any
) -> "genai.Client":
    """Returns a client. `account` has the SDK's own arguments. It is slow, so use a thread."""
    from google import genai

    # We report an unknown finish reason ourselves.
    warnings.filterwarnings("ignore", module=r"google\.genai")
    options = genai.types.HttpOptions(
        api_version=version,
        base_url=endpoint.base_url.removesuffix(f"/{version}"),
        headers=endpoint.headers_over({}),
        timeout=_READ_TIMEOUT_MS,
        httpx_async_client=sender or http.client(),
        # The SDK makes clients of its own beside ours, which never send anything. This keeps
        # them from loading the certificates again, and from failing over a proxy variable.
        client_args={"verify": certificates(), "trust_env": False},
        async_client_args={"ssl": certificates()},
    )
    return genai.Client(http_options=options, **account)


async def chunks(
    client: "genai.Client", endpoint: Endpoint, model: str, wire: Json
) -> AsyncGenerator[Json]:
    """Sends one request, and yields each chunk's JSON. Iterate it within `http.explained`."""
    from google.genai import errors

    http.opened.set(responses := [])
    # The body goes as `extra_body`, which replaces the empty content: the SDK's typed route
    # blocks the event loop for hundreds of milliseconds on a long history.
    stream: Any = await client.aio.models.generate_content_stream(
        model=model,
        contents={"parts": []},
        config={
            "automatic_function_calling": {"disable": True},
            # The SDK's own adds up the requests' tokens, and repeats text after a checkpoint.
            "automatic_continuation": False,
            "http_options": {"extra_body": wire},
        },
    )
    try:
        async for chunk in stream:
            yield chunk.model_dump(mode="json", by_alias=True, exclude_none=True)
    except errors.APIError as error:
        delay = responses[-1].headers.get("retry-after") if responses else None
        raise from_api(endpoint, model, error.code, error.details, delay) from None
    finally:
        for response in responses:
            await response.aclose()
        await stream.aclose()


@functools.cache
def build_types() -> None:
    """Runs one exchange in memory, since the SDK builds its types slowly on first use."""
    reply = 'data: {"candidates": [{"content": {"parts": [{"text": ""}]}}]}\n\n'
    endpoint = Endpoint("gemini", "Gemini", "gemini", "http://none.invalid", "")

    async def exchange() -> None:
        client = new_client(endpoint, "v1", offline_client(reply), vertexai=False, api_key="none")
        async for _ in chunks(client, endpoint, "none", {}):
            pass

    asyncio.run(exchange())
