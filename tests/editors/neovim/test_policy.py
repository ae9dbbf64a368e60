"""The mode's picker and completion under an administrator's limits."""

from tests.editors.neovim.lua import PLUGIN
from tests.support.replies import say


def test_only_allowed_modes_are_offered_and_a_refused_one_is_dropped(project, neovim):
    project.configure("system", allowedModes=["ask", "edit"])
    project.model.script(say("Over."))

    seen = neovim(
        PLUGIN,
        """
        vim.ui.select = function(items) seen.offered = items end
        vim.cmd("AgentMode")
        until_(function() return seen.offered ~= nil end)
        seen.completed = vim.fn.getcompletion("AgentMode ", "cmdline")
        vim.cmd("AgentMode auto")
        vim.cmd("Agent Go")
        until_(function() return table.concat(seen.notices):find("not changed to auto") ~= nil end)
        vim.cmd("Agent Go")
        await("Over.")
        """,
    )

    assert seen["offered"] == seen["completed"] == ["ask", "edit"]
    assert "The mode auto is forbidden by allowedModes" in " ".join(seen["notices"])
