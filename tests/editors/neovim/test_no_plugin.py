"""Neovim as a plain LSP client."""

from tests.editors.neovim.lua import APPROVER, PLAIN
from tests.support.project import TOUR
from tests.support.replies import say, shell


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
        PLAIN + APPROVER,
        """
        vim.cmd("edit cart.py")
        until_(function() return #vim.lsp.get_clients({ name = "agent-ls" }) > 0 end)
        vim.cmd("Agent Make the tests pass.")
        await("start a new chat.")
        seen.modified = vim.bo[vim.fn.bufnr("agent-chat.md")].modified
        """,
    )

    assert [line for line in TOUR if line not in seen["chat"]] == []
    (document,) = project.home.glob("sessions/*/agent-chat.md")
    assert (seen["chat"].rstrip(), seen["modified"]) == (document.read_text().rstrip(), False)
    assert "goods >= FREE_SHIPPING_FROM" in project.read("cart.py")
    assert project.has("cart.py.bak")


def test_typing_and_a_closed_picker_answer_nothing(project, typist):
    project.write(".git/HEAD", "")
    project.model.script(shell("touch ran"), say("Done."))

    seen = typist(
        PLAIN,
        """
        keys(":edit app.py<CR>")
        until_(function() return get("luaeval('#vim.lsp.get_clients({ bufnr = 0 })')") > 0 end)
        keys(":Agent Go<CR>i")
        await("**Question:**")
        keys("2<CR>")
        until_(function() return get("line('$')") == 2 or chat():find("Answer:") end)
        seen.typed = get("getline(1, '$')")
        assert(not chat():find("Answer:"), "typing answered")
        keys("<Esc>")
        for count, key in ipairs({ "<Esc>", "<C-c>" }) do
          keys(":AgentAnswer<CR>")
          reply(key)
          until_(function() return select(2, messages():gsub("still waiting", "")) == count end)
        end
        seen.waiting = chat()
        keys("gra")
        reply("2<CR>")
        reply("2<CR>")
        await("Done.")
        """,
    )

    assert (seen["typed"], "Answer:" in seen["waiting"]) == (["2", ""], False)
    assert ("**Answer:** Allow" in seen["chat"], project.has("ran")) == (True, True)
