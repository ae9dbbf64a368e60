"""The model's own question, in the plugin."""

from tests.editors.neovim.lua import PLUGIN
from tests.support.replies import call, say


def test_an_option_or_own_words_answer_and_empty_words_do_not(project, typist):
    ask = {"question": "Which store?", "options": ["SQLite", "Files"]}
    project.model.script(call("ask_user", **ask), call("ask_user", question="Name?"), say("Done."))

    seen = typist(
        PLUGIN,
        """
        keys(":Agent Go<CR>")
        await_message("The model asks: Which store?")
        keys(":AgentAnswer<CR>")
        choose("B. Files")
        await_message("The model asks: Name?")
        for _, key in ipairs({ "<CR>", "Half<Esc>", "shop<CR>" }) do
          keys(":AgentAnswer<CR>")
          choose("In my own words")
          type_at("Your answer", key)
        end
        await("Done.")
        """,
    )

    assert "**Answer:** In my own words\n\n    shop" in seen["chat"]
    assert project.model.requests[-1].results == [
        "The user answered: Files",
        "The user answered: shop",
    ]
