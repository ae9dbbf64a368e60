"""What a release records of hooks, trust and chats: all that version 0.1.0 had."""

import contextlib
import json

from agent_ls.dialects.registry import IMPORTERS
from agent_ls.hooks.events import Unsupported
from tests.releases.promises import fields_of, public
from tests.releases.recording import files_of, outcome_of, recorded_conversation
from tests.support.client import WAIT, RpcError
from tests.support.project import before_tool, prints
from tests.support.replies import call, http_error, say, shell, think

PIXEL = "R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw=="
_WATCHED_EVENTS = (
    *("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "SessionEnd"),
    *("BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent"),
    *("user.prompt_submit", "tool.before", "file.after_write", "stop"),
)
# In the order of the dialects. Our own file gives a dotted event to code-rs.
_USERS_FILES = (
    *(".claude/settings.json", ".gemini/settings.json"),
    *(".codex/hooks.json", ".agent-ls/settings.json"),
)
_EDIT = {"name": "replace", "args": {"file_path": "app.py", "old_string": "1", "new_string": "2"}}
_REMOVE = {"name": "run-shell-command", "args": {"command": "rm no-such-file"}}
_PASS = {"name": "run_shell_command", "args": {"command": "true"}}
_COMMANDS = (
    ["run", "--no-trust", "--model", "nobody/none", "Hello"],
    ["run", "--model", "script/replies.json", "Hello"],
    ["trust", "--yes"],
    ["hooks", "list", "--json"],
    ["hooks", "check", "--json"],
    ["hooks", "test", "--json", "--trust"],
    ["hooks", "test", "--json", "--hook", "no-rm"],
    [
        *("run", "--json", "--trust", "--model", "script/replies.json", "--mode", "auto"),
        *("--attach", "app.py", "Fix it"),
    ],
    ["hooks", "test", "--json", "--replay", "no-rm"],
    ["run", "--resume", "no-such-session", "Hello"],
    ["run", "--no-trust", "--model", "script/none.json", "Hello"],
    ["run", "--trust", "--model", "script/replies.json", "Interrupt"],
    ["trust", "--revoke"],
    ["doctor"],
    ["serve", "--stdio"],
    ["acp"],
)


def _set_up(project):
    """A project whose hooks block, ask, inject, rewrite, continue and speak."""

    def add(event, name, command, **options):
        project.add_hook(event, command, scope="project", name=name, **options)

    project.write("app.py", "x = 1\n")
    project.write(".agent-ls/commands/review.md", "Review $ARGUMENTS.")
    replies = [
        {"thought": "Hm.", "text": "On it.", "calls": [_REMOVE, _EDIT, _PASS]},
        {"text": "Done."},
    ]
    replies += [{"text": "Checked."}, {"calls": [_EDIT]}]
    project.write("replies.json", json.dumps({"version": 1, "replies": replies}))
    case = {"event": "PreToolUse", "tool": "Bash", "input": {"command": "rm a"}}
    cases = {"version": 1, "cases": [case | {"expect": {"verdict": "deny"}}]}
    project.write(".agent-ls/hook-tests.json", json.dumps(cases))
    project.write(".agent-ls/hooks/no-rm.sh", "grep -q 'rm ' && echo 'No rm.' >&2 && exit 2\n:\n")
    add("UserPromptSubmit", "rules", "echo Be brief.", statusMessage="Reading")
    add("PreToolUse", "no-rm", "sh .agent-ls/hooks/no-rm.sh", matcher="Bash", timeout=30)
    add("PreToolUse", "careful", before_tool("ask", "Sure?", systemMessage="Look"), matcher="Edit")
    add("PreToolUse", "typo", "true", matcher="Wrte")
    add("SubagentStop", "program", "true", args=["a b"])
    add("SubagentStop", "post", None, type="http", url="http://127.0.0.1:9/never")
    add("SubagentStop", "judge", None, type="prompt", prompt="Is it done?")
    add("PostToolUse", "note", prints(systemMessage="Edited"), matcher="Edit")
    add("Stop", "again", "grep -q '\"stop_hook_active\":true' || { echo Check. >&2; exit 2; }")


def _converse(project):
    _set_up(project)
    # In sequence, so that the events' order does not vary.
    for event in _WATCHED_EVENTS:
        project.add_hook(event, f"cat >> ../payloads/{event}", name="watcher", sequential=True)
    for event in ("UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"):
        project.add_foreign("../home/.codex/hooks.json", event, f"cat >> ../payloads/codex.{event}")
    project.write("../payloads/.keep", "")
    return recorded_conversation(project, _talk)


def _talk(project, client):
    client.request("agent/listCommands")
    client.request("agent/listModels")
    content = [
        {"type": "text", "text": "Fix it"},
        {"type": "file", "uri": (project.root / "app.py").as_uri()},
        {"type": "image", "mimeType": "image/gif", "data": PIXEL},
    ]
    first = project.begin(
        prompt=content, answers=["allow", "allow"], model="script/replies.json", mode="edit"
    )
    project.finish(first)
    session = {"sessionId": project.session_id}
    client.request("agent/undo", session | {"turnId": first})
    second = project.begin(prompt="/review it", answers=[WAIT])
    client.wait_for(lambda m: len(client.params_of("agent/approve")) == 3)
    project.cancel(turnId=second)
    project.finish(second)
    client.request("agent/listSessions")
    client.request("agent/loadSession", session)
    with contextlib.suppress(RpcError):
        client.request("agent/cancel", {"sessionId": "no-such-session"})


def _command(project):
    _set_up(project)
    interrupt = "if grep -q Interrupt; then kill -INT $PPID; sleep 60; fi"
    project.add_hook("UserPromptSubmit", interrupt, sequential=True)
    project.env["TMPDIR"] = str(project.scratch)
    files = files_of(project)
    return {"files": files, "runs": [outcome_of(project, list(line)) for line in _COMMANDS]}


def _fire_all(project):
    """One chat in which every event of every dialect fires."""
    for importer, path in zip(IMPORTERS, _USERS_FILES, strict=True):
        for event, kind in importer.dialect.events.items():
            if kind.event_type is not Unsupported:
                command = f"cat > $(mktemp ../payloads/{importer.id}.{event}-XXXXXX)"
                project.add_foreign(f"../home/{path}", event, command)
    project.write("../payloads/.keep", "")
    project.write("app.py", "x = 1\n")
    return {"files": files_of(project), "payloads": shapes_of_all_payloads(project)}


def shapes_of_all_payloads(project):
    project.turn(
        say("On it.") + call("read_file", file_path="app.py") + shell("exit 1"),
        call("replace", **_EDIT["args"]) + call("explorer", request="Look"),
        say("Found."),
        say("Done."),
        answers=["allow", "allow"],
    )
    project.turn(http_error(404, "Gone"))
    project.turn(say("The summary."), prompt="/compact")
    project.close()
    shapes = {}
    for path in project.scratch.glob("payloads/[!.]*"):
        event, payload = path.name.rpartition("-")[0], json.loads(path.read_text())
        shapes.setdefault(f"{event} {payload.get('tool_name', '')}".strip(), set()).update(
            fields_of(payload)
        )
    return {event: sorted(fields) for event, fields in sorted(shapes.items())}


def _store(project):
    """Every kind of line in a log, with trust, undo data and hooks' records."""
    _set_up(project)
    image = {"type": "image", "mimeType": "image/gif", "data": PIXEL}
    project.turn(say("Hi."), say("Hello."), prompt="The first prompt", answers=["allowAlways"])
    project.turn(say("The summary."), prompt="/compact")
    undone = project.begin(say("No."), say("No."), prompt="An undone prompt")
    project.finish(undone)
    project.client.request("agent/undo", {"sessionId": project.session_id, "turnId": undone})
    edited = project.begin(
        think("Hm.") + shell("rm no-such-file") + call("replace", **_EDIT["args"]),
        call("write_file", file_path="new.txt", content="Grüße"),
        say("Edited."),
        say("Checked."),
        prompt=[{"type": "text", "text": "The editing prompt"}, image],
        answers=["allow"],
        mode="edit",
    )
    project.finish(edited)
    project.turn(prompt="An unsent prompt", model="script/none.json")
    session = {"sessionId": project.session_id}
    loaded = public(project.client.request("agent/loadSession", session))
    project.close()
    undo = session | {"turnId": edited}
    return {"files": files_of(project), "loaded": loaded, "undo": undo}


PLAYS = {"conversation": _converse, "commands": _command, "payloads": _fire_all, "stored": _store}
