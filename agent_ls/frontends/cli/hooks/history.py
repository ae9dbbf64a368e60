"""`agent-ls hooks test --history`."""

import argparse
import asyncio
import sys
import textwrap
from collections.abc import Iterator

from agent_ls.frontends import history_report
from agent_ls.frontends.cli import console
from agent_ls.frontends.cli.hooks.output import print_result
from agent_ls.project.hooks.history import Comparison, HistoryTrial, plan_history
from agent_ls.project.hooks.lookup import hook_named
from agent_ls.project.project import Project
from agent_ls.store.replay import SessionError
from agent_ls.util.system import on_exit_signal
from agent_ls.util.text import clip
from agent_ls.workbench.batch import Batch

_REDRAW_SECONDS = 0.1
# Without a terminal, as in a CI log, progress is a new line each time.
_LINE_SECONDS = 2


async def try_on_history(project: Project, options: argparse.Namespace) -> int:
    """Says how many runs it will be, does them, and lists the calls whose verdict would differ."""
    if not options.hook:
        raise SessionError("--history needs --hook NAME. `agent-ls hooks list` shows the names.")
    trial = await plan_history(project, hook_named(await project.settings.load(), options.hook))
    batch = trial.batch
    if batch.steps:
        console.tell("\n".join(history_report.announcement(trial)))
        if console.is_attended() and console.ask("Start? [y/N] ") not in ("y", "yes"):
            console.tell("Nothing was run.")
            return 130
    running = asyncio.create_task(batch.run())
    on_exit_signal(running.cancel)
    await _show_progress(batch, running)
    if not running.cancelled():
        running.result()
    print_result(options, history_report.as_json(trial), _lines(trial))
    if batch.shortfall:
        return 130 if running.cancelled() else 3
    return int(bool(trial.answers["failed"]))


async def _show_progress(batch: Batch[Comparison], running: asyncio.Task[None]) -> None:
    """Counts the runs on stderr until the batch has ended."""
    is_terminal, width = sys.stderr.isatty(), 0
    seconds = _REDRAW_SECONDS if is_terminal else _LINE_SECONDS
    while not (await asyncio.wait([running], timeout=seconds))[0]:
        differing = sum(each.differs for each in batch.results)
        line = f"Tried {len(batch.results):,} of {len(batch.steps):,}. Differences: {differing:,}."
        line += " Ctrl+C stops." if is_terminal else ""
        console.write(sys.stderr, f"\r{line}" if is_terminal else f"{line}\n")
        width = len(line)
    if is_terminal:
        console.write(sys.stderr, f"\r{' ' * width}\r")


def _lines(trial: HistoryTrial) -> Iterator[str]:
    for each in trial.differences:
        yield f"{each.call.stored.title}: {history_report.headline(each)}"
        yield from (
            textwrap.indent(clip(line, 600), "    ") for line in history_report.details(each)
        )
    yield from history_report.summary(trial)
