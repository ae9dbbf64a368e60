"""A provider's entries in several files, and the mistakes that people make in them."""

import pytest

from tests.support.fake_openai import FakeOpenAI
from tests.support.replies import answer, say

PRICES = {"prices": {"coder": {"input": 0, "output": 100_000}}}


@pytest.fixture
def gateway(project, use):
    model = use(FakeOpenAI)
    project.env |= {"COMPANY_KEY": model.key, "OPENAI_BASE_URL": f"{model.url}/elsewhere"}
    model.entry = {"baseUrl": f"{model.url}/v1", "keyVariable": "COMPANY_KEY"}
    return model


@pytest.mark.parametrize("name", ["openai", "work"])
def test_an_entry_without_an_address_adds_to_the_earlier_one(project, gateway, name):
    entry = gateway.entry | {"headers": {"X-User": "ann"}}
    project.configure(model=f"{name}/coder", providers={name: entry})
    project.configure("project", providers={name: PRICES | {"headers": {"X-Team": "blue"}}})

    done, turn = project.run(say("Ok."), flags=["--trust"])

    path, headers = gateway.received[-1]
    assert (done.returncode, path, turn.only("usage")["costUsd"]) == (0, "/v1/chat/completions", 1)
    assert (headers["X-User"], headers["X-Team"]) == ("ann", "blue")


def test_a_key_does_not_follow_a_provider_to_another_address(project, gateway):
    project.configure(model="work/coder", providers={"work": gateway.entry})
    project.configure("project", providers={"work": {"baseUrl": f"{gateway.url}/v1"}})

    project.run(flags=["--trust"])

    assert {headers["Authorization"] for _, headers in gateway.received} == {None}


@pytest.mark.parametrize(
    ("name", "entry", "says"),
    [
        ("work", PRICES, "providers.work.baseUrl: Field required"),
        ("work", {"baseUrl": "localhost:1"}, "should start with http:// or https://"),
        ("openai", {"keyVariable": "sk-made-up"}, "and not the key itself"),
        ("openai", {"baseURL": "http://127.0.0.1:1"}, 'Did you mean "baseUrl"?'),
    ],
)
def test_an_entry_that_could_send_the_chat_elsewhere_stops_the_run(
    project, gateway, name, entry, says
):
    project.configure(model=f"{name}/coder", providers={name: entry})

    done = project.cli("run", "Hello.")

    assert (done.returncode, says in done.stderr, gateway.received) == (2, True, []), done.stderr
    assert "there is no provider" not in done.stderr and "sk-made-up" not in done.stderr


@pytest.mark.parametrize(
    ("address", "api", "route"),
    [
        ("", "openai-chat", "/chat/completions"),
        ("/v1/chat/completions", "openai-chat", "/v1/chat/completions/chat/completions"),
        ("/v1/responses", "openai-chat", "/v1/responses/chat/completions"),
        ("/v1", "anthropic", "/v1/messages"),
    ],
)
def test_a_wrong_address_or_api_is_not_blamed_on_the_model(project, gateway, address, api, route):
    gateway.route = lambda *_: answer({"detail": "Not Found"}, 404)
    entry = gateway.entry | {"baseUrl": gateway.url + address, "api": api}
    project.configure(model="work/coder", providers={"work": entry})

    message = project.run()[1].only("turnEnded")["message"]

    assert message.startswith(f'work has nothing at {route}. Check "providers.work.baseUrl"')
    assert f'"providers.work.api", which is {api}' in message


def test_a_provider_with_many_models_is_named_when_none_is_chosen(project, gateway):
    gateway.route = lambda *_: answer({"data": [{"id": "big"}, {"id": "small"}]})
    del project.env["GEMINI_API_KEY"], project.env["OPENAI_API_KEY"]
    project.write(project.files["user"], "{}")
    project.configure(providers={"work": gateway.entry})

    done = project.cli("run", "Hello.")

    assert "to work/NAME, such as work/big, work/small." in done.stderr
    assert "--model PROVIDER/NAME /retry" in done.stderr
