"""Where a provider's requests go, for addresses that no test may reach."""

import pytest

from agent_ls.models.prices import find_listing
from agent_ls.models.providers import endpoint_of
from agent_ls.util.text import dollars


@pytest.mark.parametrize(
    ("address", "api"),
    [
        ("", "openai-responses"),
        ("https://eu.api.openai.com/v1/", "openai-responses"),
        ("https://api.openai.com.example/v1", "openai-chat"),
    ],
)
def test_only_openai_itself_starts_on_the_responses_api(address, api):
    assert endpoint_of("openai", {"OPENAI_BASE_URL": address}, None).api == api


@pytest.mark.parametrize(
    ("location", "host"),
    [("", "aiplatform"), ("eu", "aiplatform.eu.rep"), ("us-east5", "us-east5-aiplatform")],
)
def test_vertexs_address_follows_the_location(location, host):
    environ = {"GOOGLE_GENAI_USE_ENTERPRISE": "True", "GOOGLE_CLOUD_LOCATION": location}

    assert endpoint_of("gemini", environ, None).base_url == f"https://{host}.googleapis.com"


@pytest.mark.parametrize(
    ("address", "name", "is_listed"),
    [
        ("https://openrouter.ai/api/v1", "qwen/qwen3-coder", True),
        ("https://ours.openai.azure.com/openai/v1", "gpt-6.2-sol", True),
        ("https://bedrock-mantle.us-east-1.api.aws/anthropic", "anthropic.claude-sonnet-5-6", True),
        ("https://gateway.example/v1", "anthropic/claude-sonnet-5-6", True),
        ("https://gateway.example/v1", "deepseek-chat", False),
        ("https://api.openai.com/v1", "gpt-99", False),
    ],
)
def test_a_model_is_priced_by_its_host_or_else_by_its_only_maker(address, name, is_listed):
    assert bool(find_listing(address, name)) == is_listed


def test_a_small_amount_is_never_shown_as_nothing():
    amounts = (0, 0.00004, 0.0123, 0.05, 0.5, 1234.567)

    assert list(map(dollars, amounts)) == [
        *("$0.00", "$0.00004", "$0.012", "$0.05", "$0.50", "$1,234.57")
    ]
