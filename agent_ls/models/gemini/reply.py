"""Builds one reply from the chunks of a stream."""

from agent_ls.models.base import (
    BadReplyError,
    ModelError,
    PromptRefusedError,
    Reply,
    Tokens,
    TransientError,
    new_call_id,
)
from agent_ls.models.messages import Message, Text, Thought, ToolCall
from agent_ls.util.jsonc import Json

_MALFORMED = {
    "MALFORMED_FUNCTION_CALL",
    "MALFORMED_RESPONSE",
    "UNEXPECTED_TOOL_CALL",
    "MISSING_THOUGHT_SIGNATURE",
    "OTHER",
    "FINISH_REASON_UNSPECIFIED",
}


class ReplyBuilder:
    """Collects the chunks of one stream."""

    def __init__(self) -> None:
        self.finish_reason: str | None = None
        self._finish_message = ""
        self._prompt_block: str | None = None
        self._usage: Json = {}
        # Lists of pieces, so that a stream of many tiny chunks is joined once.
        self._groups: list[list[Text | Thought] | ToolCall] = []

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
                self._groups.append(_call(part))
            elif part.get("text") or "thoughtSignature" in part:
                kind = Thought if part.get("thought") else Text
                pieces.append(
                    kind(text=part.get("text", ""), signature=part.get("thoughtSignature"))
                )
                self._add_piece(pieces[-1])
        return pieces

    def finish(self) -> Reply:
        """Returns the whole reply, or raises ModelError if it did not end properly."""
        reason, tokens = self.finish_reason, self._tokens()
        if self._prompt_block:
            raise PromptRefusedError(
                f"Gemini refused the request ({self._prompt_block}).", tokens=tokens
            )
        if reason is None:
            raise TransientError("Gemini's reply broke off", tokens=tokens)
        if reason in _MALFORMED:
            raise BadReplyError(f"Gemini's reply was malformed ({reason})", tokens=tokens)
        if reason not in ("STOP", "MAX_TOKENS"):
            why = f"{reason}: {self._finish_message}" if self._finish_message else reason
            raise ModelError(
                f"Gemini stopped its reply ({why}). Try asking in other words.", tokens=tokens
            )
        parts = tuple(
            group if isinstance(group, ToolCall) else _joined(group) for group in self._groups
        )
        message = Message(role="model", parts=parts, provider="gemini")
        return Reply(message, tokens, is_cut=reason == "MAX_TOKENS")

    def _add_piece(self, piece: Text | Thought) -> None:
        """Adds a piece to the last group if both are unsigned and of one kind, or starts one.

        A signed part must go back to Gemini exactly as it came.
        """
        group = self._groups[-1] if self._groups else None
        can_extend = (
            isinstance(group, list) and type(group[0]) is type(piece) and not group[0].signature
        )
        if isinstance(group, list) and can_extend and not piece.signature:
            group.append(piece)
        else:
            self._groups.append([piece])

    def _tokens(self) -> Tokens:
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


def _joined(group: list[Text | Thought]) -> Text | Thought:
    return group[0].model_copy(update={"text": "".join(piece.text for piece in group)})
