"""`agent-ls hooks list` and `hooks check`."""

import argparse
from collections.abc import Iterator

from agent_ls.frontends.cli import console
from agent_ls.frontends.cli.hooks.output import print_result
from agent_ls.project.hooks.listing import HookListing
from agent_ls.project.project import Project
from agent_ls.protocol.hooks import HookSummary
from agent_ls.settings import imports
from agent_ls.settings.watch import Watch
from agent_ls.util.text import counted, one_line
from agent_ls.workbench.checks import hook_files, problems_in

_STATES = {"off": "turned off", "neverFired": "never fired by agent-ls", "invalid": "cannot run"}
_JSON_FIELDS = {
    "hook_id",
    "name",
    "display_name",
    "event",
    "matcher",
    "action",
    "source",
    "line",
    "scope",
    "dialect",
    "trust",
    "state",
}


async def list_hooks(project: Project, options: argparse.Namespace) -> int:
    listed = (await HookListing(project).list_hooks()).hooks
    rows = [hook.model_dump(by_alias=True, include=_JSON_FIELDS) for hook in listed]
    print_result(options, {"hooks": rows}, _hook_lines(listed) if listed else ["No hooks."])
    loaded = await project.settings.load()
    settings = loaded.settings(is_trusted=True)
    for problem in filter(
        None, (*settings.errors, *settings.warnings, imports.overlap(loaded.layers))
    ):
        console.tell(problem, "yellow")
    return 2 if settings.errors else 0


async def check_hooks(project: Project, options: argparse.Namespace) -> int:
    files = hook_files(project.paths, Watch())
    problems = list(problems_in(files))
    errors, warnings = (
        sum(p["severity"] == kind for p in problems) for kind in ("error", "warning")
    )
    lines = ["{file}:{line}:{column}: {severity}: {message}".format(**p) for p in problems]
    counts = f"{counted(errors, 'error')}, {counted(warnings, 'warning')}"
    tally = f"{counts} in {counted(len(files), 'file')}."
    print_result(options, {"problems": problems}, [*lines, tally])
    if not files:
        console.tell(f"No settings file applies to {project.paths.root}. Is that the project?")
    return int(errors > 0)


def _hook_lines(listed: list[HookSummary]) -> Iterator[str]:
    """Yields the lines of `hooks list`, with a heading for each file."""
    source = None
    for hook in listed:
        if hook.source != source:
            if source:
                yield ""
            yield f"{hook.source} ({hook.scope}, {hook.trust})"
            source = hook.source
        state = f", {_STATES[hook.state]}" if hook.state in _STATES else ""
        matcher = f" {hook.matcher}" if hook.matcher else ""
        details = f"{hook.dialect}, id {hook.hook_id}{state}"
        yield f"  {hook.event}{matcher}: {hook.display_name} [{details}]"
        yield f"      {one_line(hook.action, 200)}"
