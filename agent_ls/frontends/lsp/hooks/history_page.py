"""The page on which a guard is tried on past calls."""

from functools import partial

from agent_ls.frontends import history_report
from agent_ls.frontends.lsp.hooks.launcher import Launcher
from agent_ls.frontends.lsp.hooks.sections import MAX_SECTIONS, left_out
from agent_ls.frontends.lsp.hooks.unsaved import UnsavedFiles
from agent_ls.hooks.hook import Hook
from agent_ls.project.hooks.history import plan_history
from agent_ls.protocol.hook_pages import HookPage


async def try_on_past_calls(
    launcher: Launcher, hook: Hook, unsaved: UnsavedFiles, agreed_runs: int = 0
) -> None:
    """Says how many runs it will be, and starts only once the user has agreed to that many."""
    pages, title = launcher.pages, f"{hook.display_name} on past calls"
    trial = await launcher.trusted(lambda: plan_history(launcher.project, hook))
    runs, again = len(trial.batch.steps), partial(try_on_past_calls, launcher)
    if runs > agreed_runs:
        label = "Run It Once" if runs == 1 else f"Run It {runs:,} Times"
        button = launcher.button(label, partial(again, agreed_runs=runs), hook)
        lines = [*history_report.announcement(trial), *await unsaved.notes()]
        await pages.show(HookPage(title=title, lines=lines, buttons=[button]))
    elif await launcher.batches.run(title, trial.batch):
        differences, parts = trial.differences, launcher.sections
        sections = [await parts.of_comparison(each, hook) for each in differences[:MAX_SECTIONS]]
        buttons = [launcher.button("Try Again…", again, hook), *await parts.to_files_of(hook)]
        lines = [*history_report.summary(trial), *await unsaved.notes(), *left_out(differences)]
        await pages.show(HookPage(title=title, lines=lines, buttons=buttons, sections=sections))
