"""The reference MCP servers, guarded by a hook: `python -m tests.real.mcp_servers BIN`.

BIN is the `node_modules/.bin` of @modelcontextprotocol/server-filesystem and server-everything.
"""

import contextlib
import sys
import tempfile
from pathlib import Path

from tests.support.fake_gemini import FakeGemini
from tests.support.project import Project, before_tool
from tests.support.replies import call, say


def check(project, programs):
    files = {"command": str(programs / "mcp-server-filesystem"), "args": ["${workspaceFolder}"]}
    everything = {"command": str(programs / "mcp-server-everything")}
    project.configure(
        mcpServers={"files": files, "all": everything}, permissions={"deny": ["Read(.env)"]}
    )
    project.add_hook(
        "PreToolUse", before_tool("deny", "Frozen."), matcher="mcp__files__write.*", name="freeze"
    )
    project.add_hook(
        "PreToolUse", before_tool("ask", "Sure?"), matcher="mcp__all__echo", name="careful"
    )
    note, secret = project.write("note.txt", "A note."), project.write(".env", "SECRET")
    print(project.cli("doctor").stdout)
    project.client.request("agent/_doctor")

    turn = project.turn(
        call("mcp_files_read_text_file", path=str(note))
        + call("mcp_files_write_file", path=str(note), content="Gone.")
        + call("mcp_files_read_text_file", path=str(secret))
        + call("mcp_files_read_text_file", path=str(project.root / "missing"))
        + call("mcp_all_echo", message="hello")
        + call("mcp_all_get-tiny-image"),
        say("Done."),
        mode="auto",
        answers=["allow"],
    )

    for result in turn.all("toolResult"):
        print(f"{result['status']}: {result['output']}")
    assert turn.statuses == ["ok", "denied", "denied", "error", "ok", "ok"]
    assert (note.read_text(), turn.only("hookBlocked")["hook"]) == ("A note.", "freeze")
    assert (len(turn.questions), len(project.model.requests[1].images)) == (1, 1)
    assert project.model.refusals == []


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, FakeGemini() as model:
        project = Project(Path(scratch).resolve(), model)
        with contextlib.closing(project):
            check(project, Path(sys.argv[1]).resolve())
    print("Passed.")
