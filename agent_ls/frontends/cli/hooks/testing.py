"""`agent-ls hooks test`, on cases, a sample or a kept run."""

import argparse
import textwrap
from collections.abc import Iterator
from pathlib import Path

from agent_ls.frontends import hook_report
from agent_ls.frontends.cli.hooks.history import try_on_history
from agent_ls.frontends.cli.hooks.output import print_result
from agent_ls.project.hooks.case_files import CaseFiles
from agent_ls.project.hooks.lookup import hook_named
from agent_ls.project.hooks.testing import HookTesting
from agent_ls.project.project import Project
from agent_ls.store.replay import SessionError
from agent_ls.workbench import cases
from agent_ls.workbench.batch import Batch
from agent_ls.workbench.trial import Trial


async def try_hooks(project: Project, options: argparse.Namespace) -> int:
    try:
        return await (try_on_history if options.history else _try_on_cases)(project, options)
    finally:
        await project.end_processes()


async def _try_on_cases(project: Project, options: argparse.Namespace) -> int:
    batch, is_single = await _plan(project, options), bool(options.hook or options.replay)
    await batch.run()
    trials = batch.results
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


async def _plan(project: Project, options: argparse.Namespace) -> Batch[Trial]:
    testing = HookTesting(project)
    if name := options.replay or options.hook:
        hook = hook_named(await project.settings.load(), name)
        if options.replay:
            return await testing.of_runs(hook, await testing.runs_to_replay(hook))
        return await testing.of_hook(hook, [testing.sample(hook)])
    path = Path(options.file or project.paths.own_folder / cases.SUFFIX)
    if not (options.file or path.exists()):
        raise SessionError(
            f"There is no {path}. Name a file of cases, or try one hook with --hook NAME."
        )
    return await testing.of_cases(await CaseFiles(project).read(path), path)


def _trial_lines(trial: Trial, *, in_full: bool) -> Iterator[str]:
    """Yields a trial's result in one line. `in_full` adds its runs, effects and failures."""
    shown = hook_report.as_json(trial)
    outcomes = ", ".join(f"{run.shown_name}: {run.outcome}" for _, run in trial.runs) or "no hook"
    yield f"{'ok' if shown['passed'] else 'FAILED':<7}{shown['name']}: {trial.verdict} ({outcomes})"
    for result, run in trial.runs if in_full else ():
        trace = result.outcome.trace
        heading = hook_report.heading_of(
            run.shown_name, run.outcome, trace.exit_code, run.duration_ms
        )
        yield f"  {heading}"
        yield from (
            f"    {name}:\n{textwrap.indent(text or '(empty)', '      ')}"
            for name, text in hook_report.streams(trace)
        )
    yield from (
        textwrap.indent(line, "  ") for line in (*shown["effects"], *trial.failures) if in_full
    )
