"""Vertex AI on loopback, with the endpoint that gives a service account its tokens."""

import functools
import json
import re
import tempfile
from pathlib import Path

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.support.fake_gemini import FakeGemini, Request, fault_in
from tests.support.replies import answer, http_error

_CHAT = re.compile(
    r"/v1beta1/(?:projects/([\w-]+)/locations/([\w-]+)/)?publishers/google/models/([^:]+)"
    r":streamGenerateContent\?alt=sse"
)


@functools.cache
def _private_key():
    key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    return key.private_bytes(*form, serialization.NoEncryption()).decode()


class FakeVertex(FakeGemini):
    key = "AQ.express-key-0123456789"
    token_seconds = 3600
    is_account_disabled = False

    def __init__(self):
        super().__init__()
        # Only the last is valid.
        self.tokens = []
        # The project and location of each request.
        self.places = []
        self._folder = tempfile.TemporaryDirectory()
        self.account = Path(self._folder.name, "account.json")
        account = {"type": "service_account", "project_id": "own-project"}
        account |= {"client_email": "test@example.invalid", "token_uri": f"{self.url}/token"}
        self.account.write_text(json.dumps(account | {"private_key": _private_key()}))

    def __exit__(self, *_):
        super().__exit__()
        self._folder.cleanup()

    @property
    def env(self):
        return {
            "GOOGLE_GENAI_USE_VERTEXAI": "true",
            "GOOGLE_VERTEX_BASE_URL": self.url,
            "GOOGLE_APPLICATION_CREDENTIALS": str(self.account),
            # So that no library can reach another address.
            "GCE_METADATA_HOST": self.url.removeprefix("http://"),
            "HTTPS_PROXY": self.url,
        }

    def route(self, path, headers, body):
        if path == "/token":
            return self._new_token()
        has_token = self.tokens and headers["Authorization"] == f"Bearer {self.tokens[-1]}"
        chat = _CHAT.fullmatch(path)
        has_key = chat and not chat[1] and headers["x-goog-api-key"] == self.key
        if not (has_key or (has_token and not headers["x-goog-api-key"])):
            return http_error(401, "Request had invalid authentication credentials.")
        if chat:
            self.places.append((chat[1], chat[2]))
            return self.next_reply(Request(chat[3], body), fault_in(body, self.signatures))
        names = ("gemini-4-hydrogen", "gemini-embedding-2", "imagen-5")
        listed = [{"name": f"publishers/google/models/{name}"} for name in names]
        is_list = path.startswith("/v1beta1/publishers/google/models?")
        return answer({"publisherModels": listed}) if is_list else None

    def _new_token(self):
        if self.is_account_disabled:
            return answer({"error": "invalid_grant", "error_description": "Disabled."}, 400)
        self.tokens.append(f"token-{len(self.tokens)}")
        return answer({"access_token": self.tokens[-1], "expires_in": self.token_seconds})
