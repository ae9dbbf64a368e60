"""The pages of test cases that have been run."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from agent_ls.frontends import hook_report
from agent_ls.frontends.lsp.hooks.launcher import Launcher
from agent_ls.frontends.lsp.hooks.sections import MAX_SECTIONS, about, left_out
from agent_ls.frontends.lsp.hooks.unsaved import UnsavedFiles
from agent_ls.hooks.hook import Hook
from agent_ls.project.hooks.case_files import CaseFiles
from agent_ls.project.hooks.lookup import hook_with_id
from agent_ls.project.hooks.testing import HookTesting
from agent_ls.protocol.hook_pages import HookPage
from agent_ls.workbench.batch import Batch
from agent_ls.workbench.runs.kept_run import KeptRun
from agent_ls.workbench.trial import Trial


async def try_hook(launcher: Launcher, hook: Hook, unsaved: UnsavedFiles) -> None:
    """Runs the hook's sample, and the saved cases that name it."""
    project, sections, title = launcher.project, launcher.sections, f"Test of {hook.display_name}"
    testing, case_files = HookTesting(project), CaseFiles(project)
    path = await case_files.sample_path(hook, testing.sample(hook))
    saved = await case_files.saved(hook)
    test_cases = [*await case_files.read(path), *saved]
    batch = await launcher.trusted(lambda: testing.of_hook(hook, test_cases))
    if await launcher.batches.run(title, batch):
        buttons = [
            launcher.button("Run Again", partial(try_hook, launcher), hook),
            sections.to_file("Edit the Sample", path),
        ]
        if saved:
            buttons.append(sections.to_file("Open the Saved Cases", case_files.saved_path(hook)))
        buttons += await sections.to_files_of(hook)
        notes = [about(hook, project.paths.root), *await unsaved.notes()]
        await show_trials(launcher, HookPage(title=title, lines=notes, buttons=buttons), batch)


async def run_cases(launcher: Launcher, path: Path) -> None:
    project, title = launcher.project, f"Test of {path.name}"
    case_files = CaseFiles(project)
    # A sample may name its hook by a name that another hook has too.
    if hook := hook_with_id(await project.settings.load(), case_files.hook_of_sample(path)):
        await launcher.start(partial(try_hook, launcher), hook.id)
        return
    test_cases = await case_files.read(path)
    batch = await launcher.trusted(lambda: HookTesting(project).of_cases(test_cases, path))
    if await launcher.batches.run(title, batch):
        again = launcher.pages.button("Run Again", partial(run_cases, launcher, path))
        notes = await UnsavedFiles(project, launcher.buffers).notes()
        await show_trials(launcher, HookPage(title=title, lines=notes, buttons=[again]), batch)


async def show_trials(
    launcher: Launcher, page: HookPage, batch: Batch[Trial], replayed: Sequence[KeptRun] = ()
) -> None:
    """Shows the page with the batch's tally and its trials, those that failed first."""
    trials = batch.results
    order = sorted(range(len(trials)), key=lambda index: not trials[index].failures)
    sections = [
        await launcher.sections.of_trial(
            trials[index], is_open=len(trials) == 1, replayed=replayed[index] if replayed else None
        )
        for index in order[:MAX_SECTIONS]
    ]
    # The time shows that a second run with the same result has happened.
    ended = f"It ended at {batch.ended:%H:%M:%S}, and no tool was run."
    tally = " ".join(filter(None, [batch.shortfall, hook_report.tally(trials), ended]))
    lines = [tally, *page.lines, *left_out(trials)]
    await launcher.pages.show(page.model_copy(update={"lines": lines, "sections": sections}))
