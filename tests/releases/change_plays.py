"""What a release records of commands' changes, wider answers, masking and scripts' results."""

import json

from tests.releases.promises import public
from tests.releases.recording import files_of, outcome_of, recorded_conversation
from tests.support.replies import call, say, shell

SECRET = "made-up-7f3a9c1e5b2d"
GRANTED = "touch marker"
_SCHEMA = {"type": "object", "properties": {"ok": {"type": "boolean"}}, "required": ["ok"]}
_SCRIPT = ("--model", "script/replies.json")
_COMMANDS = (
    ["undo"],
    ["run", "--result", "--continue", "Hello"],
    [
        *("run", "--result", *_SCRIPT, "--mode", "edit", "--effort", "low", "--max-cost", "1"),
        *("--allow", "Bash", "--deny", "Bash(touch:*)", "--attach", "-", "Change it"),
    ],
    ["undo"],
    ["undo", "--redo"],
    ["run", "--result", "--continue", "--max-steps", "1", "Again"],
    ["run", "--output-schema", "schema.json", "--model", "script/answer.json", "Is it done?"],
    ["run", "--result", *_SCRIPT, "--attach", "none.txt", "Hello"],
    ["run", "--result", *_SCRIPT, "--mode", "sandbox", "Hello"],
    ["sessions", "--json"],
    ["report", "--json", "--since", "7d"],
    ["report", "--json", "--all-folders"],
    ["hooks", "test", "--json", "--history", "--hook", "no-touch"],
    ["doctor", *_SCRIPT],
    ["mcp", "logout", "nobody"],
    ["chat"],
)


def _runs(*commands):
    return {"calls": [{"name": "run_shell_command", "args": {"command": c}} for c in commands]}


def _write_script(project, name, *replies):
    project.write(name, json.dumps({"version": 1, "replies": replies}))


def _set_up(project):
    """A guard that freezes one file. No sandbox is allowed, since not every machine has one."""
    project.configure("system", allowedModes=["plan", "ask", "edit", "auto"])
    project.write("app.py", "x = 1\n")
    project.write("frozen.txt", "As released.\n")
    project.write("old.txt", "Old.\n")
    guard = "grep -q /frozen.txt && echo Frozen. >&2 && exit 2; :"
    project.add_hook("PreToolUse", guard, matcher="Edit|Write", name="freeze", sequential=True)


def _converse(project):
    _set_up(project)
    watcher = "cat >> ../payloads/PreToolUse"
    project.add_hook("PreToolUse", watcher, matcher="Edit|Write", name="watcher", sequential=True)
    project.write("../payloads/.keep", "")
    ask = {"name": "ask_user", "args": {"question": "Which?", "options": ["This", "That"]}}
    write = {"name": "write_file", "args": {"file_path": "new.txt", "content": "New.\n"}}
    _write_script(
        project,
        "replies.json",
        # One file, since guards judge several at once, and their events would come in any order.
        _runs("mkdir -p one", "mkdir -p two", "echo Thawed. > frozen.txt"),
        {"calls": [ask, write]},
        {"text": "Done."},
    )
    return recorded_conversation(project, _talk)


def _talk(project, client):
    answers = ["allowSimilar", "allow", "putBack", "allow", "allowEdits"]
    turn_id = project.begin(answers=answers, model="script/replies.json", effort="high")
    assert project.finish(turn_id).reason == "done"
    session = {"sessionId": project.session_id}
    client.request("agent/setMode", session | {"mode": "plan"})
    client.request("agent/loadSession", session)
    client.request("agent/undo", session | {"turnId": turn_id})


def _command(project):
    _set_up(project)
    project.configure(commandChanges={"policy": "enforce"}, disabledHooks=["no-touch"])
    no_touch = "grep -q 'rm ' && echo No. >&2 && exit 2; :"
    project.add_hook("PreToolUse", no_touch, matcher="Bash", name="no-touch")
    changing = _runs("echo x = 2 > app.py; rm old.txt; echo Thawed. > frozen.txt", "touch none")
    _write_script(project, "replies.json", changing, {"text": "Done."})
    _write_script(project, "answer.json", {"text": '{"ok": true}'})
    project.write("schema.json", json.dumps(_SCHEMA))
    project.env["TMPDIR"] = str(project.scratch)
    files = files_of(project)
    return {"files": files, "runs": [outcome_of(project, list(line)) for line in _COMMANDS]}


def _store(project):
    """A log with each line that version 2 added, and a command's changes to undo."""
    _set_up(project)
    project.configure(secrets={"mask": True})
    project.write(".env", f"API_TOKEN={SECRET}\n")
    project.turn(
        call("read_file", file_path=".env") + shell(GRANTED),
        say("It has ") + say("one token."),
        prompt="The first prompt",
        answers=["allowSession"],
        effort="high",
    )
    changed = project.begin(
        shell("echo x = 2 > app.py; rm old.txt; mkdir made; echo Grüße > made/new.txt"),
        shell("echo Thawed. > frozen.txt"),
        say("Changed."),
        prompt="The changing prompt",
        answers=["allow", "allow", "putBack"],
    )
    project.finish(changed)
    session = {"sessionId": project.session_id}
    project.client.request("agent/undo", session | {"turnId": changed})
    assert project.cli("undo", "--redo").returncode == 0
    loaded = public(project.client.request("agent/loadSession", session))
    project.close()
    return {"files": files_of(project), "loaded": loaded, "undo": session | {"turnId": changed}}


PLAYS = {
    "conversation-changes": _converse,
    "commands-changes": _command,
    "stored-changes": _store,
}
