"""Leaves out the thoughts that Claude would refuse, because what came before them has changed.

Recent models bind a thought to the system prompt, the tools and the messages that led to it. Those
change when a chat is resumed on another day, compacted, or put in another mode.
"""

import hashlib
import json

from agent_ls.models.base import Request
from agent_ls.models.messages import Message, Thought


class ThoughtBinding:
    """Follows one history with a running digest, so that each step digests only what is new."""

    def __init__(self) -> None:
        self._start = self._digest = ""
        self._seen: list[Message] = []
        self._kept: list[Message] = []

    def without_stale_thoughts(self, request: Request) -> list[Message]:
        tools = [(tool.name, tool.description, tool.schema_text) for tool in request.tools]
        start = _digest_of(request.system_text, tools)
        if start != self._start or list(request.messages[: len(self._seen)]) != self._seen:
            self._start = self._digest = start
            self._seen, self._kept = [], []
        for message in request.messages[len(self._seen) :]:
            kept = [
                part
                for part in message.parts
                if not isinstance(part, Thought) or part.bound_to == self._digest
            ]
            self._seen.append(message)
            self._kept.append(message.with_parts(kept))
            self._digest = _digest_of(self._digest, [part.model_dump() for part in kept])
        return list(self._kept)

    @property
    def digest(self) -> str:
        """That of the last request, to which its reply's thoughts are bound."""
        return self._digest


def _digest_of(*values: object) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:16]
