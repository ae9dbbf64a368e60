"""Streams a reply through google-genai."""

import asyncio
import contextvars
import functools
import warnings
from collections.abc import AsyncGenerator
from typing import TYPE_CHECKING, Any

from agent_ls.messages import Text, Thought
from agent_ls.models.base import BadReplyError, ModelError, Reply, Request, TransientError
from agent_ls.models.gemini.errors import from_api
from agent_ls.models.gemini.reply import ReplyBuilder
from agent_ls.models.gemini.request import body

if TYPE_CHECKING:
    import httpx2
    from google import genai

# The SDK also sends this to the server as a deadline. The caller has the idle timer.
_READ_TIMEOUT_MS = 3_600_000

# The SDK leaves a response open when its stream is abandoned, so we close it ourselves.
_responses: "contextvars.ContextVar[list[httpx2.Response]]" = contextvars.ContextVar("responses")


class Gemini:
    provider = "gemini"
    context_tokens = 1_048_576

    def __init__(self, name: str, key: str, base_url: str | None) -> None:
        self.name = name
        self._key = key
        self._base_url = base_url
        self._sign_all_steps = False
        self._is_connected = False

    async def connect(self) -> None:
        if not (self._key.isascii() and self._key.isprintable()):
            raise ModelError("The Gemini API key has characters that no key has. Copy it again.")
        if not self._is_connected:
            await asyncio.to_thread(_client, self._key, self._base_url)
            self._is_connected = True

    async def stream(self, request: Request) -> AsyncGenerator[Text | Thought | Reply]:
        import httpx2
        from google.genai import errors

        builder = ReplyBuilder()
        _responses.set(responses := [])
        # The body goes as `extra_body`, which replaces the placeholder: the SDK's typed route
        # blocks the event loop for hundreds of milliseconds on a long history.
        chunks: Any = await _client(self._key, self._base_url).aio.models.generate_content_stream(
            model=request.model,
            contents="placeholder",
            config={
                "automatic_function_calling": {"disable": True},
                "http_options": {"extra_body": body(request, sign_all_steps=self._sign_all_steps)},
            },
        )
        try:
            async for chunk in chunks:
                wire = chunk.model_dump(mode="json", by_alias=True, exclude_none=True)
                for piece in builder.add(wire) or [Text(text="")]:
                    yield piece
        except errors.APIError as error:
            raise self._explained(error.code, error.message or "", error.details, request) from None
        except (httpx2.UnsupportedProtocol, httpx2.InvalidURL) as error:
            raise ModelError(f"GOOGLE_GEMINI_BASE_URL is not an address: {error}") from None
        except httpx2.HTTPError as error:
            cause = str(error).rstrip(".") or type(error).__name__
            raise TransientError(f"The connection to Gemini failed ({cause})") from None
        except ValueError:  # Half an event, or one that is not in Gemini's shape.
            raise TransientError("Gemini's reply could not be read") from None
        finally:
            for response in responses:
                await response.aclose()
            await chunks.aclose()
        self._sign_all_steps |= builder.finish_reason == "MISSING_THOUGHT_SIGNATURE"
        yield builder.finish()

    def _explained(self, code: int, message: str, details: Any, request: Request) -> ModelError:
        if "missing a thought_signature" in message and not self._sign_all_steps:
            self._sign_all_steps = True
            return BadReplyError("Gemini wants a signature on an earlier call")
        return from_api(code, message.replace(self._key, "[key]"), details, request.model)


@functools.lru_cache(maxsize=4)
def _client(key: str, base_url: str | None) -> "genai.Client":
    import httpx2
    from google import genai

    async def remember(response: httpx2.Response) -> None:
        _responses.get([]).append(response)

    # We report an unknown finish reason ourselves.
    warnings.filterwarnings("ignore", module=r"google\.genai")
    try:
        return genai.Client(
            vertexai=False,
            api_key=key,
            http_options=genai.types.HttpOptions(
                api_version="v1beta",
                base_url=base_url,
                timeout=_READ_TIMEOUT_MS,
                httpx_async_client=httpx2.AsyncClient(event_hooks={"response": [remember]}),
            ),
        )
    except (OSError, ValueError, ImportError, httpx2.InvalidURL) as error:
        raise ModelError(
            f"Cannot set up the connection to Gemini: {error}. "
            "Check the proxy and certificate variables, such as HTTPS_PROXY and SSL_CERT_FILE."
        ) from None
