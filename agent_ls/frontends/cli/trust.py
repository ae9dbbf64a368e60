"""`agent-ls trust`: review what the current folder would run."""

import asyncio
import os
import sys
from pathlib import Path

from agent_ls.editor import NoEditor
from agent_ls.frontends.cli import console
from agent_ls.project.project import Project
from agent_ls.settings.load import LoadedSettings
from agent_ls.trust import questions
from agent_ls.trust.record import Review


def trust(*, yes: bool, revoke: bool) -> int:
    """Shows what needs trust and records the decision, or revokes it. Returns the exit code."""
    project = Project(Path.cwd(), os.environ, NoEditor())
    paths = project.paths
    if revoke:
        project.trust.revoke()
        _print(f"Forgot all decisions on {paths.root}. Its next prompt will ask again.")
        return 0
    if yes and os.environ.get("AGENT_LS"):
        console.tell("Only the user can give trust, not a command or hook that agent-ls runs.")
        return 3
    loaded, earlier = asyncio.run(_load(project))
    if errors := [
        e for layer in loaded.project_layers for e in (*layer.errors, *layer.power_errors)
    ]:
        console.tell("\n".join([*errors, "Mend that first: it may hide what would run."]), "red")
        return 2
    for warning in loaded.settings(is_trusted=True).warnings:
        console.tell(warning, "yellow")
    if not loaded.snapshot:
        _print(f"Nothing in {paths.root} needs trust.")
        return 0

    _print(questions.summary(loaded, earlier))
    if earlier and earlier.is_trusted and earlier.covers(loaded.snapshot):
        _print(f"\n{paths.root} is trusted. To undo that: agent-ls trust --revoke")
        return 0
    _print("\n" + (questions.changes(loaded, earlier) or questions.changes(loaded, None)))
    if not (yes or _ask_to_trust()):
        console.tell("Nothing was recorded. To trust without being asked: agent-ls trust --yes")
        return 3
    project.trust.save_review(Review(is_trusted=True, snapshot=loaded.snapshot))
    _print(f"Trusted {paths.root}, until any of this changes.")
    return 0


async def _load(project: Project) -> tuple[LoadedSettings, Review | None]:
    loaded = await project.settings.load()
    return loaded, (await project.trust.read_record(loaded)).review


def _ask_to_trust() -> bool:
    if not console.is_attended():
        return False
    console.write(sys.stderr, "Trust this? [y/N] ")
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def _print(text: str) -> None:
    console.write(sys.stdout, console.printable(text) + "\n")
