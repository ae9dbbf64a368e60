"""Chat Completions on loopback, as vLLM serves it, and as Ollama does."""

import json
import re
from dataclasses import dataclass

from jsonschema import Draft202012Validator

from tests.support.fake_model import FakeModel
from tests.support.replies import answer, http_error

_META = Draft202012Validator(Draft202012Validator.META_SCHEMA)
_FINISH = {"STOP": "stop", "MAX_TOKENS": "length", "SAFETY": "content_filter"}


@dataclass
class Request:
    body: dict

    @property
    def messages(self):
        return self.body["messages"]

    @property
    def results(self):
        return [m["content"].removeprefix("Error: ") for m in self.messages if m["role"] == "tool"]

    @property
    def tools(self):
        return [tool["function"]["name"] for tool in self.body.get("tools", ())]

    @property
    def images(self):
        return re.findall(r'"url": "data:image/\w+;base64,([^"]+)"', json.dumps(self.body))

    @property
    def text(self):
        return "\n".join(str(message["content"]) for message in self.messages)


def fault_in(body):
    roles, owed = [m["role"] for m in body["messages"]], []
    if re.search(r"user,user|assistant,assistant|assistant$|.system", ",".join(roles)):
        return "Conversation roles must alternate"
    for message in body["messages"]:
        if message["role"] == "tool":
            if message["tool_call_id"] not in owed or not isinstance(message["content"], str):
                return "A tool message must answer a call, with text"
            owed.remove(message["tool_call_id"])
            continue
        if owed or not (message["content"] or message.get("tool_calls")):
            return "A message is empty, or a call has no tool message"
        for call in message.get("tool_calls", ()):
            owed.append(call["id"])
            function = call["function"]
            if not (
                is_name(function["name"]) and isinstance(json.loads(function["arguments"]), dict)
            ):
                return "invalid tool call"
    tools = [(t["function"]["name"], t["function"]["parameters"]) for t in body.get("tools", ())]
    return "A call has no tool message" if owed else fault_in_tools(tools)


def is_name(name):
    return re.fullmatch(r"[\w-]{1,64}", name, re.ASCII)


def fault_in_tools(tools):
    if len(dict(tools)) < len(tools):
        return "Tool names must be unique"
    for name, schema in tools:
        if (
            not is_name(name)
            or schema.get("type") != "object"
            or {"anyOf", "oneOf", "allOf"} & {*schema}
        ):
            return f"Invalid tool {name}"
        if not all(
            re.fullmatch(r"[\w.-]{1,64}", key, re.ASCII) for key in schema.get("properties", ())
        ):
            return "Property keys should match the pattern"
        if name.startswith("mcp_") and not _META.is_valid(schema):
            return f"The schema of {name} is not valid"
    return None


def halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


class FakeOpenAI(FakeModel):
    name = "openai/coder"
    window = 128_000

    @property
    def env(self):
        return {"OPENAI_API_KEY": self.key, "OPENAI_BASE_URL": f"{self.url}/v1"}

    def route(self, path, headers, body):
        if headers["Authorization"] != f"Bearer {self.key}":
            return http_error(401, f"Incorrect API key provided: {headers['Authorization']}")
        if path == "/v1/models":
            return answer({"data": [{"id": "coder", "max_model_len": self.window}]})
        return self._chat(path, body)

    def too_long(self):
        return http_error(400, "This model's maximum context length is 100000 tokens.")

    def _chat(self, path, body):
        is_chat = path == "/v1/chat/completions" and body["stream"]
        return self.next_reply(Request(body), fault_in(body)) if is_chat else None

    def stream(self, reply):
        if reply.body is not None:
            return reply.body
        deltas, has_calls = [{"role": "assistant", "content": None}], False
        for index, part in enumerate(reply.parts):
            if call := part.get("functionCall"):
                has_calls, (start, end) = True, halves(json.dumps(call["args"]))
                pieces = [
                    {"id": call["id"], "function": {"name": call["name"], "arguments": start}}
                ]
                pieces += [{"function": {"arguments": end}}] if reply.finish == "STOP" else []
                deltas += [{"tool_calls": [{"index": index, **piece}]} for piece in pieces]
            else:
                deltas.append(
                    {"reasoning_content" if part.get("thought") else "content": part["text"]}
                )
        chunks = [{"choices": [{"delta": delta}]} for delta in deltas]
        if reply.finish:
            reason = "tool_calls" if has_calls and reply.finish == "STOP" else _FINISH[reply.finish]
            sent = len(self.requests[-1].text) // 4 + 800 * len(self.requests[-1].images)
            usage = {"prompt_tokens": sent, "completion_tokens": 10}
            usage["prompt_tokens_details"] = {"cached_tokens": 40}
            chunks += [{"choices": [{"delta": {}, "finish_reason": reason}]}]
            chunks += [{"choices": [], "usage": usage}]
        events = "".join(f": busy\n\ndata: {json.dumps(chunk)}\n\n" for chunk in chunks)
        return (events + "data: [DONE]\n\n" * bool(reply.finish)).encode()


class FakeOllama(FakeOpenAI):
    name = "ollama/coder"
    is_loaded = False

    @property
    def env(self):
        return {"OLLAMA_HOST": f"0.0.0.0:{self.server_port}"}

    def route(self, path, headers, body):
        if body and body["model"] != "coder":
            return answer({"error": f"model '{body['model']}' not found"}, 404)
        self.is_loaded |= path == "/api/generate"
        model = {"name": "coder:latest", "context_length": self.window}
        answers = {
            "/api/tags": {
                "models": [{"name": "nomic-embed-text:latest"}, {"name": "coder:latest"}]
            },
            "/api/show": {"parameters": 'stop    "<end>"\ntemperature    0'},
            "/api/generate": {"done_reason": "load"},
            "/api/ps": {"models": [model] * self.is_loaded},
        }
        return answer(answers[path]) if path in answers else self._chat(path, body)
