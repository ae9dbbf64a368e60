"""Secret masking: its line in the chat, and :AgentRequest."""

import secrets

from tests.editors.neovim.lua import PLUGIN
from tests.support.replies import call, say


def test_the_last_request_opens_with_placeholders_in_a_scratch_buffer(project, neovim):
    value = secrets.token_hex(12)
    project.write(".env", f"API_KEY={value}\n")
    project.configure(mode="auto", secrets={"mask": True})
    project.model.script(call("read_file", file_path=".env"), say("Seen."))

    seen = neovim(
        PLUGIN,
        """
        vim.cmd("AgentRequest")
        vim.cmd("Agent Read it")
        await("Seen.")
        vim.cmd("AgentRequest")
        until_(function() return vim.fn.tabpagenr("$") == 2 end)
        seen.request = table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, false), "\\n")
        seen.options = { vim.bo.buftype, vim.bo.modifiable }
        vim.cmd.normal("q")
        seen.tabs = vim.fn.tabpagenr("$")
        """,
    )

    assert "no request to show" in seen["notices"][0]
    assert "/secrets" in seen["chat"]
    assert "API_KEY=[secret:API_KEY:1]" in seen["request"]
    assert value not in seen["request"]
    assert (seen["options"], seen["tabs"]) == (["nofile", False], 1)
