"""The mode, model and effort as ACP's config options, and the cost in its usage updates."""

import asyncio
import threading

import pytest
from acp import RequestError

from tests.support.acp_client import connected, typed
from tests.support.client import TIMEOUT_SECONDS
from tests.support.efforts import efforts_sent
from tests.support.fake_openai import FakeOpenAI
from tests.support.replies import call, say, shell

GEMINI = "gemini/gemini-4-hydrogen"


def current(message):
    return {option.id: option.current_value for option in message.config_options}


def models(message):
    (option,) = (option for option in message.config_options if option.category == "model")
    return [value.value for value in option.options]


async def update_that_lists(editor, model):
    while True:
        for update in editor.of("config_option_update"):
            if model in models(update):
                return update
        await asyncio.sleep(0.01)


async def test_a_session_opens_and_answers_before_a_slow_provider_lists_its_models(project, use):
    may_list = threading.Event()

    class Slow(FakeOpenAI):
        def route(self, path, headers, body):
            may_list.wait(TIMEOUT_SECONDS)
            return super().route(path, headers, body)

    project.model.script(say("Ok."))
    use(Slow)
    project.configure(model=GEMINI)

    async with connected(project) as (editor, agent):
        session = await agent.new_session(cwd=str(project.root))
        await agent.prompt(session_id=session.session_id, prompt=typed("Go"))
        assert editor.of("config_option_update") == []
        may_list.set()
        update = await update_that_lists(editor, "openai/coder")

    assert current(session) == {"mode": "ask", "model": GEMINI, "effort": "default"}
    assert (models(session), models(update)) == ([GEMINI], [GEMINI, "openai/coder"])


async def test_with_no_model_in_the_settings_the_providers_default_is_shown_once_known(project):
    async with connected(project) as (editor, agent):
        session = await agent.new_session(cwd=str(project.root))
        update = await update_that_lists(editor, GEMINI)

    assert (current(session)["model"], models(session)) == ("default", ["default"])
    assert (current(update)["model"], models(update)) == (GEMINI, [GEMINI])


async def test_choices_hold_for_their_session_also_when_it_is_loaded(project):
    chosen = {"mode": "auto", "model": "gemini/unlisted", "effort": "low"}
    where = {"cwd": str(project.root), "mcp_servers": []}
    project.model.script(shell("touch ran"), say("Ok."), say("Ok."), say("Ok."))

    async with connected(project) as (editor, agent):
        session_id = (await agent.new_session(**where)).session_id
        answers = [
            await agent.set_config_option(session_id=session_id, config_id=name, value=value)
            for name, value in chosen.items()
        ]
        await agent.prompt(session_id=session_id, prompt=typed("Go"))
        other = await agent.new_session(**where)
        await agent.prompt(session_id=other.session_id, prompt=typed("Go"))
    async with connected(project) as (_, agent):
        loaded = await agent.load_session(session_id=session_id, **where)
        await agent.set_config_option(session_id=session_id, config_id="effort", value="default")
        await agent.prompt(session_id=session_id, prompt=typed("Again"))

    assert current(answers[-1]) == current(loaded) == chosen
    assert (project.has("ran"), editor.questions) == (True, [])
    used = [request.model for request in project.model.requests]
    assert used == ["unlisted", "unlisted", "gemini-4-hydrogen", "unlisted"]
    assert efforts_sent(project.model) == ["low", "low", None, None]


async def test_a_bad_choice_is_refused_and_changes_nothing(project):
    project.model.script(say("Ok."))
    refusals = [
        ("model", "nonsense", "PROVIDER/NAME"),
        ("model", "gemeni/x", 'no provider "gemeni"'),
        ("model", True, "PROVIDER/NAME"),
        ("effort", "extreme", '"extreme"'),
        ("mode", "yolo", 'no mode "yolo"'),
        ("colour", "red", 'no option "colour"'),
    ]

    async with connected(project) as (_, agent):
        session_id = (await agent.new_session(cwd=str(project.root))).session_id
        for name, value, says in refusals:
            with pytest.raises(RequestError, match=says):
                await agent.set_config_option(session_id=session_id, config_id=name, value=value)
        await agent.prompt(session_id=session_id, prompt=typed("Go"))

    assert project.model.requests[0].model == "gemini-4-hydrogen"


async def test_the_options_follow_a_mode_and_a_model_that_changed_in_another_way(project):
    project.model.script(call("write_file", file_path="a", content=""), say("Ok."))

    async with connected(project) as (editor, agent):
        session_id = (await agent.new_session(cwd=str(project.root))).session_id
        await update_that_lists(editor, GEMINI)
        project.configure(model="gemini/unlisted")
        editor.option_id = "allowEdits"
        await agent.prompt(session_id=session_id, prompt=typed("Go"))
        update = await update_that_lists(editor, "gemini/unlisted")

    assert current(update) == {"mode": "edit", "model": "gemini/unlisted", "effort": "default"}


async def test_the_cost_is_reported_only_while_all_of_it_is_known(project):
    first = project.turn(say("One."))
    undone = project.turn(say("Two."))
    session_id, usd = project.session_id, first.only("usage")["costUsd"]
    turn_id = undone.only("turnEnded")["turnId"]
    project.client.request("agent/undo", {"sessionId": session_id, "turnId": turn_id})
    project.model.script(say("Three."), say("Four."))

    async with connected(project) as (editor, agent):
        await agent.load_session(cwd=str(project.root), session_id=session_id, mcp_servers=[])
        await agent.prompt(session_id=session_id, prompt=typed("Go"))
        await agent.set_config_option(session_id=session_id, config_id="model", value="gemini/x")
        await agent.prompt(session_id=session_id, prompt=typed("Go"))

    *_, loaded, priced, unpriced = (update.cost for update in editor.of("usage_update"))
    assert (loaded.amount, priced.amount) == pytest.approx((2 * usd, 3 * usd))
    assert (priced.currency, unpriced) == ("USD", None)


async def test_the_cost_limit_is_a_stop_reason_and_says_why(project):
    project.configure(limits={"costUsd": 0.0001})
    project.model.script(call("list_directory", dir_path="."))

    async with connected(project) as (editor, agent):
        session_id = (await agent.new_session(cwd=str(project.root))).session_id
        ending = await agent.prompt(session_id=session_id, prompt=typed("Go"))

    assert (ending.stop_reason, "limits.costUsd" in editor.text) == ("max_turn_requests", True)
