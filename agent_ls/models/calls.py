"""Converts tool calls for the APIs that stream their arguments as text."""

import json
import re

from agent_ls.models.base import BadReplyError, Tokens
from agent_ls.models.messages import ToolCall
from agent_ls.util.jsonc import Json


def arguments_of(text: str, tokens: Tokens) -> Json:
    """Parses a call's arguments. Raises BadReplyError, with the tokens that were spent."""
    try:
        args = json.loads(text.strip() or "{}", strict=False, parse_constant=str)
    except (ValueError, RecursionError):
        args = None
    if not isinstance(args, dict):
        raise BadReplyError("The model's call had arguments that are not JSON", tokens=tokens)
    return args


def wire_name(call: ToolCall) -> str:
    """Returns the tool's name in a form that the API accepts in the history.

    A model may have called any name at all.
    """
    return re.sub(r"[^\w-]", "_", call.name, flags=re.ASCII)[:64] or "unnamed"


def wire_id(call: ToolCall, is_same_provider: bool) -> str:
    """Returns the provider's own id for a call that it made, and our id for any other."""
    return call.provider_id if is_same_provider and call.provider_id else call.id
