"""Choosing a chat's model and effort, and seeing what the chat costs."""

import json
import re
import threading

from playwright.sync_api import expect

from tests.support.client import TIMEOUT_SECONDS
from tests.support.efforts import efforts_sent
from tests.support.replies import call, http_error, say


def type_model(window, name):
    window.chat.get_by_role("button", name="Model: ").click()
    window.wait_for_pick("Model")
    window.page.keyboard.type(name)
    expect(window.pick.locator(".monaco-list-row.focused")).to_contain_text("Use the typed name")
    window.press("Enter")


def choose_effort(window, name):
    window.wait_for_pick("Effort")
    window.pick.locator(".label-name", has_text=name).click()


def ask(editor, prompt):
    editor.model.script(say(f"About {prompt}."))
    editor.window.send(prompt)
    expect(editor.window.chat.locator(".markdown").last).to_have_text(f"About {prompt}.")
    editor.window.wait_until_idle()


def test_a_bad_name_says_why_and_can_be_corrected_or_left(editor):
    window = editor.window
    window.box.fill("My draft")

    type_model(window, "nonsense")
    expect(window.pick).to_contain_text('"nonsense" is not a model. Write PROVIDER/NAME')
    window.press("Enter", "Escape")
    expect(window.pick).to_be_hidden()
    expect(window.button("Model: gemini/gemini-4-hydrogen")).to_be_visible()

    type_model(window, "gemeni/unlisted")
    expect(window.pick).to_contain_text('there is no provider "gemeni"')
    window.screenshot("bad-model")
    window.pick.locator("input").fill("gemini/unlisted")
    window.press("Enter")

    expect(window.button("Model: gemini/unlisted")).to_be_visible()
    window.expect_focus(window.box)
    expect(window.box).to_have_value("My draft")
    ask(editor, "names")
    assert editor.model.requests[0].model == "unlisted"
    expect(window.button("Cost: unknown")).to_be_visible()


def test_setting_a_key_from_the_list_of_models_leads_back_to_the_chat(editor):
    window = editor.window
    window.chat.get_by_role("button", name="Model: ").click()
    window.wait_for_pick("Model")
    expect(window.pick_row("gemini/")).to_be_visible()
    window.pick.locator("input").fill("Set API Key")
    window.pick_row("Set API Key").click()
    window.wait_for_pick("API Key")
    window.enter_key(editor.model.key)

    expect(window.page.locator(".notification-toast", has_text="key is saved")).to_be_visible()
    window.expect_focus(window.box)


def test_a_name_can_be_typed_while_the_list_loads_and_after_it_has_failed(editor, monkeypatch):
    window, may_fail, route = editor.window, threading.Event(), editor.model.route

    def list_slowly(path, headers, body):
        if not path.partition("?")[0].endswith("/models"):
            return route(path, headers, body)
        may_fail.wait(TIMEOUT_SECONDS)
        return http_error(400, "No list today.")

    monkeypatch.setattr(editor.model, "route", list_slowly)

    type_model(window, "gemini/first")
    expect(window.button("Model: gemini/first")).to_be_visible()
    window.expect_focus(window.box)
    may_fail.set()
    window.chat.get_by_role("button", name="Model: ").click()
    # Each provider that another test gave a key fails too.
    toasts = window.page.locator(".notification-toast", has_text="No list today.")
    expect(toasts.first).to_be_visible()
    window.wait_for_pick("Model")
    window.page.keyboard.type("gemini/second\n")

    expect(window.button("Model: gemini/second")).to_be_visible()
    window.expect_focus(window.box)


def test_the_effort_and_the_cost_stay_with_their_chat(editor):
    window = editor.window
    expect(window.chat.locator(".cost")).to_have_count(0)
    window.button("Effort: Default").click()
    window.wait_for_pick("Effort")
    window.screenshot("effort")
    choose_effort(window, "Low")
    window.expect_focus(window.box)
    ask(editor, "prices")
    expect(window.button("Cost: $0.00017")).to_be_visible()
    window.screenshot("cost")

    type_model(window, "gemini/unlisted")
    window.expect_focus(window.box)
    ask(editor, "more")
    cost = window.button("Cost: at least $0.00017")
    window.box.focus()
    window.press("Tab", "Tab", "Tab", "Tab")
    window.expect_focus(cost)
    window.press("Enter")
    expect(window.chat.get_by_text("no price or token count for 1 model call")).to_be_visible()
    window.screenshot("partial-cost")
    with window.narrow_sidebar():
        window.screenshot("partial-cost-narrow")

    window.new_chat()
    expect(window.button("Effort: Default")).to_be_visible()
    expect(window.chat.locator(".cost")).to_have_count(0)
    window.reload()
    window.switch_to("prices")
    expect(cost).to_be_visible()
    expect(window.button("Effort: Low")).to_be_visible()

    (editor.agent_home / "settings.json").write_text(json.dumps({"effort": "high"}))
    window.run_command("agent-ls: Choose Effort")
    choose_effort(window, "Default")
    ask(editor, "defaults")
    expect(window.button("Effort: High")).to_be_visible()
    assert efforts_sent(editor.model) == ["low", "low", "high"]


def test_the_cost_limit_ends_a_turn_and_offers_to_continue(editor):
    window = editor.window
    (editor.agent_home / "settings.json").write_text(json.dumps({"limits": {"costUsd": 0.0001}}))
    editor.model.script(call("glob", pattern="*"), say("Found."))

    window.send("Look around")

    expect(window.event_row("turnEnded").locator(".headline")).to_have_text(
        "Ended at the cost limit"
    )
    window.screenshot("cost-limit")
    window.button("Continue").click()
    expect(window.chat.locator(".markdown")).to_have_text("Found.")
    expect(window.button("Cost: $0.00034")).to_be_visible()


def test_the_model_is_tested_with_a_tool_call(editor):
    editor.model.script(call("read_file", file_path="hello.txt"), say("Banana."))

    editor.window.run_command("agent-ls: Test the Model")

    expect(editor.window.lines).to_contain_text(re.compile(r"ok\s+live:"))
    assert len(editor.model.requests) == 2
    editor.window.screenshot("live-check")
