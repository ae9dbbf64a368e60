"""The model's own question, in the quick pick and on the card."""

from playwright.sync_api import expect

from tests.support.replies import call, say


def test_only_a_chosen_option_or_sent_words_answer_the_model(editor):
    window, keyboard = editor.window, editor.window.page.keyboard
    options = ["SQLite, in one file beside the <b>settings</b>", "$(check) Allow"]
    questions = ("Which store should the cache use?", "Which for the tests?", "Which for the logs?")
    editor.model.script(
        *(call("ask_user", question=each, options=options) for each in questions), say("Over.")
    )

    window.send("Add a cache")
    window.wait_for_question("The model asks: Which store")
    window.screenshot("ask-user")
    window.press("Enter")
    window.expect_focus(window.card)
    expect(window.card.locator(".choices button")).to_have_text(
        [f"A. {options[0]}", f"B. {options[1]}"]
    )
    words = window.card.get_by_role("textbox")
    words.press("Enter")
    words.fill("Redis")
    words.press("Enter")

    expect(window.card).to_contain_text("for the tests")
    window.card.get_by_role("button", name="B. ").click()

    expect(window.card).to_contain_text("for the logs")
    window.run_command("agent-ls: Answer Question")
    window.wait_for_question("for the logs")
    window.pick_row("In my own words").click()
    expect(window.pick.locator(".monaco-list-row:visible")).to_have_count(0)
    window.wait_for_pick("for the logs")
    keyboard.type("None")
    window.press("Enter")
    window.wait_until_idle()

    assert editor.model.requests[-1].results == [
        f"The user answered: {answer}" for answer in ("Redis", options[1], "None")
    ]
    expect(window.chat.locator(".tool .answer")).to_have_text(
        [
            "Answer: In my own words: Redis",
            f"Answer: B. {options[1]}",
            "Answer: In my own words: None",
        ]
    )
    window.screenshot("ask-user-answered")
