"""What commands change: the list, the question, undo and redo."""

import pytest

from tests.editors.neovim.lua import PLUGIN
from tests.support.project import before_tool
from tests.support.replies import say, shell


@pytest.mark.parametrize(
    ("answer", "text", "line"),
    [
        ('choose("Put back")', "old", "± modified frozen.txt (put back)\n"),
        ('choose("Keep")', "new", "± modified frozen.txt\n"),
        (
            """choose("Show the details")
            until_(function() return get("search('^+++ frozen.txt', 'nw')") > 0 end)
            keys([[\\p]])""",
            "old",
            "± modified frozen.txt (put back)\n",
        ),
    ],
    ids=["put back", "keep", "put back in the diff"],
)
def test_a_guards_objection_to_a_commands_change_is_a_question(project, typist, answer, text, line):
    project.write("frozen.txt", "old\n")
    project.configure(mode="auto")
    project.add_hook("PreToolUse", before_tool("deny", "Frozen"), matcher="Edit", name="freeze")
    project.model.script(shell("sed -i s/old/new/ frozen.txt"), say("Over."))

    seen = typist(
        PLUGIN,
        f"""
        keys(":edit frozen.txt<CR>:Agent Go<CR>")
        await_status("[auto] :AgentAnswer (freeze asks)")
        keys(":AgentAnswer<CR>")
        {answer}
        await("Over.")
        until_(function() return get("getbufoneline('frozen.txt', 1)") == "{text}" end)
        seen.rows = get("g:rows")
        """,
    )

    assert project.read("frozen.txt") == f"{text}\n"
    assert line in seen["chat"]
    assert "with a note" not in seen["rows"]


def test_undo_shows_what_it_will_do_and_can_be_redone(project, neovim):
    project.write("app.txt", "old\n")
    project.configure(mode="auto")
    command = "echo new > app.txt; for n in $(seq 10 22); do echo made > made$n.txt; done"
    project.model.script(shell(command), say("Over."))

    seen = neovim(
        PLUGIN,
        """
        local function undo_and_choose(row)
          local prompt
          vim.ui.select = function(items, options, choose)
            prompt = options.prompt
            choose(items[row])
          end
          vim.cmd("AgentUndo")
          until_(function() return prompt ~= nil end)
          return prompt
        end
        local function await_line(text) until_(function() return vim.fn.getline(1) == text end) end
        vim.cmd("edit app.txt")
        vim.cmd("Agent Go")
        await("Over.")
        until_(function() return require("agent-ls").status() == "" end)
        seen.before = chat()
        vim.fn.writefile({ "mine" }, "made22.txt")

        undo_and_choose(1)
        seen.preview = undo_and_choose(2)
        await_line("old")
        until_(function() return not chat():find("Over.") end)
        seen.left = vim.fn.glob("made*")

        vim.cmd("AgentRedo")
        await_line("new")
        await("Over.")
        """,
    )

    assert "± modified app.txt\n    ± created made10.txt\n" in seen["before"]
    assert "± … and 4 more" in seen["before"]
    assert seen["preview"].startswith("Undo the last turn? It restores 13 files and skips 1.\n")
    assert "\n… and 3 more\nSkips made22.txt: " in seen["preview"]
    assert seen["left"] == "made22.txt"
    assert (project.read("made10.txt"), project.read("made22.txt")) == ("made\n", "mine\n")
