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
    def __init__(self) -> None:
        self.finish_reason: str | None = None
        self._finish_message = ""
        self._prompt_block: str | None = None
        self._usage: Json = {}
        # Lists of pieces, so that a stream of many tiny chunks is joined once.
        self._runs: list[list[Text | Thought] | ToolCall] = []

    def add(self, chunk: Json) -> list[Text | Thought]:
        """Returns the new text to show."""
        # Usage is a running total, and a finish reason can come before the last chunk.
        self._usage = chunk.get("usageMetadata", self._usage)
        self._prompt_block = chunk.get("promptFeedback", {}).get("blockReason", self._prompt_block)
        candidate = (chunk.get("candidates") or [{}])[0]
        self.finish_reason = candidate.get("finishReason", self.finish_reason)
        self._finish_message = candidate.get("finishMessage", self._finish_message)
        pieces = []
        for part in candidate.get("content", {}).get("parts", ()):
            if "functionCall" in part:
                self._runs.append(_call(part))
            elif part.get("text") or "thoughtSignature" in part:
                kind = Thought if part.get("thought") else Text
                pieces.append(
                    kind(text=part.get("text", ""), signature=part.get("thoughtSignature"))
                )
                self._keep(pieces[-1])
        return pieces

    def finish(self) -> Reply:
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
        parts = tuple(run if isinstance(run, ToolCall) else _joined(run) for run in self._runs)
        message = Message(role="model", parts=parts, provider="gemini")
        return Reply(message, tokens, is_cut=reason == "MAX_TOKENS")

    def _keep(self, piece: Text | Thought) -> None:
        """Unsigned neighbours of one kind are joined. A signed part goes back as it came."""
        run = self._runs[-1] if self._runs else None
        is_open = isinstance(run, list) and type(run[0]) is type(piece) and not run[0].signature
        if isinstance(run, list) and is_open and not piece.signature:
            run.append(piece)
        else:
            self._runs.append([piece])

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


def _joined(run: list[Text | Thought]) -> Text | Thought:
    return run[0].model_copy(update={"text": "".join(piece.text for piece in run)})
