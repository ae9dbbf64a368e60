"""Takes down a project's files, an editor's conversation and a command's outcome."""

import contextlib
import hashlib
import json
import re
import sqlite3

from tests.releases.promises import public
from tests.support.client import SPEAKS_OURS

_PRINTS_JSON = {"--json", "--result", "--output-schema"}


def files_of(project):
    """Each as text, and a database as its SQL. The snapshots are only a cache."""
    paths = sorted(path for path in project.scratch.glob("*/**/*") if path.is_file())
    return {
        path.relative_to(project.scratch).as_posix(): _text_of(path)
        for path in paths
        if path.parent != project.home / "snapshots"
    }


def put_in_place(project, files):
    """Writes what `files_of` returned, under the key that this project's path has."""
    key = hashlib.sha256(str(project.root).encode()).hexdigest()[:32]
    for name, text in files.items():
        path = project.scratch / re.sub(r"(?<=/)[0-9a-f]{32}(?=/|\.json)", key, name)
        project.write(path, "" if path.suffix == ".sqlite" else text)
        if path.suffix == ".sqlite":
            with contextlib.closing(sqlite3.connect(path)) as database:
                database.executescript(text)


def _text_of(path):
    if path.suffix != ".sqlite":
        return path.read_bytes().decode()
    with contextlib.closing(sqlite3.connect(path)) as database:
        (version,) = database.execute("PRAGMA user_version").fetchone()
        return "\n".join([f"PRAGMA user_version = {version};", *database.iterdump()])


def recorded_conversation(project, talk):
    """The public messages between a new server and `talk`, and what the hooks were given."""
    files, messages, client = files_of(project), [], project.start_server(None)
    client.on_message = lambda sender, message: messages.append({sender: message})
    client.initialize(project.root, SPEAKS_OURS)
    talk(project, client)
    client.request("shutdown")
    client.on_message = lambda *_: None
    project.close()
    # Of its capabilities, the rest is standard LSP or private.
    ours = {"experimental": client.initialized["capabilities"]["experimental"]}
    messages[1]["server"]["result"] = {"capabilities": ours}
    kept = [m for m in messages if "agent/_" not in m.get("server", {}).get("method", "")]
    return {"files": files, "messages": public(kept), "payloads": payloads_of(project)}


def payloads_of(project):
    names = sorted(path.name for path in project.scratch.glob("payloads/[!.]*"))
    return {name: project.payloads(f"payloads/{name}") for name in names}


def outcome_of(project, arguments):
    done = project.cli(*arguments, stdin=b"Piped in.\n" if "-" in arguments else b"")
    texts = done.stdout.splitlines() if arguments[0] == "run" else [done.stdout]
    printed = list(map(json.loads, texts)) if _PRINTS_JSON & {*arguments} else []
    return {"arguments": arguments, "exit": done.returncode, "json": public(printed)}
