"""Reading OLLAMA_HOST."""

import pytest

from agent_ls.models.openai.ollama import address_of


@pytest.mark.parametrize(
    ("host", "address"),
    [
        ("", "http://127.0.0.1:11434"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (":8000", "http://127.0.0.1:8000"),
        ("[::1]", "http://[::1]:11434"),
        ("https://box/ollama/v1/", "https://box/ollama"),
    ],
)
def test_ollama_host_in_each_spelling(host, address):
    assert address_of(host) == address
