"""Runs an `http` hook."""

import asyncio
import functools
import re
from collections.abc import Mapping

from agent_ls.hooks.actions import HookFailed, Post
from agent_ls.util import http

_VARIABLE = re.compile(r"\$\{(\w+)\}|\$(\w+)")


async def post(action: Post, payload: bytes, env: Mapping[str, str], max_bytes: int) -> str:
    """Sends the payload, and returns the body of a 2xx response. Raises HookFailed.

    A redirect is not followed, so that the payload goes only where the settings say.
    """
    client = await asyncio.to_thread(_shared_client)
    import httpx2  # The thread above has loaded it.

    def allowed_value(variable: re.Match[str]) -> str:
        name = variable[1] or variable[2]
        return env.get(name, "") if name in action.allowed_variables else ""

    headers = {name: _VARIABLE.sub(allowed_value, text) for name, text in action.headers}
    body = bytearray()
    try:
        async with client.stream(
            "POST",
            action.url,
            content=payload,
            headers={"Content-Type": "application/json"} | headers,
        ) as response:
            if not response.is_success:
                raise HookFailed(f"it answered {response.status_code}")
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > max_bytes:
                    raise HookFailed("it answered too much")
    except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
        # Not the error's text, which can quote a header with a token in it.
        raise HookFailed(f"the request to {action.url} failed ({type(error).__name__})") from None
    text = body.decode("utf-8-sig", errors="replace").strip()
    if text and not text.startswith("{"):
        raise HookFailed("its answer is neither empty nor a JSON object")
    return text


@functools.cache
def _shared_client() -> "http.Client":
    """Returns the client of all `http` hooks, which keeps their connections open."""
    return http.new_client()
