"""The chat's bar counts the background commands, and :AgentJobs stops one."""

from tests.editors.neovim.lua import PLUGIN
from tests.support.replies import say, shell
from tests.support.timing import ends


def test_a_background_command_is_counted_and_stopped(project, typist):
    command = shell("echo $$ > pid; echo up; sleep 300", is_background=True, wait_for="up")
    project.model.script(command, say("It runs."))

    typist(
        PLUGIN,
        """
        local function is_counted()
          local bar = get("v:lua.require'agent-ls.status'.bar()")
          return bar:find(":AgentJobs (1 running)", 1, true) ~= nil
        end
        keys(":AgentMode auto<CR>:Agent Go<CR>")
        await("It runs.")
        until_(is_counted)
        keys(":AgentJobs<CR>")
        choose("echo")
        await("Background command 1 was stopped: echo")
        until_(function() return not is_counted() end)
        """,
    )

    assert ends(int(project.read("pid")))
