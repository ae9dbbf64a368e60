"""`agent-ls hooks list`: what is loaded, and from where."""

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from agent_ls.cli import console
from agent_ls.hooks.hook import Hook
from agent_ls.hooks.moments import Never
from agent_ls.messages import Json
from agent_ls.sessions.project_trust import TRUST_NAMES, ProjectTrust
from agent_ls.settings import imports
from agent_ls.settings.load import Found, find
from agent_ls.settings.places import Places, needs_trust
from agent_ls.settings.switches import is_off
from agent_ls.text import one_line

_STATES = {"off": "turned off", "neverFired": "never fired by agent-ls", "invalid": "cannot run"}


def list_hooks(*, as_json: bool) -> int:
    places = Places.of(Path.cwd(), os.environ)
    found = find(places)
    rows = list(_rows(found, ProjectTrust(places, None).known(found)))
    if as_json:
        console.write(sys.stdout, json.dumps({"hooks": rows}, indent=2) + "\n")
    else:
        console.write(sys.stdout, console.printable("\n".join(_lines(rows)) or "No hooks.") + "\n")
    settings = found.settings(is_trusted=True)
    for problem in filter(
        None, (*settings.errors, *settings.warnings, imports.overlap(found.layers))
    ):
        console.tell(problem, "yellow")
    return 2 if settings.errors else 0


def _rows(found: Found, is_trusted: bool | None) -> Iterator[Json]:
    for layer in found.layers:
        for hook in layer.hooks:
            yield {
                "hookId": hook.id,
                "name": hook.name,
                "event": hook.event,
                "matcher": hook.matcher,
                "runs": str(hook.action),
                "source": str(hook.source),
                "scope": hook.scope,
                "dialect": hook.dialect.name,
                "trust": TRUST_NAMES[is_trusted if needs_trust(hook.scope) else True],
                "state": "off" if is_off(hook, layer, found.layers) else _state(hook),
            }


def _state(hook: Hook) -> str:
    return "invalid" if hook.problem else "neverFired" if hook.kind.moment is Never else "on"


def _lines(rows: list[Json]) -> Iterator[str]:
    source = None
    for row in rows:
        if row["source"] != source:
            yield from [""] if source else []
            yield f"{row['source']} ({row['scope']}, {row['trust']})"
            source = row["source"]
        state = f", {_STATES[row['state']]}" if row["state"] in _STATES else ""
        matcher = f" {row['matcher']}" if row["matcher"] else ""
        details = f"{row['dialect']}, id {row['hookId']}{state}"
        yield f"  {row['event']}{matcher}: {row['name']} [{details}]"
        yield f"      {one_line(row['runs'], 200)}"
