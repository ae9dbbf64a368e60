"""Builds one reply from the chunks of a stream."""

import itertools
from collections.abc import Iterator, Sequence

from agent_ls.models import errors
from agent_ls.models.base import (
    BadReplyError,
    BadRequestError,
    PromptRefusedError,
    Reply,
    Restart,
    Tokens,
    new_call_id,
)
from agent_ls.models.messages import Message, Text, Thought, ToolCall
from agent_ls.util.jsonc import Json

_CUT = ("MAX_TOKENS", "CONTINUATION")
_MALFORMED = {
    "MALFORMED_FUNCTION_CALL",
    "MALFORMED_RESPONSE",
    "UNEXPECTED_TOOL_CALL",
    "OTHER",
    "FINISH_REASON_UNSPECIFIED",
}


class ReplyBuilder:
    """Collects the chunks of one reply, which can take several requests.

    A long reply has checkpoints, each with a token from which another request can go on.
    """

    def __init__(self, label: str) -> None:
        self._label = label
        self.finish_reason: str | None = None
        # The last checkpoint's token, and how many parts had come by then.
        self.token: str | None = None
        self._checkpoint = 0
        self._finish_message = ""
        self._prompt_block: str | None = None
        self._usage: Json = {}
        self._parts: list[Text | Thought | ToolCall] = []

    def add(self, chunk: Json) -> list[Text | Thought]:
        """Takes in one chunk, and returns the new text to show."""
        # Usage is a running total, and a finish reason can come before the last chunk.
        self._usage = chunk.get("usageMetadata", self._usage)
        self._prompt_block = chunk.get("promptFeedback", {}).get("blockReason", self._prompt_block)
        candidate = (chunk.get("candidates") or [{}])[0]
        self.finish_reason = candidate.get("finishReason", self.finish_reason)
        self._finish_message = candidate.get("finishMessage", self._finish_message)
        pieces = []
        for part in candidate.get("content", {}).get("parts", ()):
            if "functionCall" in part:
                self._parts.append(_call(part))
            elif part.get("text") or "thoughtSignature" in part:
                kind = Thought if part.get("thought") else Text
                pieces.append(
                    kind(text=part.get("text", ""), signature=part.get("thoughtSignature"))
                )
                self._parts.append(pieces[-1])
        if token := candidate.get("continuationToken"):
            self.token, self._checkpoint = token, len(self._parts)
        return pieces

    @property
    def can_go_on(self) -> bool:
        """Whether the request ended before the reply did."""
        return self.finish_reason in (None, "CONTINUATION") and not self._prompt_block

    def return_to_checkpoint(self) -> list[Restart | Text | Thought]:
        """Makes ready for the next request. Returns how to take back what it will send again."""
        self.finish_reason, self._usage = None, {}
        if len(self._parts) == self._checkpoint:
            return []
        del self._parts[self._checkpoint :]
        return [Restart(), *(p for p in _joined(self._parts) if not isinstance(p, ToolCall))]

    def finish(self) -> Reply:
        """Returns the whole reply, or raises ModelError if it did not end properly."""
        reason, tokens = self.finish_reason, self.tokens
        if self._prompt_block:
            raise PromptRefusedError(
                f"{self._label} refused the request ({self._prompt_block}).", tokens=tokens
            )
        if reason is None:
            raise errors.broke_off(self._label, tokens)
        if reason == "MISSING_THOUGHT_SIGNATURE":
            raise BadRequestError(f"{self._label} refused the request.", detail=reason)
        if reason in _MALFORMED:
            raise BadReplyError(f"{self._label}'s reply was malformed ({reason})", tokens=tokens)
        if reason not in ("STOP", *_CUT):
            why = f"{reason}: {self._finish_message}" if self._finish_message else reason
            raise errors.stopped(self._label, why, tokens)
        message = Message(role="model", parts=tuple(_joined(self._parts)))
        return Reply(message, tokens, is_cut=reason in _CUT)

    @property
    def tokens(self) -> Tokens:
        """Those of the current request."""

        def count(name: str) -> int:
            return self._usage.get(f"{name}TokenCount", 0)

        return Tokens(
            input=count("prompt") + count("toolUsePrompt"),
            output=count("candidates") + count("thoughts"),
            cached=count("cachedContent"),
        )


def _call(part: Json) -> ToolCall:
    call = part["functionCall"]
    return ToolCall(
        id=new_call_id(),
        name=call.get("name", ""),
        args=call.get("args", {}),
        provider_id=call.get("id"),
        signature=part.get("thoughtSignature"),
    )


def _joined(parts: Sequence[Text | Thought | ToolCall]) -> Iterator[Text | Thought | ToolCall]:
    """Joins the unsigned neighbours of one kind. A signed part must go back exactly as it came."""
    for (kind, is_signed), group in itertools.groupby(
        parts, lambda p: (type(p), bool(p.signature))
    ):
        if is_signed or issubclass(kind, ToolCall):
            yield from group
        else:
            yield kind(text="".join(p.text for p in group if not isinstance(p, ToolCall)))
