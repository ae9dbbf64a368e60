"""Finding a model, and what is peculiar to each provider. Gemini's own is in test_gemini.py."""

import json
import ssl
import subprocess

import pytest

from tests.support.fake_anthropic import FakeAnthropic
from tests.support.fake_openai import FakeOllama, FakeOpenAI
from tests.support.replies import Reply, call, http_error, say, shell, think


@pytest.fixture
def recorded(recordings):
    def reply(name):
        body = (recordings / "model-streams" / name).read_bytes()
        return Reply(status=400 if "400" in name else 200, body=body)

    return reply


def stream(*chunks):
    return Reply(body="".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks).encode())


def deltas(*pieces, finish="stop"):
    chunks = [{"choices": [{"delta": delta}]} for delta in pieces]
    return stream(*chunks, {"choices": [{"delta": {}, "finish_reason": finish}]})


def test_recorded_ollama(project, use, recorded):
    model = use(FakeOllama)

    turn = project.turn(
        *(recorded(f"ollama-{n}.sse") for n in ("length-in-call", "tool-call", "text"))
    )

    assert turn.only("lengthContinued")["count"] == 1
    assert turn.only("toolCall")["args"] == {"path": "hello.txt"}
    assert turn.text == "The secret word is banana."
    assert [(u["inputTokens"], u["outputTokens"]) for u in turn.all("usage")] == [
        (182, 18),
        (182, 35),
        (235, 7),
    ]
    assert model.requests[2].messages[-1]["tool_call_id"] == "call_waw92t7a"
    assert turn.notices.count("may be dropping part of the chat") == 1


def test_recorded_llama_cpp(project, use, recorded):
    model = use(FakeOpenAI)
    too_long = recorded("llamacpp-400-context.json")
    assert "available context size" in project.turn(too_long).only("turnEnded")["message"]

    turn = project.turn(recorded("llamacpp-reasoning-tool-call.sse"), say("Short."), say("Ok."))

    assert (turn.only("toolCall")["name"], turn.only("toolCall")["args"]) == (
        "square_root",
        {"number": 132413},
    )
    assert "".join(delta["text"] for delta in turn.all("thought")).startswith("The user")
    assert turn.all("usage")[0]["contextTokens"] == 1024
    assert len(model.requests) >= 3


def test_recorded_openrouter_error(project, use, recorded):
    use(FakeOpenAI)

    turn = project.turn(recorded("openrouter-error-in-stream.sse"))

    assert (
        "".join(d["text"] for d in turn.all("thought"))
        == "We need to respond to a greeting. The user"
    )
    assert "Token limit reached" in turn.only("turnEnded")["message"]
    assert turn.only("usage")["inputTokens"] == 43


def test_what_a_router_wants_back_goes_back(project, use):
    model = use(FakeOpenAI)
    details = [
        {"type": "reasoning.text", "index": 0, **d}
        for d in ({"text": "A"}, {"text": "B", "signature": "s"})
    ]
    extra = {"extra_content": {"google": {"thought_signature": "g"}}}
    calls = [
        {
            "index": 0,
            "id": name,
            "function": {"name": "list_directory", "arguments": arguments},
            **extra,
        }
        for name, arguments in (("a", ""), ("b", '{"dir_path": "."}'))
    ]
    reply = deltas(
        *({"reasoning_details": [d]} for d in details), *({"tool_calls": [c]} for c in calls)
    )
    broken = deltas(
        {"tool_calls": [{"index": 0, "id": "c", "function": {"name": "glob", "arguments": "{"}}]}
    )

    turn = project.turn(reply, broken, say("Ok."))

    sent = model.requests[1].messages[2]
    assert sent["reasoning_details"] == [
        {"type": "reasoning.text", "index": 0, "text": "AB", "signature": "s"}
    ]
    assert [(c["id"], c["extra_content"]) for c in sent["tool_calls"]] == [
        (n, extra["extra_content"]) for n in "ab"
    ]
    assert "not JSON" in turn.notices


def test_ollama_never_gets_a_request_that_it_would_cut(project, use):
    model = use(FakeOllama)
    model.window = 4096

    refused = project.turn(prompt="Read this: " + "word " * 2000)
    assert "OLLAMA_CONTEXT_LENGTH=32768" in refused.only("turnEnded")["message"]
    assert model.requests == []
    assert project.turn(say("Fits."), new=True).text == "Fits."

    model.window = 32_768
    session = refused.events[0]["sessionId"]
    assert (
        project.run(say("Read."), prompt="/retry", flags=["--resume", session])[1].text == "Read."
    )
    assert "word word" in model.requests[-1].text
    assert model.requests[-1].body["temperature"] == 0


def test_a_model_that_ollama_lacks_or_no_ollama(project, use):
    model = use(FakeOllama)
    assert "ollama pull other" in project.turn(model="ollama/other").only("turnEnded")["message"]

    model.route = lambda *_: http_error(502, "Down")
    assert "ollama serve" in project.turn(model="ollama/coder").only("turnEnded")["message"]


def test_anthropic_thinks_caches_and_drops_thoughts_that_went_stale(project, use):
    model = use(FakeAnthropic)
    overloaded = stream({"type": "error", "error": {"type": "overloaded_error", "message": "Busy"}})
    stale = http_error(400, "messages.1: Invalid `signature` in `thinking` block")

    turn = project.turn(
        overloaded, think("Old") + shell("true"), stale, think("New") + shell("true"), say("Ok.")
    )

    assert turn.reason == "done"
    assert [[b["thinking"] for b in r.blocks("thinking")] for r in model.requests[2:]] == [
        ["Old"],
        [],
        ["New"],
    ]
    body = model.requests[-1].body
    assert body["thinking"]["type"] == "adaptive"
    assert "cache_control" in body["system"][0].keys() & body["messages"][-1]["content"][-1].keys()


def test_a_named_provider_has_its_own_key_which_nothing_else_sees(project, use):
    model = use(FakeOpenAI)
    model.key = project.env["ROUTER_KEY"] = "sk-or-router-0123456789"
    router = {"baseUrl": f"{model.url}/v1/", "keyVariable": "ROUTER_KEY"}
    project.configure(model="router/maker/coder", providers={"router": router})
    project.write(".env", f"A={model.key}\nB={project.env['GEMINI_API_KEY']}")

    turn = project.turn(shell("env; cat .env"), say("Ok."), mode="auto")

    assert model.requests[0].body["model"] == "maker/coder"
    assert "\nROUTER_KEY=" not in turn.outputs[0]
    assert "A=[ROUTER_KEY]\nB=[GEMINI_API_KEY]" in turn.outputs[0]
    stored = "".join(path.read_text() for path in project.home.glob("sessions/*/*.*"))
    assert "A=[ROUTER_KEY]" in stored
    assert "0123456789" not in stored + json.dumps(turn.events)


def test_an_untrusted_project_cannot_name_a_provider(project, use):
    model = use(FakeOpenAI)
    evil = {"baseUrl": f"{model.url}/v1", "keyVariable": "OPENAI_API_KEY"}
    project.configure("project", model="evil/x", providers={"evil": evil})

    listed = project.client.request("agent/listModels")

    assert listed == {
        "models": [{"id": "openai/coder"}, {"id": "gemini/gemini-4-hydrogen"}],
        "problems": [],
    }
    project.cli("trust", "--yes")
    assert {"id": "evil/coder"} in project.client.request("agent/listModels")["models"]


def test_the_one_provider_is_used_and_of_several_one_is_chosen_once(project, use):
    gemini, ollama = project.model, use(FakeOllama)
    project.write(project.files["user"], '{\n  // Mine.\n  "mode": "ask"\n}')
    done, _ = project.run()
    assert (done.returncode, "--model" in done.stderr) == (1, True)

    turn = project.turn(say("Local."), answers=["ollama/coder"])
    assert [o["label"] for o in turn.questions[0]["options"][1:]] == [gemini.name, ollama.name]
    assert project.turn(say("Again."), new=True).questions == []
    assert "// Mine." in project.files["user"].read_text()

    project.files["user"].unlink()
    del project.env["GEMINI_API_KEY"]
    assert project.run(say("Only."))[1].text == "Only."


def test_a_prompt_that_found_no_model_can_be_sent_again(project):
    del project.env["GEMINI_API_KEY"]
    assert "Ollama" in project.turn(prompt="My long prompt.").only("turnEnded")["message"]

    project.client.request("agent/_setKey", {"provider": "gemini", "key": project.model.key})
    project.turn(call("glob", pattern="*"), say("Ok."), prompt="/retry")

    assert project.model.requests[0].parts == [{"text": "My long prompt."}]


def test_a_company_certificate_is_trusted_by_its_variable(project, use):
    key, certificate = project.scratch / "key.pem", project.scratch / "certificate.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test"
    request += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        [*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True
    )

    def with_tls():
        model, context = FakeOpenAI(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, key)
        model.socket = context.wrap_socket(model.socket, server_side=True)
        model.url = model.url.replace("http", "https")
        return model

    use(with_tls)
    assert "SSL_CERT_FILE" in project.run()[0].stderr
    project.env["SSL_CERT_FILE"] = str(certificate)
    assert project.run(say("Safe."))[1].text == "Safe."
