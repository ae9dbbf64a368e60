"""Real Neovim, set up by the snippets in the docs."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.support.project import REPOSITORY, TOUR, before_tool, prints, snippet
from tests.support.replies import call, say, shell, stall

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
# Keys reach only a Neovim that runs its main loop, so this drives a second one.
TYPIST = """
local argv = { vim.v.progpath, "-n", "--embed", "--headless", "-u", "../typed.lua", "-i", "NONE" }
local job = vim.fn.jobstart(argv, { rpc = true })
function keys(text) vim.rpcrequest(job, "nvim_input", text) end
function get(expression) return vim.rpcrequest(job, "nvim_eval", expression) end
function is_asking() return vim.rpcrequest(job, "nvim_get_mode").mode == "c" end
function chat() return get([[join(getbufline("agent-ls://chat", 1, "$"), "\\n")]]) end
"""
# Time passes only with each key, so that a busy machine cannot make a pause in the typing.
KEY_CLOCK = """
now = 10e9
vim.uv.hrtime = function() return now end
vim.on_key(function() now = now + 0.1e9 end)
function pause() now = now + 2e9 end
"""
PLUGIN = snippet("editors.md", "Neovim").replace("~/agent-ls", str(REPOSITORY))
PLAIN = snippet("editors.md", "Neovim with no plugin")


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


def test_typing_answers_no_question_and_ctrl_c_denies(project, neovim):
    project.write("../typed.lua", KEY_CLOCK + PLUGIN)
    project.model.script(shell("touch ran"), say("Denied, I see."))

    seen = neovim(
        TYPIST,
        """
        keys(":Agent Go<CR>")
        local after_question = 0
        until_(function()
          keys("4<CR>")
          after_question = after_question + (chat():find("Question") and 1 or 0)
          return after_question > 50
        end)
        seen.while_typing = chat()
        get("v:lua.pause()")
        until_(is_asking)
        keys("<C-c>")
        await("Denied, I see.")
        seen.messages = get("execute('messages')")
        """,
    )

    assert ("Answer" in seen["while_typing"], project.has("ran")) == (False, False)
    assert ("**Answer:** Deny" in seen["chat"], "traceback" in seen["messages"]) == (True, False)


def test_the_picker_has_the_reason_and_the_whole_command(project, neovim):
    command = f"echo {'a' * 200}\necho hidden\recho shown"
    project.add_hook("PreToolUse", before_tool("ask", "This touches production"))
    project.model.script(shell(command), call("write_file", file_path="a", content="a"), say("Ok."))

    seen = neovim(PLUGIN, 'vim.cmd("Agent Go") vim.cmd("only") await("Ok.")')

    assert ["This touches production" in prompt for prompt in seen["questions"]] == [True, True]
    assert seen["questions"][0].endswith(command.replace("\r", "^M"))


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
        local window = vim.fn.bufwinid("agent-ls://chat")
        until_(function() return vim.wo[window].winbar:find("queued") end)
        seen.bar = vim.api.nvim_eval_statusline(vim.wo[window].winbar, { maxwidth = 80 }).str
        """,
    )

    assert "PROVIDER/NAME" in seen["notices"][0]
    assert any(notice.endswith("a^@b") for notice in seen["notices"])
    assert ("Talk" in seen["chat"], seen["chat"].endswith("Half")) == (True, True)
    assert seen["bar"].endswith("working…  1 queued: Cover 100% of it")


def test_with_no_plugin_home_is_no_project_and_the_chat_opens_at_the_new_turn(project, neovim):
    project.configure()
    root = project.write("../home/code/app/.git/HEAD", "").parents[1].resolve()
    project.model.script(say("Line\n" * 100, "One."), say("Two."))

    seen = neovim(
        PLAIN,
        """
        vim.cmd("edit ~/notes.py")
        vim.cmd("Agent Too early")
        vim.cmd("edit ~/code/app/app.py")
        until_(function() return #vim.lsp.get_clients({ bufnr = 0 }) > 0 end)
        seen.roots = vim.tbl_map(function(c) return c.root_dir end, vim.lsp.get_clients())
        vim.cmd("Agent First")
        await("One.")
        vim.cmd("Agent Second")
        await("Two.")
        local window = vim.fn.bufwinid("agent-chat.md")
        until_(function() return vim.fn.line(".", window) > 100 end)
        seen.line, seen.current = vim.fn.line(".", window), vim.fn.expand("%:t")
        """,
    )

    assert (seen["roots"], seen["current"]) == ([str(root)], "app.py")
    assert "has not started" in seen["notices"][0]
    assert seen["chat"].split("\n")[seen["line"] - 1 :][:3] == ["## You", "", "Second"]


def test_the_tour_with_no_plugin(project, neovim):
    project.copy_tour()

    seen = neovim(
        PLAIN,
        """
        vim.cmd("edit cart.py")
        until_(function() return #vim.lsp.get_clients({ name = "agent-ls" }) > 0 end)
        vim.cmd("Agent Make the tests pass.")
        await("settings.local.json`.")
        seen.modified = vim.bo[vim.fn.bufnr("agent-chat.md")].modified
        """,
    )

    assert [line for line in TOUR if line not in seen["chat"]] == []
    (document,) = project.home.glob("sessions/*/agent-chat.md")
    assert (seen["chat"].rstrip(), seen["modified"]) == (document.read_text().rstrip(), False)
    assert "goods >= FREE_SHIPPING_FROM" in project.read("cart.py")
    assert project.has("cart.py.bak")
