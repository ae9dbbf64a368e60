"""A hook's own choices, in the plugin."""

from tests.editors.neovim.lua import PLUGIN
from tests.support.project import prints
from tests.support.replies import call, say


def test_a_question_about_an_edit_starts_with_the_hooks_choices(project, typist):
    choices = [{"label": "Not today", "decision": "deny"}]
    project.add_hook("PreToolUse", prints(agentLs={"choices": choices}), name="chooser")
    project.model.script(call("write_file", file_path="a.txt", content="a"), say("Done."))

    seen = typist(
        PLUGIN,
        """
        keys(":Agent Go<CR>")
        await_message("chooser asks")
        keys(":AgentAnswer<CR>")
        choose("Deny: Not today")
        await("Done.")
        """,
    )

    assert "**Answer:** Deny: Not today" in seen["chat"]
    assert not project.has("a.txt")
