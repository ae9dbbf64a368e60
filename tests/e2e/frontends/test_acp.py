"""`agent-ls acp`, with the official package as the client."""

import asyncio
import contextlib

import pytest
from acp import RequestError, schema
from acp.connection import StreamDirection

from agent_ls.project.sessions import KEPT_LOADED
from tests.support.acp_client import connected, typed
from tests.support.client import TIMEOUT_SECONDS
from tests.support.mcp_server import server
from tests.support.project import TOUR
from tests.support.replies import call, http_error, say, shell, stall, think


@pytest.mark.quick
async def test_the_tour_and_loading_it_again(project):
    project.copy_tour()
    async with connected(project) as (editor, agent):
        session = await agent.new_session(cwd=str(project.root), mcp_servers=[])
        await agent.new_session(cwd=str(project.root), mcp_servers=[])
        ending = await agent.prompt(
            session_id=session.session_id, prompt=typed("Make the tests pass.")
        )

    assert (ending.stop_reason, session.modes.current_mode_id) == ("end_turn", "edit")
    assert [text for text in TOUR if text not in editor.text] == []
    (trust, _), (copy, options), (changes, _) = editor.questions
    assert ("Trust" in trust.title, "command-guard asks" in copy.content[0].content.text) == (
        True,
        True,
    )
    assert options[0].kind == "reject_once"
    assert "prices.csv" in changes.title
    backup, _, diff, _ = (
        c for u in editor.of("tool_call_update") for c in u.content or () if c.type == "diff"
    )
    assert (diff.path, "goods * discount_percent" in diff.new_text) == (
        str(project.root / "cart.py"),
        True,
    )
    assert (backup.path, backup.old_text) == (str(project.root / "cart.py.bak"), None)
    assert "retry" in [
        command.name for command in editor.of("available_commands_update")[0].available_commands
    ]

    async with connected(project) as (again, agent):
        (listed,) = (await agent.list_sessions(cwd=str(project.root))).sessions
        await agent.load_session(
            cwd=str(project.root), session_id=listed.session_id, mcp_servers=[]
        )

    assert again.text == editor.text
    assert again.of("user_message_chunk")[0].content.text == listed.title == "Make the tests pass."


async def test_modes_attachments_the_editors_servers_errors_and_cancel(project):
    docs, secret = server(), project.write(".env", "SECRET")
    project.configure(permissions={"deny": ["Read(.env)"]})
    mcp = schema.McpServerStdio(name="docs", command=docs["command"], args=docs["args"], env=[])
    embedded = schema.EmbeddedResourceContentBlock(
        resource=schema.TextResourceContents(uri=secret.as_uri(), text="SECRET")
    )
    link = schema.ResourceContentBlock(
        name="a", uri=project.write("a.txt", "one\ntwo\n").as_uri() + "#L2:2"
    )
    todos = call("write_todos", todos=[{"content": "Look", "status": "pending"}])

    async with connected(project) as (editor, agent):
        session_id = (await agent.new_session(cwd=str(project.root), mcp_servers=[mcp])).session_id
        await agent.set_session_mode(session_id=session_id, mode_id="auto")
        # A turn goes on without an MCP server that is slow to start.
        while not any("mcp_docs_lookup" in request.tools for request in project.model.requests):
            project.model.script(say("Ok."))
            await agent.prompt(session_id=session_id, prompt=typed("Ready?"))
        project.model.forget()
        project.model.script(
            think("Hm.") + todos + call("mcp_docs_lookup"), http_error(404, "Gone"), stall("Half")
        )
        with pytest.raises(RequestError, match='"model" setting'):
            await agent.prompt(session_id=session_id, prompt=[*typed("Go"), embedded, link])
        running = asyncio.create_task(agent.prompt(session_id=session_id, prompt=typed("/retry")))
        while "Half" not in editor.text:
            await asyncio.sleep(0.02)
        await agent.cancel(session_id=session_id)
        assert (await running).stop_reason == "cancelled"

    sent = project.model.requests[1]
    assert ("SECRET" in sent.text, "\n2\ttwo\n" in sent.text, "1\tone" in sent.text) == (
        False,
        True,
        False,
    )
    assert (sent.results[1], editor.questions) == ("Hooks run in order.", [])
    assert (
        editor.of("plan")[0].entries[0].content,
        editor.of("agent_thought_chunk")[0].content.text,
    ) == ("Look", "Hm.")


@pytest.mark.parametrize(
    ("chosen", "new", "questions", "has_run"),
    [("auto", "plan", 0, False), (None, "ask", 1, True), ("ask", "auto", 1, True)],
)
async def test_a_new_mode_holds_in_the_running_turn(project, chosen, new, questions, has_run):
    project.configure(mode="auto")
    waits = shell("touch began; until [ -e go ]; do sleep 0.05; done")
    project.model.script(waits, shell("touch ran"), say("Shall I go on?"))

    async with connected(project) as (editor, agent):
        session_id = (await agent.new_session(cwd=str(project.root), mcp_servers=[])).session_id
        if chosen:
            await agent.set_session_mode(session_id=session_id, mode_id=chosen)
        running = asyncio.create_task(agent.prompt(session_id=session_id, prompt=typed("Go")))
        while not project.has("began"):
            await asyncio.sleep(0.02)
        await agent.set_session_mode(session_id=session_id, mode_id=new)
        project.write("go", "")
        ending = await running
        loaded = await agent.load_session(
            cwd=str(project.root), session_id=session_id, mcp_servers=[]
        )

    assert (ending.stop_reason, project.has("ran")) == ("end_turn", has_run)
    assert len(editor.questions) == questions
    assert loaded.modes.current_mode_id == new


async def test_a_sessions_commands_directly_follow_the_answer_that_opens_it(project):
    project.run(say("Ok."))
    (stored,) = (folder.name for folder in (project.home / "sessions").iterdir())
    where, order = {"cwd": str(project.root), "mcp_servers": []}, []

    def observe(event):
        message = event.message
        update = message.get("params", {}).get("update", {}).get("sessionUpdate")
        if event.direction is StreamDirection.INCOMING and "result" in message:
            order.append("answer")
        elif update == "available_commands_update":
            order.append(message["params"]["sessionId"])

    async with connected(project, observers=[observe]) as (_, agent):
        order.clear()
        new = (await agent.new_session(**where)).session_id
        await agent.load_session(session_id=stored, **where)
        await agent.list_sessions()

    assert order == ["answer", new, "answer", stored, "answer"]


async def test_loading_again_keeps_the_mode_that_this_client_chose(project):
    where = {"cwd": str(project.root), "mcp_servers": []}
    project.model.script(say("Ok."))

    async with connected(project) as (_, agent):
        session_id = (await agent.new_session(**where)).session_id
        await agent.prompt(session_id=session_id, prompt=typed("Go"))
        await agent.set_session_mode(session_id=session_id, mode_id="plan")
        done, _ = project.run(say("Ok."), flags=["--resume", session_id, "--mode", "auto"])
        loaded = await agent.load_session(session_id=session_id, **where)

    assert (done.returncode, loaded.modes.current_mode_id) == (0, "plan")


async def test_a_mode_that_the_settings_changed_is_announced(project):
    project.model.script(say("Ok."), say("Ok."), say("Ok."))

    async with connected(project) as (editor, agent):
        session = await agent.new_session(cwd=str(project.root), mcp_servers=[])
        for mode in ("auto", "auto", "ask"):
            project.configure(mode=mode)
            await agent.prompt(session_id=session.session_id, prompt=typed("Go"))

    announced = [update.current_mode_id for update in editor.of("current_mode_update")]
    assert (session.modes.current_mode_id, announced) == ("ask", ["auto", "ask"])


async def test_a_mode_stored_elsewhere_is_announced_after_a_turn_that_stopped_early(project):
    project.model.script(say("Ok."))

    async with connected(project) as (editor, agent):
        session_id = (await agent.new_session(cwd=str(project.root), mcp_servers=[])).session_id
        await agent.prompt(session_id=session_id, prompt=typed("Go"))
        project.run(say("Ok."), flags=["--resume", session_id, "--mode", "auto"])
        # The editor does not agree to go on with broken settings.
        editor.option_id = "deny"
        project.write(project.files["user"], "{")
        with contextlib.suppress(RequestError):
            await agent.prompt(session_id=session_id, prompt=typed("Stopped"))
        project.write(project.files["user"], "{}")
        project.model.script(say("Ok."))
        await agent.prompt(session_id=session_id, prompt=typed("Again"))

    assert len(editor.questions) == 1
    assert [update.current_mode_id for update in editor.of("current_mode_update")] == ["auto"]


async def test_sessions_that_never_get_a_prompt_do_not_unload_one_that_did(project):
    where = {"cwd": str(project.root), "mcp_servers": []}
    project.model.script(say("Ok."), say("Ok."))

    async with connected(project) as (_, agent):
        session_id = (await agent.new_session(**where)).session_id
        await agent.prompt(session_id=session_id, prompt=typed("From memory."))
        log = project.home / "sessions" / session_id / "log.jsonl"
        log.write_bytes(log.read_bytes().replace(b"From memory.", b"From my log."))
        project.age_chats(minutes=11)
        for _ in range(2 * KEPT_LOADED):
            await agent.new_session(**where)
        await agent.prompt(session_id=session_id, prompt=typed("Again"))

    assert "From memory." in project.model.requests[-1].text


async def test_sandbox_mode_is_listed_and_a_commands_row_says_what_was_refused(project, sandbox):
    project.model.script(shell("touch ../outside"), say("Ok."))

    async with connected(project) as (editor, agent):
        session = await agent.new_session(cwd=str(project.root), mcp_servers=[])
        await agent.set_session_mode(session_id=session.session_id, mode_id="sandbox")
        await agent.prompt(session_id=session.session_id, prompt=typed("Go"))

    assert "sandbox" in [mode.id for mode in session.modes.available_modes]
    row = editor.of("tool_call_update")[-1].content[-1].content.text
    assert "Ran in the sandbox.\nThe sandbox refused a change to" in row
    assert (editor.questions, project.has("../outside")) == ([], False)


@pytest.mark.parametrize("is_withdrawn", [True, False])
async def test_a_closed_connection_is_not_the_users_stop(project, is_withdrawn):
    project.model.script(stall("Half"))
    async with connected(project) as (editor, agent):
        project.session_id = (await agent.new_session(cwd=str(project.root))).session_id
        prompt = asyncio.create_task(
            agent.prompt(session_id=project.session_id, prompt=typed("Go"))
        )
        while not editor.text:
            await asyncio.sleep(0.01)
        if is_withdrawn:
            prompt.cancel()
            assert await asyncio.to_thread(project.model.hung_up.wait, TIMEOUT_SECONDS)
    await asyncio.gather(prompt, return_exceptions=True)

    project.turn(say("Back."))

    note = "The user stopped" if is_withdrawn else "the editor was closed"
    assert note in project.model.requests[-1].text


async def test_a_prompt_that_was_not_sent_says_so(project):
    project.add_hook("UserPromptSubmit", "if grep -q hunter2; then exit 2; fi")
    async with connected(project) as (editor, agent):
        session_id = (await agent.new_session(cwd=str(project.root))).session_id
        await agent.prompt(session_id=session_id, prompt=typed("hunter2"))
        with pytest.raises(RequestError, match=r"no command .* The prompt was not sent"):
            await agent.prompt(session_id=session_id, prompt=typed("/nonesuch"))

    assert (editor.text.count("Blocked by"), editor.text.count("was not sent")) == (1, 1)
