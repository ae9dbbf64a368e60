"""The Messages API on loopback."""

import json
import re
from dataclasses import dataclass

from tests.support.fake_model import FakeModel
from tests.support.fake_openai import fault_in_tools, halves, is_name
from tests.support.replies import answer, http_error, serials

_STOP = {"STOP": "end_turn", "MAX_TOKENS": "max_tokens", "SAFETY": "refusal"}


@dataclass
class Request:
    body: dict

    def blocks(self, kind):
        return [b for m in self.body["messages"] for b in m["content"] if b["type"] == kind]

    @property
    def results(self):
        return [block["content"][0]["text"] for block in self.blocks("tool_result")]

    @property
    def tools(self):
        return [tool["name"] for tool in self.body.get("tools", ())]

    @property
    def images(self):
        return re.findall(r'"media_type": "image/\w+", "data": "([^"]+)"', json.dumps(self.body))

    @property
    def text(self):
        texts = [block["text"] for block in (*self.body["system"], *self.blocks("text"))]
        return "\n".join([*texts, *self.results])


def before(body, index):
    """All that a thought in the message at that index is bound to."""
    sent = json.dumps([body["system"], body.get("tools"), body["messages"][:index]])
    return re.sub(r', "cache_control": \{[^}]*\}', "", sent)


def fault_in_version(body, thoughts):
    """What Claude Sonnet 5.6 refuses, and earlier models do not."""
    if refused := sorted(body.keys() & {"temperature", "top_p", "top_k", "tool_choice"}):
        return f"`{refused[0]}` is not supported for this model."
    if body.get("thinking", {}).get("type") == "enabled":
        return '"thinking.type.enabled" is not supported for this model.'
    for index, message in enumerate(body["messages"]):
        for block in (block for block in message["content"] if block["type"] == "thinking"):
            if thoughts[block["thinking"], block["signature"]] not in (None, before(body, index)):
                return (
                    f"messages.{index}.content.0: Invalid `signature` in `thinking` block. "
                    "The block is bound to a different conversation."
                )
    return None


def fault_in(request, thoughts):
    body, owed = request.body, []
    if not re.fullmatch(r"u(au)*", "".join(m["role"][0] for m in body["messages"])):
        return "The roles must alternate, and the user comes first and last"
    if not 0 < body["max_tokens"] <= 128_000 or json.dumps(body).count('"cache_control"') > 4:
        return "max_tokens is over the model's limit, or there are too many cache marks"
    for content in (message["content"] for message in body["messages"]):
        if not content or [block.get("tool_use_id") for block in content[: len(owed)]] != owed:
            return "tool_use ids were found without tool_result blocks immediately after"
        owed = [block["id"] for block in content if block["type"] == "tool_use"]
    if any(not block["text"].strip() for block in request.blocks("text")):
        return "text content blocks must contain non-whitespace text"
    if not all(is_name(b["id"]) and is_name(b["name"]) for b in request.blocks("tool_use")):
        return "tool_use: String should match pattern"
    if any((b["thinking"], b["signature"]) not in thoughts for b in request.blocks("thinking")):
        return "Invalid `signature` in `thinking` block"
    tools = [(tool["name"], tool["input_schema"]) for tool in body.get("tools", ())]
    is_recent = "sonnet-5-6" in body["model"]
    return fault_in_tools(tools) or (fault_in_version(body, thoughts) if is_recent else None)


class FakeAnthropic(FakeModel):
    name = "anthropic/claude-sonnet-5-6"
    window = 200_000

    def __init__(self):
        super().__init__()
        # By a thought's text and signature, what it is bound to.
        self.thoughts = {}

    @property
    def env(self):
        return {"ANTHROPIC_API_KEY": self.key, "ANTHROPIC_BASE_URL": self.url}

    def route(self, path, headers, body):
        if headers["Authorization"] != f"Bearer {self.key}" or not headers["anthropic-version"]:
            return http_error(401, "invalid key")
        if path == "/v1/messages":
            return self.next_reply(Request(body), fault_in(Request(body), self.thoughts))
        thinking = {"thinking": {"types": {"adaptive": {"supported": True}}}}
        model = {"id": "claude-sonnet-5-6", "max_input_tokens": self.window, "max_tokens": 128_000}
        model["capabilities"] = thinking
        return answer(model if path.startswith("/v1/models/") else {"data": [model]})

    def too_long(self):
        return http_error(400, "prompt is too long: 210000 tokens > 150000 maximum")

    def stream(self, reply):
        if reply.body is not None:
            events = map(json.loads, re.findall(rb"(?m)^data: (.*_delta.*)", reply.body))
            deltas = [event.get("delta", {}) for event in events]
            signed = ("".join(d.get(key, "") for d in deltas) for key in ("thinking", "signature"))
            self.thoughts[tuple(signed)] = None
            return reply.body
        usage = {
            "input_tokens": 50,
            "cache_creation_input_tokens": 10,
            "cache_read_input_tokens": 40,
        }
        events = [{"type": "message_start", "message": {"usage": usage}}, {"type": "ping"}]
        for index, part in enumerate(reply.parts):
            start, deltas = self._block(part, is_whole=reply.finish == "STOP")
            events += [{"type": "content_block_start", "index": index, "content_block": start}]
            events += [{"type": "content_block_delta", "index": index, "delta": d} for d in deltas]
            events += [{"type": "content_block_stop", "index": index}]
        if reply.finish:
            has_calls = reply.finish == "STOP" and any("functionCall" in p for p in reply.parts)
            delta = {"stop_reason": "tool_use" if has_calls else _STOP[reply.finish]}
            events += [{"type": "message_delta", "delta": delta, "usage": {"output_tokens": 10}}]
            events += [{"type": "message_stop"}]
        return "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events).encode()

    def _block(self, part, is_whole):
        if call := part.get("functionCall"):
            pieces = halves(json.dumps(call["args"]))[: 1 + is_whole]
            start = {"type": "tool_use", "id": call["id"], "name": call["name"], "input": {}}
            return start, [{"type": "input_json_delta", "partial_json": piece} for piece in pieces]
        if not part.get("thought"):
            return {"type": "text", "text": ""}, [{"type": "text_delta", "text": part["text"]}]
        signature = f"signature{next(serials)}"
        self.thoughts[part["text"], signature] = before(self.requests[-1].body, None)
        return {"type": "thinking", "thinking": ""}, [
            {"type": "thinking_delta", "thinking": part["text"]},
            {"type": "signature_delta", "signature": signature},
        ]
