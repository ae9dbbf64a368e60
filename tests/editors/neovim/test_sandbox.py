"""Sandbox mode: choosing it, its questions, and what the chat says of each command."""

import json

import pytest

from tests.editors.neovim.lua import PLUGIN
from tests.support.replies import say, shell, stall
from tests.support.sandbox import serve_proxy

pytestmark = pytest.mark.usefixtures("sandbox")

GET = "curl -sSf http://docs.test/long | tail -c 7"
ANSWER = """
function answer(title, label)
  await(title)
  until_(function() return status():find(":AgentAnswer") end)
  keys(":AgentAnswer<CR>")
  choose(label)
  until_(function() return chat():find(vim.pesc(title) .. ".*Answer:%*%* " .. label) end)
end
"""


@pytest.fixture(autouse=True)
def proxy(project, site):
    """The user's own proxy, so that no name is looked up and nothing leaves the machine."""
    with serve_proxy(site.server_port) as server:
        project.env["http_proxy"] = server.url
        yield server


def test_a_question_turns_the_sandbox_on_and_the_chat_says_what_it_did(project, typist, proxy):
    outside = shell("touch out", outside_sandbox=True)
    project.model.script(shell("touch in"), shell(GET), outside, say("Over."))

    seen = typist(
        PLUGIN,
        ANSWER
        + """
        keys(":Agent Go<CR>")
        answer("Run touch in?", "Allow edits and commands")
        await_status("[sandbox] :AgentAnswer (agent asks)")
        answer("connect to docs.test?", "Deny")
        answer("(outside the sandbox)?", "Allow")
        await("Over.")
        await_status("")
        seen.live = chat()
        keys(":AgentNew<CR>")
        until_(function() return chat() == "" end)
        keys(":AgentResume<CR>")
        reply("1<CR>")
        await("Over.")
        """,
    )

    assert [line for line in seen["chat"].splitlines() if line.startswith(("  □", "  !"))] == [
        "  □ Ran in the sandbox.",
        "  □ Ran in the sandbox.",
        "  ! The sandbox refused a connection to docs.test. The answer was no.",
        "  ! Ran outside the sandbox.",
    ]
    assert (seen["chat"], proxy.seen) == (seen["live"], [])


def test_the_mode_completes_and_questions_outside_a_call_are_answered(project, typist):
    project.write("../home/.claude/settings.json", json.dumps({"sandbox": {"enabled": True}}))
    command = f"until [ -e go ]; do sleep 0.05; done; {GET} > part; mv part page"
    project.model.script(shell(command, is_background=True), stall("It runs."))

    seen = typist(
        PLUGIN,
        ANSWER
        + """
        seen.modes = get("getcompletion('AgentMode ', 'cmdline')")
        keys(":AgentMode sandbox<CR>:Agent Go<CR>")
        answer("Apply the sandbox settings of Claude Code in this project?", "Apply")
        await("It runs.")
        vim.fn.writefile({}, "go")
        answer("connect to docs.test?", "Allow")
        until_(function() return vim.uv.fs_stat("page") ~= nil end)
        await_status("[sandbox] working…")
        """,
    )

    assert seen["modes"] == ["plan", "ask", "edit", "sandbox", "auto"]
    assert project.read("page") == "the end"
