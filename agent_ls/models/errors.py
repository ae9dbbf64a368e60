"""Turns any provider's error response into a ModelError that tells the user what to do."""

import json
import re
from typing import Any

from agent_ls.models.base import (
    ImageRefusedError,
    ModelError,
    NotFoundError,
    TooLongError,
    TransientError,
)
from agent_ls.models.endpoint import Endpoint
from agent_ls.util.text import one_line

_TRANSIENT_CODES = {408, 409, 429, 499, 500, 502, 503, 504, 520, 522, 524, 529}
_TRANSIENT_CAUSES = {
    429: "is limiting the rate of requests",
    **dict.fromkeys((503, 529), "is overloaded"),
    **dict.fromkeys((408, 504, 522, 524), "timed out"),
}
_DELAY = re.compile(
    r'(?:"retryDelay": "|(?:retry|again) in )(?:(\d+)h)?(?:(\d+)m)?(\d+(?:\.\d+)?)s'
)
_BAD_KEY = re.compile(r"API_KEY_INVALID|API key not valid|invalid_api_key|authentication_error")
_NO_SUCH_MODEL = re.compile(r"model_not_found|is not a valid model")
_NO_QUOTA = re.compile(r"PerDay|per.day|limit: 0\b|insufficient_quota|credit balance is too low")
_TOO_LONG = re.compile(
    r"exceeds the maximum number of tokens|maximum context length|exceed_context_size_error"
    r"|prompt is too long|context_length_exceeded|exceed context limit|request_too_large"
    r"|Request too large for"
)
_WINDOW = re.compile(
    r'(?:tokens allowed \(|context length is |"n_ctx": |tokens > |TPM\): Limit )(\d{3,9})\b'
)


def from_api(
    endpoint: Endpoint, model: str, code: int, body: Any, retry_after: str | None = None
) -> ModelError:
    """Returns the error for an HTTP status and its body, which is parsed JSON or else text."""
    label, body_text = endpoint.label, json.dumps(body, default=str)
    reason = one_line(endpoint.without_key(_message(body)), 400)
    detail = f"{label} said ({code}): {reason}"
    if code == 401 or _BAD_KEY.search(body_text) or (code == 403 and "API key" in reason):
        what = "refused the API key" if endpoint.key else "wants an API key"
        return endpoint.key_error(f"{label} {what}. {endpoint.how_to_set_key}", detail)
    # Tested before the delay, because a spent daily quota can still carry a short one.
    if code == 402 or (code in (400, 429) and _NO_QUOTA.search(body_text)):
        return ModelError(
            f"This key has no quota or credit left for {model}. "
            "Choose another model, see to the billing, or go on tomorrow.",
            detail=detail,
            remedy="chooseModel",
        )
    if code == 413 or _TOO_LONG.search(body_text):
        window = _WINDOW.search(body_text)
        return TooLongError(
            f"The request is too long for {model}.", detail=detail, window=window and int(window[1])
        )
    # llama.cpp answers this with 500, and OpenRouter with 404.
    if code in (400, 404, 415, 422, 500) and re.search(
        r"(?i)\bimage|multimodal", reason.replace(model, "")
    ):
        return ImageRefusedError(f"{label} refused an image.", detail=detail)
    if code == 404 or (code in (400, 403) and _NO_SUCH_MODEL.search(body_text)):
        cure = (
            f"Run `ollama pull {model}`, or correct" if endpoint.provider == "ollama" else "Correct"
        )
        return NotFoundError(
            f'{label} has no model "{model}": {reason.rstrip(".")}. '
            f'{cure} the "model" setting or {endpoint.address_source}.',
            remedy="chooseModel",
        )
    if code in _TRANSIENT_CODES:
        cause = f"{label} {_TRANSIENT_CAUSES.get(code, 'had a server error')}"
        return TransientError(cause, detail=detail, delay=_delay(body_text, retry_after))
    return ModelError(
        f"{label} refused the request. Fix what it reports, or choose another model.", detail=detail
    )


def _message(body: Any) -> str:
    """Returns the provider's own words, from any of the usual shapes of an error."""
    match body:
        case (
            str(text)
            | {"error": str(text) | {"message": str(text)}}
            | {"message": str(text)}
            | {"detail": str(text)}
        ):
            return text or "no reason given"
    return json.dumps(body, default=str)


def _delay(text: str, retry_after: str | None) -> float | None:
    """Returns the longest wait, in seconds, that the body or the Retry-After header asks for."""
    delays = [int(h or 0) * 3600 + int(m or 0) * 60 + float(s) for h, m, s in _DELAY.findall(text)]
    if retry_after and re.fullmatch(r"\d+(\.\d+)?", retry_after):
        delays.append(float(retry_after))
    elif retry_after:
        import email.utils
        import time

        if date := email.utils.parsedate_tz(retry_after):
            delays.append(max(0, email.utils.mktime_tz(date) - time.time()))
    return max(delays, default=None)
