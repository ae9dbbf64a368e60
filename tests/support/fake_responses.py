"""OpenAI's Responses API on loopback. Like OpenAI, it refuses tools on Chat Completions."""

import itertools
import json
import re
from dataclasses import dataclass

from tests.support.fake_openai import FakeOpenAI, fault_in_tools, halves, is_name
from tests.support.replies import answer, http_error, serials

USE_RESPONSES = (
    "Function tools with reasoning_effort are not supported for gpt-6.2-sol in "
    "/v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to "
    "'none'."
)
_KEYS = {
    *("model", "instructions", "input", "stream", "store", "include", "reasoning", "tools"),
    *("tool_choice", "max_output_tokens"),
}
_INCOMPLETE = {"MAX_TOKENS": "max_output_tokens", "SAFETY": "content_filter"}


@dataclass
class Request:
    body: dict

    def items(self, kind):
        return [item for item in self.body["input"] if item.get("type", "message") == kind]

    @property
    def results(self):
        outputs = (item["output"] for item in self.items("function_call_output"))
        texts = (o if isinstance(o, str) else o[0]["text"] for o in outputs)
        return [text.removeprefix("Error: ") for text in texts]

    @property
    def tools(self):
        return [tool["name"] for tool in self.body.get("tools", ())]

    @property
    def images(self):
        return re.findall(r'"image_url": "data:image/\w+;base64,([^"]+)"', json.dumps(self.body))

    @property
    def text(self):
        texts = [block.get("text", "") for m in self.items("message") for block in m["content"]]
        return "\n".join([self.body["instructions"], *texts, *self.results])


def fault_in(request, issued):
    """`issued` has each item that the server has sent, by id."""
    body, tools = request.body, request.body.get("tools", ())
    if unknown := sorted(body.keys() - _KEYS):
        return f"Unsupported parameter: '{unknown[0]}' is not supported with this model."
    if body["store"] is not False or body.get("max_output_tokens", 16) < 16:
        return "This organization may store nothing, and the least output is 16 tokens"
    if any(tool.get("strict") is not False for tool in tools):
        return "A strict tool must require all of its properties"
    calls, outputs = (request.items(kind) for kind in ("function_call", "function_call_output"))
    if sorted(c["call_id"] for c in calls) != sorted(o["call_id"] for o in outputs):
        return "No tool output found for function call"
    if not all(is_name(call["name"]) and call["arguments"].startswith("{") for call in calls):
        return "Invalid 'input[].name': string does not match pattern"
    for item in request.items("message"):
        kinds = {"output_text"} if item["role"] == "assistant" else {"input_text", "input_image"}
        if not item["content"] or any(block["type"] not in kinds for block in item["content"]):
            return "Invalid value for a message's content"
    return _fault_in_own_items(body["input"], issued) or fault_in_tools(
        [(tool["name"], tool["parameters"]) for tool in tools]
    )


def _fault_in_own_items(items, issued):
    for before, item, after in zip([{}, *items], items, [*items[1:], {}], strict=False):
        own = issued.get(item.get("id"), {})
        if item.get("type") == "reasoning":
            if not own or item.get("encrypted_content") != own["encrypted_content"]:
                return "The encrypted content could not be verified."
            if after.get("id") not in issued or "summary" not in item:
                return "Item of type 'reasoning' was provided without its required following item."
        elif own.get("reasoning") not in (None, before.get("id")):
            return "Item was provided without its required 'reasoning' item."
    return None


class FakeResponses(FakeOpenAI):
    name = "openai/gpt-6.2-sol"
    # OpenAI does not give it, so this is the price list's.
    window = 1_050_000

    def __init__(self):
        super().__init__()
        self.issued = {}
        self.chat_requests = 0

    def route(self, path, headers, body):
        if headers["Authorization"] != f"Bearer {self.key}":
            return http_error(401, f"Incorrect API key provided: {headers['Authorization']}")
        if path == "/v1/models":
            window = {"context_window": self.window} if self.window != FakeResponses.window else {}
            return answer({"data": [{"id": "gpt-6.2-sol", **window}]})
        if path == "/v1/chat/completions":
            self.chat_requests += 1
            return http_error(400, USE_RESPONSES)
        if path == "/v1/responses" and body["stream"]:
            return self.next_reply(Request(body), fault_in(Request(body), self.issued))
        return None

    def too_long(self):
        return http_error(
            400,
            "Input tokens exceed the configured limit of 922000 tokens.",
            ["context_length_exceeded"],
        )

    def stream(self, reply):
        if reply.body is not None:
            for line in re.findall(rb'(?m)^data: (.*"response.output_item.done".*)', reply.body):
                item = json.loads(line)["item"]
                self.issued[item["id"]] = item
            return reply.body
        events, items = [{"type": "response.created", "response": {"status": "in_progress"}}], []
        for index, (item, kind, pieces) in enumerate(self._items(reply)):
            # As in real streams, the ciphertext of an item that has only begun is of no use.
            begun = item | ({"encrypted_content": "partial"} if "summary" in item else {})
            events += [{"type": "response.output_item.added", "output_index": index, "item": begun}]
            events += [{"type": kind, "output_index": index, "delta": piece} for piece in pieces]
            if reply.finish == "STOP" or "summary" in item:
                events += [
                    {"type": "response.output_item.done", "output_index": index, "item": item}
                ]
            follows = items[-1]["id"] if items and "summary" in items[-1] else None
            self.issued[item["id"]] = item | {"reasoning": follows}
            items.append(item)
        if reply.finish:
            sent = len(self.requests[-1].text) // 4 + 800 * len(self.requests[-1].images)
            usage = {"input_tokens": sent, "output_tokens": 10}
            usage["input_tokens_details"] = {"cached_tokens": 40}
            reason = _INCOMPLETE.get(reply.finish)
            status = "incomplete" if reason else "completed"
            response = {"status": status, "error": None, "output": items, "usage": usage}
            response["incomplete_details"] = reason and {"reason": reason}
            events += [{"type": f"response.{status}", "response": response}]
        return "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events).encode()

    def _items(self, reply):
        """Each item, with the type of its deltas and their texts."""
        has_calls = any("functionCall" in part for part in reply.parts)
        for kind, parts in itertools.groupby(reply.parts, sorted):
            serial = next(serials)
            if kind == ["functionCall"]:
                yield from map(_call_item, parts)
                continue
            pieces = [part["text"] for part in parts]
            if "thought" in kind:
                item = {
                    "type": "reasoning",
                    "id": f"rs_{serial}",
                    "encrypted_content": f"e{serial}",
                }
                item["summary"] = [{"type": "summary_text", "text": "".join(pieces)}]
                yield item, "response.reasoning_summary_text.delta", pieces
            else:
                item = {"type": "message", "id": f"msg_{serial}", "role": "assistant"}
                item["phase"] = "commentary" if has_calls else "final_answer"
                item["content"] = [{"type": "output_text", "text": "".join(pieces)}]
                yield item, "response.output_text.delta", pieces


def _call_item(part):
    call = part["functionCall"]
    item = {"type": "function_call", "id": f"fc_{next(serials)}", "call_id": call["id"]}
    item |= {"name": call["name"], "arguments": json.dumps(call["args"])}
    return item, "response.function_call_arguments.delta", halves(item["arguments"])
