"""Gemini on loopback: plays scripted replies, and refuses what the real API refuses."""

import base64
import json
import re
from dataclasses import dataclass

from tests.support.fake_model import FakeModel
from tests.support.replies import answer, http_error, serials

STAND_IN_SIGNATURE = b"skip_thought_signature_validator"


@dataclass
class Request:
    model: str
    body: dict

    @property
    def contents(self):
        return self.body["contents"]

    @property
    def parts(self):
        """Those of the chat itself, without our notes on the state."""
        every = (part for content in self.contents for part in content["parts"])
        return [part for part in every if not is_state_note(part)]

    @property
    def state_notes(self):
        return [
            p["text"] for content in self.contents for p in content["parts"] if is_state_note(p)
        ]

    @property
    def results(self):
        responses = [
            p["functionResponse"]["response"] for p in self.parts if "functionResponse" in p
        ]
        return [response.get("output", response.get("error")) for response in responses]

    @property
    def images(self):
        return re.findall(r'"mimeType": "image/\w+", "data": "([^"]+)"', json.dumps(self.body))

    @property
    def system(self):
        return self.body["systemInstruction"]["parts"][0]["text"]

    @property
    def tools(self):
        return [d["name"] for t in self.body.get("tools", ()) for d in t["functionDeclarations"]]

    @property
    def text(self):
        """All that the model would read."""
        texts = (part.get("text", "") for content in self.contents for part in content["parts"])
        return "\n".join([self.system, *texts, *self.results])


def is_state_note(part):
    return part.get("text", "").startswith("<state>")


def decoded(signature):
    return base64.urlsafe_b64decode(signature.replace("+", "-").replace("/", "_"))


def fault_in(body, signatures):
    """Why the real API would answer 400, or None."""
    contents = body.get("contents") or [{}]
    if any(not content.get("parts") for content in contents):
        return "contents.parts must not be empty"
    if any(content.get("role") not in ("user", "model") for content in contents):
        return "Please use a valid role: user, model"
    if contents[-1]["role"] == "model":
        return "Requests ending with a model turn are not supported"
    level = body["generationConfig"].get("thinkingConfig", {}).get("thinkingLevel", "low")
    if level.lower() not in ("low", "medium", "high", "xhigh"):
        return "Invalid value at 'generation_config.thinking_config.thinking_level'"
    for tool in (d for t in body.get("tools", ()) for d in t["functionDeclarations"]):
        schema = tool["parametersJsonSchema"]
        if not re.fullmatch(r"[A-Za-z_][\w.:-]{0,63}", tool["name"], re.ASCII):
            return "Invalid function name"
        if schema.get("type") != "object" or "$schema" in schema:
            return "Invalid function schema"
    return _fault_in_pairing(contents) or _fault_in_signatures(contents, signatures)


def _fault_in_pairing(contents):
    def named(content, key):
        return [(p[key]["name"], p[key].get("id")) for p in content["parts"] if key in p]

    for before, content in zip([{"role": "", "parts": []}, *contents], contents, strict=False):
        results = named(content, "functionResponse")
        if named(before, "functionCall") != results:
            return "The number of function response parts must equal that of function call parts"
        if results and len(results) != len(content["parts"]):
            return "A function response may not be mixed with other parts"
        if named(content, "functionCall") and before["role"] != "user":
            return "A function call turn must come after a user turn or a function response turn"
    return None


def _fault_in_signatures(contents, signatures):
    for content in contents:
        for part in content["parts"]:
            if "thoughtSignature" in part and decoded(part["thoughtSignature"]) not in signatures:
                return "Corrupted thought signature"
            if part == {"text": ""}:
                return "Unable to submit request because it must have a text parameter"
        calls = [part for part in content["parts"] if "functionCall" in part]
        if calls and "thoughtSignature" not in calls[0]:
            return "Function call is missing a thought_signature"
    return None


class FakeGemini(FakeModel):
    name = "gemini/gemini-4-hydrogen"

    def __init__(self):
        super().__init__()
        self.signatures = {STAND_IN_SIGNATURE}

    @property
    def env(self):
        return {"GEMINI_API_KEY": self.key, "GOOGLE_GEMINI_BASE_URL": self.url}

    def route(self, path, headers, body):
        if not path.startswith("/v1beta/models"):
            return None
        if headers["x-goog-api-key"] != self.key:
            return http_error(400, "API key not valid.", [{"reason": "API_KEY_INVALID"}])
        if chat := re.fullmatch(r"/v1beta/models/([^:]+):streamGenerateContent\?alt=sse", path):
            return self.next_reply(Request(chat[1], body), fault_in(body, self.signatures))
        if path.startswith("/v1beta/models/"):
            return answer({"inputTokenLimit": self.window})
        methods = {"gemini-4-hydrogen": "generateContent", "embedder": "embedContent"}
        listed = [
            {"name": f"models/{n}", "supportedGenerationMethods": [m]} for n, m in methods.items()
        ]
        return answer({"models": listed})

    def too_long(self):
        return http_error(400, "The input exceeds the maximum number of tokens allowed (900000).")

    def stream(self, reply):
        """Like Gemini 3, it signs the first call, or else a last, empty text part."""
        if reply.body is not None:
            found = re.findall(rb'"thoughtSignature": ?"([^"]+)"', reply.body)
            self.signatures.update(decoded(signature.decode()) for signature in found)
            return reply.body
        signature = b"\xfb\xff signature %d" % next(serials)
        self.signatures.add(signature)
        signed = {"thoughtSignature": base64.b64encode(signature).decode()}
        parts = [dict(part) for part in reply.parts]
        if first_call := next((part for part in parts if "functionCall" in part), None):
            first_call |= signed
        usage = {
            "promptTokenCount": 100,
            "candidatesTokenCount": 7,
            "thoughtsTokenCount": 3,
            "cachedContentTokenCount": 40,
        }
        candidates = [{"content": {"role": "model", "parts": [part]}} for part in parts]
        if reply.finish:
            last = {"text": ""} | ({} if first_call else signed)
            candidates.append({"content": {"role": "model", "parts": [last]}})
            candidates[-1]["finishReason"] = reply.finish
        chunks = ({"candidates": [candidate], "usageMetadata": usage} for candidate in candidates)
        return "".join(f"data: {json.dumps(chunk)}\r\n\r\n" for chunk in chunks).encode()
