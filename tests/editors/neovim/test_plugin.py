"""The plugin's commands and its chat."""

import os
import shutil
import sys

import pytest

from tests.editors.neovim.lua import APPROVER, PLUGIN
from tests.support.efforts import efforts_sent
from tests.support.project import TOUR, before_tool, prints
from tests.support.replies import call, http_error, say, shell, stall


@pytest.mark.skipif(not shutil.which("uv"), reason="needs uv, which scripts/test installs")
def test_the_plugin_installs_the_server_and_plays_the_tour(project, neovim, installer_env):
    project.copy_tour()
    folders = [
        f for f in os.environ["PATH"].split(os.pathsep) if not shutil.which("agent-ls", path=f)
    ]
    folders.insert(0, os.path.dirname(sys._base_executable))

    seen = neovim(
        PLUGIN + APPROVER,
        """
        vim.cmd("edit cart.py")
        vim.cmd("Agent Make the tests pass.")
        await("That is the tour")
        seen.cart = table.concat(vim.fn.getline(1, "$"), "\\n")
        vim.cmd("checkhealth agent-ls")
        until_(function() return vim.fn.search("is scripted\\\\|not trusted", "nw") > 0 end)
        vim.cmd("help :AgentUndo")
        """,
        project.env | installer_env | {"PATH": os.pathsep.join(folders)},
    )

    assert [line for line in TOUR if line not in seen["chat"]] == []
    assert "installing the server" in seen["notices"][0]
    assert any(notice.startswith("Blocked by command-guard") for notice in seen["notices"])
    assert seen["questions"][1].startswith("command-guard asks")
    assert "goods >= FREE_SHIPPING_FROM" in seen["cart"]


def test_the_plugins_commands(project, neovim):
    project.write("app.py", "x = 1\ny = 2\n")
    edit = call("replace", file_path="app.py", old_string="typed", new_string="edited")
    project.model.script(edit, say("Edited."), stall("Half"), say("Summary."), say("Planned."))

    seen = neovim(
        PLUGIN + APPROVER,
        """
        vim.cmd("edit app.py")
        vim.fn.setline(1, "x = 'typed'")
        vim.cmd("1Agent Change it")
        await("Edited.")
        seen.edited = { vim.fn.getline(1), vim.fn.readfile("app.py")[1] }
        vim.cmd("Agent Talk")
        await("Half")
        vim.cmd("AgentCancel")
        await("Cancelled.")
        vim.cmd("AgentUndo")
        until_(function() return not chat():find("Half") end)
        vim.cmd("AgentNew")
        vim.cmd("AgentResume")
        await("Edited.")
        vim.cmd("AgentCompact")
        await("Compacted")
        vim.cmd("AgentModel gemini/other")
        vim.cmd("AgentMode auto")
        vim.cmd("Agent Go on")
        await("Planned.")
        seen.commands = vim.fn.getcompletion("Agent /re", "cmdline")
        """,
    )

    first, *_, last = project.model.requests
    assert ("x = 'typed'" in first.text, "y = 2" in first.text) == (True, False)
    assert (seen["diffs"], seen["edited"]) == (["x = 'edited'"], ["x = 'edited'"] * 2)
    assert (last.model, "Summary." in last.text, seen["commands"]) == ("other", True, ["/retry"])


def test_a_blocks_reason_is_shown_once_live_and_in_a_resumed_chat(project, neovim):
    project.add_hook("PreToolUse", before_tool("deny", "It is release week"))
    project.model.script(shell("touch ran"), say("Stopped."))

    seen = neovim(
        PLUGIN,
        """
        vim.cmd("Agent Go")
        await("Stopped.")
        seen.live = chat()
        vim.cmd("AgentNew")
        vim.cmd("AgentResume")
        await("Stopped.")
        """,
    )

    assert seen["live"].count("It is release week") == 1
    assert ("> Blocked by" in seen["live"], "    denied" in seen["live"]) == (True, True)
    assert seen["chat"] == seen["live"]


def test_the_plugin_goes_on_after_the_server_dies_with_a_prompt_unanswered(project, neovim):
    project.model.script(say("One."), say("Alive."))

    neovim(
        PLUGIN,
        """
        vim.cmd("Agent First")
        await("One.")
        local server = vim.api.nvim_get_proc_children(vim.fn.getpid())[1]
        vim.uv.kill(server, "sigstop")
        vim.cmd("Agent Lost")
        vim.uv.kill(server, "sigkill")
        await("The server stopped.")
        vim.cmd("Agent Again")
        await("Alive.")
        """,
    )


@pytest.mark.parametrize("command", ["AgentCancel", "AgentNew"])
def test_a_prompt_can_be_stopped_before_it_is_accepted(project, neovim, command):
    def reply(request):
        return say("Went on.") if "Second" in request.text else stall("Half")

    project.model.script(reply, reply)

    seen = neovim(
        PLUGIN,
        f'vim.cmd("Agent First") vim.cmd("{command}") vim.cmd("Agent Second") await("Went on.")',
    )

    is_same_chat = command == "AgentCancel"
    assert ("First" in seen["chat"], "Cancelled." in seen["chat"]) == (is_same_chat, is_same_chat)
    logs = [path.read_text() for path in project.home.glob("sessions/*/*.jsonl")]
    assert any('"cancelled"' in log for log in logs)


def test_the_chat_outlasts_bad_models_a_nul_and_its_buffer_and_shows_its_queue(project, neovim):
    project.add_hook("UserPromptSubmit", prints(systemMessage="a\0b"))
    project.model.script(stall("Half"))

    seen = neovim(
        PLUGIN,
        """
        vim.cmd("AgentModel nonsense")
        vim.cmd("AgentModel nobody/nothing")
        vim.cmd("Agent Refused")
        vim.cmd("Agent Talk")
        await("Half")
        vim.cmd("wincmd l | bdelete")
        vim.cmd("Agent Cover 100% of it")
        local bar = vim.wo[vim.fn.bufwinid("agent-ls://chat")].winbar
        until_(function()
          seen.bar = vim.api.nvim_eval_statusline(bar, { maxwidth = 80 }).str
          return seen.bar:find("queued")
        end)
        """,
    )

    assert "PROVIDER/NAME" in seen["notices"][0]
    assert any(notice.endswith("a^@b") for notice in seen["notices"])
    assert ("Talk" in seen["chat"], seen["chat"].endswith("Half")) == (True, True)
    assert seen["bar"].endswith("working…  1 queued: Cover 100% of it")


def test_retries_are_one_entry_and_a_blocked_prompt_is_not_sent(project, neovim):
    project.add_hook("UserPromptSubmit", "if grep -q hunter2; then exit 2; fi")
    project.model.script(*[http_error(503, "Busy", retry_after="0")] * 2, say("Answered."))

    seen = neovim(
        PLUGIN,
        """
        vim.cmd("Agent Hi")
        await("Answered.")
        vim.cmd("Agent hunter2")
        await("The prompt was not sent.")
        """,
    )

    assert "## Agent\n\n> The model answered on try 3." in seen["chat"]
    assert ("Trying again" in seen["chat"], seen["chat"].count("Blocked by")) == (False, 1)


def test_a_buffer_that_is_out_of_date_loses_to_the_disk_and_a_modified_one_wins(project, neovim):
    project.write("stale.txt", "old\n")
    project.write("typed.txt", "old\n")
    reads = call("read_file", file_path="stale.txt") + call("read_file", file_path="typed.txt")
    project.model.script(reads, say("Read both."))

    neovim(
        PLUGIN,
        """
        vim.cmd("set noautoread | edit stale.txt | edit typed.txt")
        vim.fn.setline(1, "typed early")
        vim.fn.writefile({ "newer on disk" }, "stale.txt")
        vim.api.nvim_create_autocmd("FileChangedShell", { command = "" })
        vim.cmd("Agent Read them")
        await("Read both.")
        """,
    )

    stale, typed = project.model.requests[-1].results
    assert ("newer on disk" in stale, "typed early" in typed) == (True, True)


def test_the_effort_is_chosen_and_the_bar_has_the_cost_of_undone_turns_too(project, neovim):
    project.model.script(say("First."), say("Second."), say("Third."))

    seen = neovim(
        PLUGIN,
        """
        local function await_bar(text)
          until_(function() return require("agent-ls.status").bar() == text end)
        end
        vim.cmd("AgentEffort extreme")
        vim.cmd("AgentEffort low")
        vim.cmd("Agent One")
        await_bar("agent-ls  cost: $0.00017")
        vim.cmd("AgentModel gemini/unlisted")
        vim.cmd("Agent Two")
        await_bar("agent-ls  cost: at least $0.00017")
        vim.cmd("AgentUndo")
        until_(function() return not chat():find("Second") end)
        await_bar("agent-ls  cost: at least $0.00017")
        vim.cmd("AgentNew")
        await_bar("agent-ls")
        vim.cmd("AgentModel gemini/unlisted")
        vim.cmd("Agent Three")
        await_bar("agent-ls  cost: unknown")
        seen.efforts = vim.fn.getcompletion("AgentEffort m", "cmdline")
        """,
    )

    assert "the efforts are low, medium, high, max, default" in seen["notices"][0]
    assert seen["efforts"] == ["medium", "max"]
    assert efforts_sent(project.model) == ["low", "low", None]
