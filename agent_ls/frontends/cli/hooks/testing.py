"""`agent-ls hooks test`, on cases, a sample or a kept run."""

import argparse
import textwrap
from collections.abc import Iterator
from pathlib import Path

from agent_ls.frontends import hook_report
from agent_ls.frontends.cli.hooks.output import print_result
from agent_ls.project.hooks.testing import HookTesting
from agent_ls.project.project import Project
from agent_ls.store.replay import SessionError
from agent_ls.workbench import cases
from agent_ls.workbench.trial import Trial


async def try_hooks(project: Project, options: argparse.Namespace) -> int:
    service, is_single = HookTesting(project), bool(options.hook or options.replay)
    try:
        if options.replay:
            trials = await service.replay(options.replay)
        elif options.hook:
            trials = await service.test([await service.sample(options.hook)])
        else:
            path = Path(options.file or project.paths.own_folder / cases.SUFFIX)
            if not (options.file or path.exists()):
                raise SessionError(
                    f"There is no {path}. Name a file of cases, or try one hook with --hook NAME."
                )
            trials = await service.test(await service.read_cases(path), path)
    finally:
        await project.end_processes()
    lines = [
        line
        for trial in trials
        for line in _trial_lines(trial, in_full=is_single or bool(trial.failures))
    ]
    print_result(
        options,
        {"cases": list(map(hook_report.as_json, trials))},
        [*lines, hook_report.tally(trials)],
    )
    return int(any(trial.failures for trial in trials))


def _trial_lines(trial: Trial, *, in_full: bool) -> Iterator[str]:
    """Yields a trial's result in one line. `in_full` adds its runs, effects and failures."""
    shown = hook_report.as_json(trial)
    outcomes = ", ".join(f"{run.shown_name}: {run.outcome}" for _, run in trial.runs) or "no hook"
    yield f"{'ok' if shown['passed'] else 'FAILED':<7}{shown['name']}: {trial.verdict} ({outcomes})"
    for run in shown["runs"] if in_full else ():
        yield f"  {hook_report.heading_of(run)}"
        yield from (
            f"    {name}:\n{textwrap.indent(text, '      ')}"
            for name, text in hook_report.streams(run)
        )
    yield from (
        textwrap.indent(line, "  ") for line in (*shown["effects"], *trial.failures) if in_full
    )
