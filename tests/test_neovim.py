"""Real Neovim, set up by the snippets in the docs."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.support.project import REPOSITORY, TOUR, snippet
from tests.support.replies import call, say, stall

# A script gets `chat()`, `await(text)`, and `seen`, which it leaves for the test.
PRELUDE = """
seen = { notices = {}, questions = {}, diffs = {} }
vim.notify = function(message) table.insert(seen.notices, message) end
vim.ui.select = function(items, options, choose)
  table.insert(seen.questions, options.prompt)
  if vim.wo.diff then table.insert(seen.diffs, vim.fn.getline(1)) end
  choose(items[math.min(2, #items)], math.min(2, #items))
end
function chat()
  local buffer = vim.iter(vim.api.nvim_list_bufs()):find(function(buffer)
    return vim.api.nvim_buf_get_name(buffer):find("agent%-[ls:/]*chat")
  end)
  return buffer and table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, false), "\\n") or ""
end
function until_(test) assert(vim.wait(90000, test, 20), chat() .. vim.inspect(seen)) end
function await(text) until_(function() return chat():find(text, 1, true) ~= nil end) end
"""
PLUGIN = snippet("editors.md", "Neovim").replace("~/agent-ls", str(REPOSITORY))


@pytest.fixture
def neovim(project):
    program = os.environ.get("AGENT_LS_TEST_NVIM")
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "needs Neovim, which scripts/test gets"
        )

    def run(init, script, env=None):
        ending = 'seen.chat = chat() vim.fn.writefile({ vim.json.encode(seen) }, "../seen.json")'
        files = (
            project.write("../init.lua", PRELUDE + init),
            project.write("../test.lua", script + ending),
        )
        done = subprocess.run(
            [program, "-n", "--headless", "-u", files[0], "-i", "NONE", "-l", files[1]],
            cwd=project.root,
            env=env or project.with_command(),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=400,
        )
        # An error in a handler is only printed.
        assert (done.returncode, "stack traceback" in done.stderr) == (0, False), done.stderr
        return json.loads(project.read("../seen.json")) | {"printed": done.stderr}

    return run


@pytest.mark.skipif(not shutil.which("uv"), reason="needs uv, which scripts/test installs")
def test_the_plugin_installs_the_server_and_plays_the_tour(project, neovim, installer_env):
    project.copy_tour()
    folders = [
        f for f in os.environ["PATH"].split(os.pathsep) if not shutil.which("agent-ls", path=f)
    ]
    folders.insert(0, os.path.dirname(sys._base_executable))

    seen = neovim(
        PLUGIN,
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

    assert [moment for moment in TOUR if moment not in seen["chat"]] == []
    assert "installing the server" in seen["notices"][0]
    assert any(notice.startswith("Blocked by command-guard") for notice in seen["notices"])
    assert seen["questions"][1].startswith("command-guard asks")
    assert "goods >= FREE_SHIPPING_FROM" in seen["cart"]


def test_the_plugins_commands(project, neovim):
    project.write("app.py", "x = 1\ny = 2\n")
    edit = call("replace", file_path="app.py", old_string="typed", new_string="edited")
    project.model.script(edit, say("Edited."), stall("Half"), say("Summary."), say("Planned."))

    seen = neovim(
        PLUGIN,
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


def test_the_tour_with_no_plugin(project, neovim):
    project.copy_tour()

    seen = neovim(
        snippet("editors.md", "Neovim with no plugin"),
        """
        vim.cmd("edit cart.py")
        until_(function() return #vim.lsp.get_clients({ name = "agent-ls" }) > 0 end)
        vim.cmd("Agent Make the tests pass.")
        await("settings.local.json`.")
        seen.modified = vim.bo.modified
        """,
    )

    assert [moment for moment in TOUR if moment not in seen["chat"]] == []
    (document,) = project.home.glob("sessions/*/agent-chat.md")
    assert (seen["chat"].rstrip(), seen["modified"]) == (document.read_text().rstrip(), False)
    assert "goods >= FREE_SHIPPING_FROM" in project.read("cart.py")
    assert project.has("cart.py.bak")
