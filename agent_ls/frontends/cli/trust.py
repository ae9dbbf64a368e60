"""`agent-ls trust`: review what the current folder would run."""

import argparse
import asyncio
import os
from collections.abc import Sequence
from pathlib import Path

from agent_ls.editor import NoEditor
from agent_ls.frontends.cli import console
from agent_ls.project.project import Project
from agent_ls.settings import repository
from agent_ls.settings.loaded import LoadedSettings
from agent_ls.trust import questions
from agent_ls.trust.record import Review
from agent_ls.trust.summary import summary
from agent_ls.util.text import counted

_MAX_WARNINGS = 5


def trust(options: argparse.Namespace) -> int:
    """Shows what needs trust and records the decision, or revokes it. Returns the exit code."""
    project = Project(Path.cwd(), os.environ, NoEditor())
    paths, details = project.paths, options.details
    if options.revoke:
        project.trust.revoke()
        console.print_line(f"Forgot all decisions on {paths.root}. Its next prompt will ask again.")
        return 0
    if (options.yes or options.repository) and os.environ.get("AGENT_LS"):
        console.tell("Only the user can give trust, not a command or hook that agent-ls runs.")
        return 3
    if options.repository:
        if paths.repository_top == paths.root:
            console.tell(f"{paths.root} is not a subfolder of a Git repository.", "red")
            return 2
        repository.save_choice(paths, is_used=True)
    loaded, earlier = asyncio.run(_load(project))
    if errors := [
        e for layer in loaded.project_layers for e in (*layer.errors, *layer.power_errors)
    ]:
        console.tell(
            "\n".join([*errors, "Fix that first, since it may hide what would run."]), "red"
        )
        return 2
    _warn(loaded.settings(is_trusted=True).warnings, details=details)
    if not loaded.snapshot:
        console.print_line(f"Nothing in {paths.root} needs trust.")
        return 0

    since = questions.trusted_before(loaded, earlier)
    console.print_line(summary(loaded, since))
    diff = questions.details(loaded, since)
    length = counted(diff.count("\n"), "line")
    console.print_line(
        f"\n{diff}" if details else f"To see the details ({length}): agent-ls trust --details"
    )
    if earlier and earlier.is_trusted and earlier.covers(loaded):
        console.print_line(f"\n{paths.root} is trusted. To undo that: agent-ls trust --revoke")
        return 0
    if not (options.yes or _ask_to_trust(diff)):
        console.tell("No trust was recorded. To trust without being asked: agent-ls trust --yes")
        return 0 if _is_enough_for_a_run(loaded, earlier) else 3
    project.trust.save_review(Review.of(loaded, is_trusted=True))
    console.print_line(f"Trusted {paths.root}, until any of this changes.")
    return 0


async def _load(project: Project) -> tuple[LoadedSettings, Review | None]:
    loaded = await project.settings.load()
    return loaded, (await project.trust.read_record(loaded)).review


def _is_enough_for_a_run(loaded: LoadedSettings, review: Review | None) -> bool:
    """Returns whether a script would find all that version 0.1.0 read to be trusted."""
    if console.is_attended() or not (part := loaded.earlier_part):
        return False
    return not part.snapshot or bool(review and review.is_trusted and review.covers(part))


def _warn(warnings: Sequence[str], *, details: bool) -> None:
    shown = warnings if details else warnings[:_MAX_WARNINGS]
    for warning in shown:
        console.tell(warning, "yellow")
    if more := len(warnings) - len(shown):
        console.tell(f"--details shows {counted(more, 'more warning')}.", "yellow")


def _ask_to_trust(diff: str) -> bool:
    while console.is_attended():
        typed = console.ask("Trust this? [y/N, or d for the details] ")
        if typed not in ("d", "details"):
            return typed in ("y", "yes")
        console.tell_diff(diff)
    return False
