"""What an error from the API means for the user."""

import json
import re
from typing import Any

from agent_ls.models.base import ModelError, PromptRefusedError, TransientError
from agent_ls.text import one_line

_TRANSIENT_CODES = {408, 429, 499, 500, 502, 503, 504}
_DELAY = re.compile(r'(?:"retryDelay": "|retry in )(?:(\d+)h)?(?:(\d+)m)?(\d+(?:\.\d+)?)s')


def from_api(code: int, message: str, details: Any, model: str) -> ModelError:
    everything = json.dumps(details, default=str)
    said = one_line(message, 400).rstrip(".")
    if code == 401 or "API_KEY_INVALID" in everything or "API key not valid" in message:
        return ModelError(
            f"Gemini refused the API key: {said}. Correct GEMINI_API_KEY, or in VS Code run "
            '"agent-ls: Set Gemini API Key".'
        )
    if code == 404:
        return ModelError(f'Gemini has no model "{model}": {said}. Correct the "model" setting.')
    # Tested before the delay, because a spent daily quota can still carry a short one.
    if code == 429 and ("PerDay" in everything or re.search(r"limit: 0\b", message)):
        return ModelError(
            f"This key has no quota left today for {model}: {said}. "
            "Choose another model, turn on billing, or go on tomorrow."
        )
    if "exceeds the maximum number of tokens" in message:
        return PromptRefusedError(f"The request is too long for {model}: {said}.")
    if code == 400 and "image" in message.lower():
        return PromptRefusedError(f"Gemini refused an image: {said}.")
    if code in _TRANSIENT_CODES:
        return TransientError(f"Gemini answered {code}: {said}", delay=_delay(everything))
    return ModelError(f"Gemini refused the request ({code}): {said}.")


def _delay(text: str) -> float | None:
    delays = [int(h or 0) * 3600 + int(m or 0) * 60 + float(s) for h, m, s in _DELAY.findall(text)]
    return max(delays, default=None)
