"""Builds the text-only `llm_request` and `llm_response`, and applies a hook's edits of them."""

from dataclasses import asdict, replace
from typing import Any

from pydantic import ConfigDict, Field, ValidationError

from agent_ls.dialects.output import OutputModel
from agent_ls.hooks import text_view
from agent_ls.hooks.events import AfterModel, BeforeModel
from agent_ls.hooks.hook import Hook, Outcome
from agent_ls.models.base import Reply, Request
from agent_ls.rules.access import Decision
from agent_ls.util.jsonc import Json
from agent_ls.util.text import counted, explain


class _Message(OutputModel):
    role: str = "user"
    content: str


class _Config(OutputModel):
    model_config = ConfigDict(allow_inf_nan=False)

    temperature: float | None = None
    top_p: float | None = None
    top_k: int | None = None
    max_output_tokens: int | None = None
    stop_sequences: list[str] | None = None
    presence_penalty: float | None = None
    frequency_penalty: float | None = None


class _Edit(OutputModel):
    model: str | None = Field(default=None, pattern=r"^[\w.:/@-]+$")
    messages: list[_Message] | None = None
    config: _Config | None = None


def llm_request(request: Request, hook: Hook) -> Json:
    """Returns the request as this hook sees it."""
    entries = text_view.view(request, tool_text=hook.sees_tool_text)
    return {
        "model": request.model,
        "messages": list(map(asdict, entries)),
        "config": request.config,
    }


def with_edited_request(outcome: Outcome, request: Request, hook: Hook, returned: Any) -> Outcome:
    """Adds a hook's edit of the messages, the model or the config to its outcome, as a rewrite."""
    if returned is None:
        return outcome
    try:
        edit = _Edit.model_validate(returned)
    except ValidationError as error:
        return replace(outcome, failure=f"its llm_request is not valid: {explain(error)}")
    if returned and not edit.model_fields_set:
        return replace(outcome, failure="its llm_request has none of model, messages and config")
    edited, changes = request, []
    if edit.messages is not None:
        before = text_view.view(request, tool_text=hook.sees_tool_text)
        after = [text_view.Entry(message.role, message.content) for message in edit.messages]
        edited = text_view.merge(request, after, tool_text=hook.sees_tool_text)
        changes += _message_changes(before, after)
        if len(after) < len(before):
            warning = (
                "returned fewer messages than it was given. That deletes none: they go back by "
                "position. To remove a message's text, make it empty."
            )
            outcome = replace(outcome, warning=warning)
    if edit.model and edit.model != request.model:
        edited = replace(edited, model=edit.model)
        changes.append(f"set the model to {edit.model}")
    config = edit.config.model_dump(by_alias=True, exclude_none=True) if edit.config else {}
    if new := {key: value for key, value in config.items() if request.config.get(key) != value}:
        edited = replace(edited, config=request.config | new)
        changes.append(f"set {', '.join(new)}")
    if not changes:
        return outcome
    summary = f"changed the request to the model: {', '.join(changes)}"
    return replace(outcome, rewrite=BeforeModel(edited), rewrite_summary=summary)


def _message_changes(before: list[text_view.Entry], after: list[text_view.Entry]) -> list[str]:
    """Returns phrases that say how many messages were edited and added."""
    edited = sum(old.content != new.content for old, new in zip(before, after, strict=False))
    counts = {"edited": edited, "added": len(after) - len(before)}
    return [f"{verb} {counted(n, 'message')}" for verb, n in counts.items() if n > 0]


def llm_response(reply: Reply) -> Json:
    """Returns the reply's text and token counts in the shape of Gemini's API."""
    text, tokens = reply.message.text, reply.tokens
    candidate = {
        "content": {"role": "model", "parts": [text] if text else []},
        "finishReason": "MAX_TOKENS" if reply.is_cut else "STOP",
    }
    usage = {
        "promptTokenCount": tokens.input,
        "candidatesTokenCount": tokens.output,
        "totalTokenCount": tokens.input + tokens.output,
    }
    return {"text": text, "candidates": [candidate], "usageMetadata": usage}


def with_substitute_reply(outcome: Outcome, returned: Any) -> Outcome:
    """Adds the reply that a BeforeModel hook gives in place of the model's. It needs a deny."""
    if returned is None or outcome.ends_turn:
        return outcome
    if outcome.decision is not Decision.DENY:
        return replace(outcome, warning='gave an llm_response, which counts only with a "deny".')
    return replace(outcome, substitute_reply=_text_of(returned, "") or None)


def with_edited_reply(outcome: Outcome, event: AfterModel, returned: Any) -> Outcome:
    """Adds an AfterModel hook's new text for the reply to its outcome, as a rewrite."""
    message = event.reply.message
    text = message.text if returned is None else _text_of(returned, message.text)
    if text is None:
        return replace(outcome, failure="its llm_response has no candidates[0].content.parts")
    if text == message.text:
        return outcome
    reply = replace(event.reply, message=text_view.with_text(message, text))
    summary = "changed the model's reply"
    return replace(outcome, rewrite=replace(event, reply=reply), rewrite_summary=summary)


def _text_of(response: Any, original: str) -> str | None:
    """Returns the text of an `llm_response`, or None if it has none.

    A response holds its text twice, and a hook may have changed only one copy, so the one that
    differs from the original wins.
    """
    texts = []
    match response:
        case {"candidates": [{"content": {"parts": list(parts)}}, *_]}:
            pieces = [part.get("text") if isinstance(part, dict) else part for part in parts]
            if all(isinstance(piece, str) for piece in pieces):
                texts.append("".join(map(str, pieces)))
    match response:
        case {"text": str(text)}:
            texts.append(text)
    return next((text for text in texts if text != original), original if texts else None)
