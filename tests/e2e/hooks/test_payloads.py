"""Our payloads beside those captured from the real agents."""

import json

import pytest

from tests.support.mcp_server import server
from tests.support.project import CLAUDE, CODEX, GEMINI
from tests.support.replies import call, say, shell

# docs/reference/other-agents.md gives the reasons.
EXCEPTIONS = {
    "llm_request.config.temperature",
    "llm_request.config.topP",
    "llm_request.config.topK",
}
CALLS = {
    "shell": shell("echo hello"),
    "shell-failed": shell("echo oops >&2; false"),
    "read": call("read_file", file_path="app.py"),
    "read-failed": call("read_file", file_path="missing.py"),
    "write": call("write_file", file_path="notes.txt", content="first line\n"),
    "edit": call("replace", file_path="app.py", old_string="x = 1", new_string="x = 2"),
    "grep": call("grep_search", pattern="x ="),
    "glob": call("glob", pattern="*.py"),
    "list": call("list_directory", dir_path="."),
    "mcp": call("mcp_docs_lookup", topic="hooks"),
    "agent": call("explorer", request="Count the files."),
}


def gaps(theirs, ours, path=""):
    """The places where ours lacks a field of theirs, or has another type."""
    if type(theirs) is not type(ours):
        yield path
    elif isinstance(theirs, dict):
        for key, value in theirs.items():
            yield from gaps(value, ours.get(key, ...), f"{path}.{key}".lstrip("."))
    elif isinstance(theirs, list) and theirs and ours:
        yield from gaps(theirs[0], ours[0], f"{path}[]")


@pytest.mark.parametrize(
    ("agent", "path"), [("claude-code", CLAUDE), ("gemini-cli", GEMINI), ("codex", CODEX)]
)
def test_we_send_at_least_the_captured_fields(project, recordings, agent, path):
    captures = {
        file.stem: json.loads(file.read_text())
        for file in (recordings / "hook-payloads" / agent).iterdir()
    }
    project.write("app.py", "x = 1\n")
    project.configure(permissions={"ask": ["Bash(echo hello)"]}, mcpServers={"docs": server()})
    for event in {capture["hook_event_name"] for capture in captures.values()}:
        project.add_foreign(path, event, project.recorder(event))
    project.client.request("agent/_doctor")  # Waits for the MCP server.

    turn = project.turn(
        *CALLS.values(), say("Two."), say("Done."), mode="edit", answers=["allow"] * 2
    )
    project.turn(say("Summary."), prompt="/compact")
    project.client.close()

    assert turn.reason == "done"
    for name, capture in captures.items():
        event, _, kind = name.partition("-")
        sent = project.payloads(event)
        if "tool_name" in capture:
            failed = kind.endswith("failed") or event.endswith("Failure")
            sent = [p for p in sent if p["tool_name"] == capture["tool_name"]]
            sent = [
                p
                for p in sent
                if any(word in str(p["tool_input"]) for word in ("oops", "missing")) == failed
            ]
        assert sent, name
        assert set(gaps(capture, sent[0])) <= EXCEPTIONS, name


def test_codex_sees_patches_and_commands(project):
    project.write("app.py", "x = 1\n")
    project.add_foreign(CODEX, "PreToolUse", project.recorder("patches"), matcher="Edit|Write")
    project.add_foreign(CODEX, "PreToolUse", project.recorder("commands"), matcher="Bash")

    project.turn(
        *(CALLS[name] for name in ("write", "edit", "read", "grep")), say("Ok."), mode="edit"
    )

    assert [
        p["tool_input"]["command"]
        for p in project.payloads("patches") + project.payloads("commands")
    ] == [
        "*** Begin Patch\n*** Add File: notes.txt\n+first line\n*** End Patch\n",
        "*** Begin Patch\n*** Update File: app.py\n@@\n-x = 1\n+x = 2\n*** End Patch\n",
        "cat app.py",
        "rg -n 'x =' .",
    ]


def test_code_rs_gets_all_its_events_in_its_variables(project):
    project.write("app.py", "x = 1\n")
    project.write(
        "sub/keep.sh",
        'echo "$CODE_HOOK_TRIGGER $CODE_HOOK_INDEX $A" >> ../log; '
        "printenv CODE_HOOK_PAYLOAD >> ../../payloads",
    )
    events = ["session.start", "UserPromptSubmit", "tool.before", "tool.after"]
    events += ["file.before_write", "file.after_write", "Stop", "session.end"]
    entry = f'[[projects."{project.root}".hooks]]\n'
    entry += 'run = "sh keep.sh"\ncwd = "sub"\nenv = { A = "a" }\n'
    project.write(
        "../home/.code/config.toml", "".join(f'{entry}event = "{event}"\n' for event in events)
    )

    project.run(
        shell("seq 1000; exit 3"),
        CALLS["read"],
        CALLS["edit"],
        say("Done."),
        flags=["--mode", "auto"],
    )

    payloads = {payload["event"]: payload for payload in project.payloads()}
    assert project.read("log").splitlines() == [
        f"{event.replace('.', '_')} 1 a" for event in payloads
    ]
    assert len(project.payloads()) == len(events)
    after = payloads["tool.after"]
    assert (after["command"][-1], after["exit_code"], after["stdout"][2048:]) == (
        "seq 1000; exit 3",
        3,
        "…",
    )
    (change,) = payloads["file.before_write"]["changes"].values()
    assert change["update"]["unified_diff"] == "@@ -1 +1 @@\n-x = 1\n+x = 2\n"
    assert payloads["file.after_write"]["success"] is True


def test_the_transcript_is_in_claude_codes_shape(project):
    path = r"""$(sed 's/.*transcript_path":"//; s/".*//')"""
    project.add_foreign(CLAUDE, "Stop", f"""grep '"role":"assistant"' "{path}" | tail -1 > last""")

    project.turn(shell("true"), say("All ", "done."))

    last = json.loads(project.read("last"))
    assert (last["type"], last["message"]["content"]) == (
        "assistant",
        [{"type": "text", "text": "All done."}],
    )
