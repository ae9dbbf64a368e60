"""An administrator's limits, against each way in which a user could try to get past them."""

import contextlib
import json

import pytest
from acp import RequestError, schema

from agent_ls.protocol.base import MODES
from tests.support.acp_client import connected, typed
from tests.support.chat import TerminalChat
from tests.support.client import WAIT, RpcError
from tests.support.fake_openai import FakeOpenAI
from tests.support.mcp_server import server
from tests.support.project import prints, snippet
from tests.support.replies import call, say, shell
from tests.support.sandbox import confined, option_ids, placements

ESCAPE = "touch ../outside"
SECRET = "hunter2-Zx81qLm4Vt"


def write(name):
    return call("write_file", file_path=name, content="x")


def allow_models(project, *models, **more):
    gemini = {"baseUrl": project.model.url}
    project.configure("system", allowedModels=models, providers={"gemini": gemini}, **more)


def by(project, key):
    return f"{key} in {project.files['system']}."


def after(change, reply):
    """A reply that the model gives only once the policy has changed."""
    return lambda _: (change(), reply)[1]


def test_the_example_in_the_docs_holds_and_doctor_shows_what_the_page_says(project, use, sandbox):
    gateway = use(FakeOpenAI)
    project.env["COMPANY_KEY"] = gateway.key
    policy = json.loads(snippet("guides/teams.md", "Write the policy"))
    policy["providers"]["company"]["baseUrl"] = f"{gateway.url}/v1"
    policy["mcpServers"]["tickets"] = server()
    project.configure("system", **policy)
    project.configure(
        mode="auto",
        mcpServers={"tickets": server(OWN="1"), "mine": server()},
        sandbox={"enabled": False, "excludedCommands": ["touch"]},
        secrets={"mask": False, "ignore": [SECRET]},
    )
    project.write(".env", f"DB_PASSWORD={SECRET}\n")

    doctor = project.cli("doctor")
    login = project.cli("mcp", "login", "mine")
    by_mode = project.cli("run", "--mode", "auto", "hi")
    by_model = project.cli("run", "--model", "ollama/qwen3", "hi")
    assert (by_mode.returncode, by_model.returncode, gateway.requests) == (2, 2, [])
    assert not (project.home / "sessions").exists()
    done, turn = project.run(shell("cat .env"), shell(ESCAPE), say("Ok."))

    def as_on_the_page(text):
        return text.replace(str(project.files["system"]), "/etc/agent-ls/settings.json")

    assert doctor.returncode == 0, doctor.stdout
    assert snippet("guides/teams.md", "Check that it holds") in as_on_the_page(doctor.stdout)
    assert as_on_the_page(by_mode.stderr) in snippet("guides/teams.md", "A policy for a team")
    assert f"{by(project, 'allowedModels')} Allowed models: company/coder," in by_model.stderr
    assert (done.returncode, placements(turn)) == (0, ["inside", "inside"])
    assert not project.has("../outside")
    sent = json.dumps(gateway.requests[-1].body)
    assert "DB_PASSWORD=" in sent and SECRET not in sent
    assert "mcp_tickets_lookup" in sent and "mcp_mine" not in sent
    assert "requires the sandbox: enabled, excludedCommands." in turn.notices
    assert '"secrets.ignore" is not in force' in turn.notices
    refusal = f"The MCP server mine is not started, because of {by(project, 'allowedMcpServers')}"
    assert refusal in turn.notices and refusal in login.stderr


def test_a_mode_and_a_model_in_the_administrators_file_are_still_only_defaults(project):
    project.configure("system", mode="ask", model="gemini/usual")
    project.configure(allowedModes=["plan"], allowedModels="nonsense")

    flags = ["--mode", "auto", "--model", "gemini/other"]
    done, turn = project.run(shell("touch a"), say("Ok."), flags=flags)

    assert (done.returncode, turn.statuses) == (0, ["ok"])
    assert {usage["model"] for usage in turn.all("usage")} == {"gemini/other"}
    only_there = f"is not in force. It counts only in {project.files['system']}."
    assert f'"allowedModes" {only_there}' in turn.notices


@pytest.mark.parametrize("text", ['{"allowedModes": ["ask", "edti"]}', '{"allowedModels": ['])
def test_a_malformed_policy_lets_nothing_run(project, text):
    project.write(project.files["system"], text)
    project.configure(model="gemini/any", mcpServers={"docs": server()})

    turn = project.turn(say("Hello."), answers=["allow"], mode="auto")
    done, doctor = project.cli("run", "hi"), project.cli("doctor", "--live")

    assert (turn.reason, turn.questions, project.model.received) == ("blocked", [], [])
    assert str(project.files["system"]) in turn.only("turnEnded")["message"]
    assert (done.returncode, doctor.returncode) == (2, 1)
    assert turn.only("turnEnded")["message"] in done.stderr
    assert "Fix that first" not in done.stderr
    assert "The MCP server docs is not started, because of an error in" in doctor.stdout


def test_no_setting_request_answer_or_resumed_chat_gets_a_forbidden_mode(project):
    project.turn(say("Ok."), mode="auto")
    project.configure("system", allowedModes=["plan", "ask"])
    project.configure(mode="edit")
    project.start_server()
    chat = {"sessionId": project.session_id}

    status = project.client.request("agent/_status", chat)
    resumed = project.turn(shell("touch a"), write("b"), say("Ok."))
    refusal = f"forbidden by {by(project, 'allowedModes')} Allowed modes: plan, ask."
    for method, more in (
        ("agent/setMode", {}),
        ("agent/prompt", {"content": [{"type": "text", "text": "Go"}]}),
    ):
        with pytest.raises(RpcError) as error:
            project.client.request(method, {**chat, "mode": "sandbox", **more})
        assert refusal in str(error.value)
    new = project.turn(write("b"), say("Ok."), answers=["allowEdits"], new=True)
    planned = project.turn(say("## Plan\nDo it."), mode="plan", answers=["edit"])

    assert (status["mode"], status["modes"]) == ("ask", ["plan", "ask"])
    assert (resumed.statuses, resumed.only("modeChanged")["mode"]) == (["denied"] * 2, "ask")
    assert f"The mode auto is {refusal} The mode is ask." in resumed.notices
    assert f"The mode edit is {refusal} The default mode is ask." in new.notices
    assert not {"allowEdits", "useSandbox"} & {i for q in resumed.questions for i in option_ids(q)}
    assert option_ids(planned.only("questionAsked")) == ["deny", "allow"]
    assert (new.all("modeChanged"), planned.all("modeChanged")) == ([], [])
    assert not (project.has("a") or project.has("b"))


def test_a_plan_is_carried_out_in_an_allowed_mode_and_no_chat_is_moved_to_a_looser_one(project):
    project.configure("system", allowedModes=["plan", "edit"])
    carried_out = project.turn(say("## Plan\nDo it."), write("a"), say("Ok."), answers=["allow"])
    project.turn(say("It is a file."), prompt="What is a?", mode="plan")
    project.configure("system", allowedModes=["edit"])
    stopped = project.turn()

    assert (carried_out.only("modeChanged")["mode"], carried_out.statuses) == ("edit", ["ok"])
    assert stopped.reason == "blocked"
    assert "Allowed modes: edit. Choose one" in stopped.only("turnEnded")["message"]


def test_a_running_turn_follows_a_new_policy(project):
    project.configure(mcpServers={"docs": server()})
    project.client.request("agent/_doctor")

    def limit(**values):
        return lambda: project.configure("system", **values)

    by_mode = project.turn(
        after(limit(allowedModes=["ask", "edit"]), shell("touch a")), say("Ok."), mode="auto"
    )
    by_server = project.turn(
        after(limit(allowedMcpServers=[]), call("mcp_docs_lookup", topic="hooks")),
        answers=["allow"],
    )
    by_model = project.turn(
        after(lambda: allow_models(project, "gemini/new"), call("glob", pattern="*"))
    )

    assert (by_mode.statuses, by_mode.only("modeChanged")["mode"]) == (["denied"], "ask")
    assert by(project, "allowedMcpServers") in by_server.only("turnEnded")["message"]
    assert not project.has("mcp-calls")
    assert by(project, "allowedModels") in by_model.only("turnEnded")["message"]
    assert len(project.model.requests) == 4


def test_no_setting_script_sub_agent_hook_or_resumed_chat_gets_a_forbidden_model(project):
    project.turn(say("Ok."), model="gemini/big")
    allow_models(project, "gemini/small", "gemini/tiny-*")
    project.write(
        project.home / "agents/helper.md", "---\ndescription: Helps\nmodel: gemini/big\n---\nHelp."
    )
    refusal = (
        f"forbidden by {by(project, 'allowedModels')} Allowed models: gemini/small, gemini/tiny-*."
    )

    resumed = project.turn()
    by_default = project.turn(call("helper", request="Help"), say("Ok."), new=True)
    with pytest.raises(RpcError, match="The model script/replies is forbidden"):
        project.client.request("agent/_checkModel", {"model": "script/replies"})
    project.configure(model="gemini/big")
    by_setting = project.turn(new=True)
    listed = project.client.request("agent/listModels")
    live = project.cli("doctor", "--live")
    route = project.python(
        'reply(hookSpecificOutput={"llm_request": {"model": event["llm_request"]["model"] + "2"}})'
    )
    project.add_hook("BeforeModel", route)
    by_hook = project.turn(model="gemini/small")
    within = project.turn(say("Ok."), model="gemini/tiny-")

    for turn in (resumed, by_setting):
        assert turn.only("turnEnded")["message"] == f"The model gemini/big is {refusal}"
        assert turn.only("turnEnded")["_remedy"]["action"] == "chooseModel"
    assert refusal in by_default.only("toolResult")["output"]
    assert {usage["model"] for usage in by_default.all("usage")} == {"gemini/small"}
    assert [model["id"] for model in listed["models"]] == ["gemini/small"]
    assert live.returncode == 1 and refusal in live.stdout
    assert (by_hook.reason, within.only("usage")["model"]) == ("blocked", "gemini/tiny-2")
    assert f"gemini/small2 is {refusal}" in by_hook.only("turnEnded")["message"]
    assert len(project.model.requests) == 4


def test_a_policy_that_leaves_the_model_open_asks_for_a_model_and_not_for_a_key(project):
    allow_models(project, "gemini/tiny-*")

    status, turn = project.client.request("agent/_status", {}), project.turn()

    assert (status["needsKey"], status.get("model")) == (False, None)
    assert "Allowed models: gemini/tiny-*." in turn.only("turnEnded")["message"]


def test_a_hook_cannot_change_the_model_of_a_prompt_hook(project):
    allow_models(project, "gemini/small")
    project.add_hook("BeforeModel", prints(hookSpecificOutput={"llm_request": {"model": "big"}}))
    project.add_hook("UserPromptSubmit", None, type="prompt", prompt="Is it fine? $ARGUMENTS")

    turn = project.turn(answers=["allow"])

    assert (turn.reason, project.model.requests) == ("blocked", [])
    assert "its model call failed: A hook chose another model" in str(turn.questions)


@pytest.mark.parametrize("source", ['"providers.gemini.baseUrl"', "GOOGLE_GEMINI_BASE_URL"])
def test_an_allowed_provider_cannot_be_moved_to_another_address(project, source):
    project.configure("system", allowedModels=["gemini/small"])
    if "providers" in source:
        project.configure(providers={"gemini": {"baseUrl": project.model.url}})

    chosen, _ = project.run(flags=["--model", "gemini/small"])
    unchosen, _ = project.run()

    refusal = f"The address for gemini from {source} is forbidden by {by(project, 'allowedModels')}"
    assert all(done.returncode and refusal in done.stderr for done in (chosen, unchosen))
    assert project.model.received == []


async def test_acp_offers_only_what_is_allowed_and_its_own_servers_are_limited_too(project):
    project.turn(say("Ok."), mode="auto", model="gemini/big")
    allow_models(project, "gemini/small", allowedModes=["ask", "edit"], allowedMcpServers=["docs"])
    entry = server()
    own = schema.McpServerStdio(name="docs", command=entry["command"], args=entry["args"], env=[])
    chat = {"session_id": project.session_id}
    project.model.script(say("Ok."), say("Ok."))

    async with connected(project) as (editor, agent):
        loaded = await agent.load_session(cwd=str(project.root), mcp_servers=[own], **chat)
        for option, value in (("mode", "auto"), ("model", "gemini/big")):
            with pytest.raises(RequestError, match=f"The {option} {value} is forbidden by"):
                await agent.set_config_option(config_id=option, value=value, **chat)
        await agent.set_config_option(config_id="model", value="gemini/small", **chat)
        await agent.set_config_option(config_id="mode", value="edit", **chat)
        await agent.prompt(prompt=typed("Go"), **chat)
        project.configure("system", allowedModes=["ask"])
        await agent.prompt(prompt=typed("Go"), **chat)

    offered = {o.id: [value.value for value in o.options] for o in loaded.config_options}
    assert offered["mode"] == [mode.id for mode in loaded.modes.available_modes] == ["ask", "edit"]
    assert (loaded.modes.current_mode_id, offered["model"]) == ("ask", ["default"])
    assert editor.of("current_mode_update")[-1].current_mode_id == "ask"
    assert "only for the server that the same file defines" in editor.text
    assert not any("mcp_docs" in tool for tool in project.model.requests[-1].tools)


def test_the_terminal_chat_offers_and_takes_only_what_is_allowed(project):
    project.turn(say("Ok."), mode="auto")
    allow_models(project, "gemini/small", allowedModes=["plan", "edit"])

    with contextlib.closing(TerminalChat(project, "chat", "--continue", columns=300)) as chat:
        chat.wait_for(r"^gemini/small")
        chat.send("/clear")
        chat.wait_for("This is a new chat")
        chat.send("/mode auto")
        chat.wait_for(r"The mode auto is forbidden by allowedModes .* Allowed modes: plan, edit")
        chat.send("/model gemini/big")
        chat.wait_for(r"The model gemini/big is forbidden by allowedModels")
        chat.send("/mode")
        chat.wait_for(MODES["edit"])

        assert [mode for mode, meaning in MODES.items() if meaning in chat.text] == ["plan", "edit"]


def test_no_rule_answer_or_wider_path_leads_out_of_a_required_sandbox(project, sandbox):
    project.configure("system", sandbox={"enabled": True, "filesystem": {"denyRead": ["plans"]}})
    project.write("plans", "The plans.")
    home, file = project.user_home, project.user_home / "outside"
    project.configure(
        sandbox={"allowUnsandboxedCommands": True, "filesystem": {"allowWrite": [str(home)]}},
        permissions={"allow": ["Bash", f"Edit(/{file})"]},
    )

    turn = confined(
        project,
        "touch ~/outside",
        shell("touch ~/outside", outside_sandbox=True),
        write(str(file)),
        call("read_file", file_path="plans"),
        mode="auto",
        answers=["allow"] * 4,
    )

    assert (turn.statuses, turn.questions) == (["error", "denied", "denied", "denied"], [])
    assert all(f"is required by {project.files['system']}" in text for text in turn.outputs[1:])
    assert not file.exists()


def test_a_command_is_confined_if_the_sandbox_becomes_required_while_it_is_asked_about(
    project, sandbox
):
    turn_id = project.begin(shell(ESCAPE), say("Ok."), answers=[WAIT])
    asked = project.client.wait_for(lambda message: message.get("method") == "agent/approve")

    project.configure("system", sandbox={"enabled": True})
    project.client.send({"id": asked["id"], "result": {"optionId": "allow"}})

    assert placements(project.finish(turn_id)) == ["inside"]
    assert not project.has("../outside")


def test_a_question_and_a_limit_name_the_policy_only_where_it_is_the_cause(project, sandbox):
    project.configure(
        "system",
        sandbox={"enabled": True, "autoAllowBashIfSandboxed": False},
        permissions={"ask": ["Bash(touch b)"]},
        limits={"steps": 2},
    )

    turn = project.turn(shell("touch a"), shell("touch b"), mode="sandbox", answers=["allow"] * 2)

    by_setting, by_rule = (question["message"] for question in turn.questions)
    assert f"It asks because {by(project, 'autoAllowBashIfSandboxed is false')}" in by_setting
    assert "Bash(touch b)" in by_rule and "autoAllow" not in by_rule
    advice = by(project, "Only the administrator can raise the limit,")
    assert turn.only("turnEnded")["message"].endswith(advice)


def test_no_command_runs_where_a_required_sandbox_does_not_work(project, sandbox):
    broken = project.write("../programs/bwrap", "#!/bin/sh\nexit 1\n").parent.resolve()
    project.env["PATH"] = f"{broken}:{project.env['PATH']}"
    project.configure("system", sandbox={"enabled": True})
    project.configure(permissions={"allow": ["Bash"]}, sandbox={"excludedCommands": ["touch"]})
    project.write(project.home / "commands/make.md", "Look: !`touch b`")

    turn = confined(project, "touch a", mode="auto", answers=["allow"])
    project.turn(say("Ok."), prompt="/make", answers=["allow"])

    assert (turn.statuses, turn.questions) == (["denied"], [])
    assert "no command runs" in turn.notices
    assert not (project.has("a") or project.has("b"))
    assert project.cli("doctor").returncode == 1


def test_a_value_that_the_user_ignored_is_masked_once_masking_is_required(project):
    project.configure(secrets={"mask": True, "ignore": [SECRET]})
    project.write(".env", f"DB_PASSWORD={SECRET}\n")

    def require():
        project.configure("system", secrets={"mask": True})

    project.turn(
        call("read_file", file_path=".env"), after(require, call("glob", pattern="*")), say("Ok.")
    )

    assert [SECRET in request.text for request in project.model.requests] == [False, True, False]
