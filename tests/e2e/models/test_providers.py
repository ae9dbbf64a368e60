"""Finding a model, and reaching its provider."""

import json
import ssl

from tests.support.certificates import self_signed
from tests.support.fake_openai import FakeOllama, FakeOpenAI
from tests.support.replies import call, http_error, say, shell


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
    certificate, key = self_signed(project.scratch)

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
