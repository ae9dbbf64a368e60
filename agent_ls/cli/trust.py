"""`agent-ls trust`: review what the current folder would run."""

import os
import sys
from pathlib import Path

from agent_ls.cli import console
from agent_ls.settings import review
from agent_ls.settings.load import find
from agent_ls.settings.places import Places
from agent_ls.settings.trust import Review, forget, record_review


def trust(*, yes: bool, revoke: bool) -> int:
    places = Places.of(Path.cwd(), os.environ)
    if revoke:
        forget(places)
        _say(f"Forgot all decisions on {places.root}. Its next prompt will ask again.")
        return 0
    if yes and os.environ.get("AGENT_LS"):
        console.tell("Only the user can give trust, not a command or hook that agent-ls runs.")
        return 3
    found = find(places)
    if errors := [
        e for layer in found.project_layers for e in (*layer.errors, *layer.power_errors)
    ]:
        console.tell("\n".join([*errors, "Mend that first: it may hide what would run."]), "red")
        return 2
    for warning in found.settings(is_trusted=True).warnings:
        console.tell(warning, "yellow")
    if not found.snapshot:
        _say(f"Nothing in {places.root} needs trust.")
        return 0

    earlier = found.record.review
    _say(review.summary(found, earlier))
    if earlier and earlier.is_trusted and earlier.covers(found.snapshot):
        _say(f"\n{places.root} is trusted. To undo that: agent-ls trust --revoke")
        return 0
    _say("\n" + (review.changes(found, earlier) or review.changes(found, None)))
    if not (yes or _agrees()):
        console.tell("Nothing was recorded. To trust without being asked: agent-ls trust --yes")
        return 3
    record_review(places, Review(is_trusted=True, snapshot=found.snapshot))
    _say(f"Trusted {places.root}, until any of this changes.")
    return 0


def _agrees() -> bool:
    if not console.is_attended():
        return False
    console.write(sys.stderr, "Trust this? [y/N] ")
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def _say(text: str) -> None:
    console.write(sys.stdout, console.printable(text) + "\n")
