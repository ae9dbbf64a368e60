"""Stores the keys that a server wants back of a part, as that part's signature."""

import json

from agent_ls.models.messages import Text, Thought, ToolCall
from agent_ls.util.jsonc import Json


def as_signature(keys: Json) -> str | None:
    return json.dumps(keys) if keys else None


def keys_to_return(part: Text | Thought | ToolCall) -> Json:
    return json.loads(part.signature) if part.signature else {}
