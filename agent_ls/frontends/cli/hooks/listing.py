"""`agent-ls hooks list` and `hooks check`."""

import argparse
from collections.abc import Iterator

from agent_ls.frontends.cli import console
from agent_ls.frontends.cli.hooks.output import print_result
from agent_ls.project.hooks.listing import HookListing
from agent_ls.project.project import Project
from agent_ls.protocol.hooks import HookFinding, HookSummary, ListHooksResult
from agent_ls.settings.other_agents import imports
from agent_ls.settings.watch import Watch
from agent_ls.util.text import counted, one_line
from agent_ls.workbench.checking.case_checks import project_case_files
from agent_ls.workbench.checking.checks import hook_files, problems_in

_STATES = {"off": "turned off", "neverFired": "never fired by agent-ls", "invalid": "cannot run"}
_OFF = {"switch": "turned off in this project", "disabledHooks": "turned off in all projects"}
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
    "off_by",
    "matches_nothing",
    "findings",
}


async def list_hooks(project: Project, options: argparse.Namespace) -> int:
    listed = await HookListing(project).list_hooks()
    rows = [hook.model_dump(by_alias=True, include=_JSON_FIELDS) for hook in listed.hooks]
    lines = [*_hook_lines(listed.hooks), *_missing_lines(listed)] or ["No hooks."]
    print_result(options, listed.to_wire() | {"hooks": rows}, lines if lines[0] else lines[1:])
    loaded = await project.settings.load()
    settings = loaded.settings(is_trusted=True)
    for problem in filter(
        None, (*settings.errors, *settings.warnings, imports.overlap(loaded.layers))
    ):
        console.tell(problem, "yellow")
    return 2 if settings.errors else 0


async def check_hooks(project: Project, options: argparse.Namespace) -> int:
    files = hook_files(project.paths, Watch())
    checked = [*files, *project_case_files(project.paths)]
    problems = list(problems_in(checked))
    errors, warnings = (
        sum(p["severity"] == kind for p in problems) for kind in ("error", "warning")
    )
    lines = ["{file}:{line}:{column}: {severity}: {message}".format(**p) for p in problems]
    counts = f"{counted(errors, 'error')}, {counted(warnings, 'warning')}"
    tally = f"{counts} in {counted(len(checked), 'file')}."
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
        matcher = f" {hook.matcher}" if hook.matcher else ""
        details = ", ".join(filter(None, (hook.dialect, f"id {hook.hook_id}", _state_of(hook))))
        yield f"  {hook.event}{matcher}: {hook.display_name} [{details}]"
        yield f"      {one_line(hook.action, 200)}"
        yield from map(_finding_line, hook.findings)


def _missing_lines(listed: ListHooksResult) -> Iterator[str]:
    """Yields the hooks that could not be loaded and the guards that are gone, under headings."""
    if listed.unloaded:
        yield from ("", "Not loaded")
    for each in listed.unloaded:
        yield from (f"  {each.title} [{each.source}]", _finding_line(each.finding))
    if listed.vanished:
        yield from ("", "Gone since the last turn")
    yield from (f"  {g.event}: {g.display_name} [{g.source}]" for g in listed.vanished)


def _state_of(hook: HookSummary) -> str | None:
    if hook.state == "on":
        return "never runs" if hook.matches_nothing else None
    return _OFF.get(hook.off_by or "", _STATES[hook.state])


def _finding_line(finding: HookFinding) -> str:
    return f"      {finding.severity}, line {finding.line}: {one_line(finding.message, 500)}"
