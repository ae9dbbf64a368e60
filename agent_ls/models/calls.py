"""Tool calls in the APIs that stream their arguments as text."""

import json
import re

from agent_ls.models.base import BadReplyError, Tokens
from agent_ls.models.messages import ToolCall
from agent_ls.util.jsonc import Json


def arguments_of(text: str, tokens: Tokens) -> Json:
    try:
        args = json.loads(text.strip() or "{}", strict=False, parse_constant=str)
    except (ValueError, RecursionError):
        args = None
    if not isinstance(args, dict):
        raise BadReplyError("The model's call had arguments that are not JSON", tokens=tokens)
    return args


def wire_name(call: ToolCall) -> str:
    """A model may have called any name, and these APIs check the names in the history."""
    return re.sub(r"[^\w-]", "_", call.name, flags=re.ASCII)[:64] or "unnamed"


def wire_id(call: ToolCall, is_theirs: bool) -> str:
    return call.provider_id if is_theirs and call.provider_id else call.id
