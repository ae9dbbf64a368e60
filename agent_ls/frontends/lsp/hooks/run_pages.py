"""The pages of a hook's real runs: their list, one run, and its replay."""

from collections.abc import Sequence
from functools import partial

from agent_ls.frontends.lsp.hooks.case_pages import show_trials
from agent_ls.frontends.lsp.hooks.launcher import Launcher
from agent_ls.frontends.lsp.hooks.sections import TONES, about, moment_of
from agent_ls.frontends.lsp.hooks.unsaved import UnsavedFiles
from agent_ls.hooks.hook import Hook
from agent_ls.project.hooks.lookup import same_hook
from agent_ls.project.hooks.testing import HookTesting
from agent_ls.protocol.hook_pages import HookPage, PageButton, PageSection
from agent_ls.util.text import counted
from agent_ls.workbench.runs.kept_run import KeptRun


async def show_run(launcher: Launcher, hook_id: str, run_id: str | None) -> None:
    project, pages = launcher.project, launcher.pages
    if not (run := await project.hook_records.get(run_id) if run_id else None):
        await show_runs(launcher, hook_id, "That run is not kept. These are the ones that are.")
        return
    hook, buttons = same_hook(await project.settings.load(), run.hook_id, run.traits), []
    if hook and run.case:
        buttons.append(launcher.button("Replay", partial(replay, launcher, runs=[run]), hook))
    buttons += await launcher.sections.to_files_of(hook) if hook else []
    buttons.append(_to_all_runs(launcher, hook.id if hook else run.hook_id))
    title = f"Run of {hook.display_name if hook else run.display_name or run.hook_id}"
    lines = [about(hook, project.paths.root)]
    section = await launcher.sections.of_run(run, hook)
    await pages.show(HookPage(title=title, lines=lines, buttons=buttons, sections=[section]))


async def show_runs(launcher: Launcher, hook_id: str, *notes: str) -> None:
    """Lists the kept runs, even those of a hook that has been edited or removed since."""
    pages, records = launcher.pages, launcher.project.hook_records
    loaded = await launcher.project.settings.load()
    heads = await records.heads(hook_id, loaded.every_hook)
    hook = same_hook(loaded, hook_id, heads[0].traits if heads else None)

    async def clear() -> None:
        await records.clear(hook_id)
        await show_runs(launcher, hook_id)

    sections = [
        PageSection(
            title=f"{run.subject}: {run.outcome}",
            tone=TONES[run.outcome],
            aside=moment_of(run),
            buttons=[pages.button("Show", partial(show_run, launcher, hook_id, run.id))],
        )
        for run in heads
    ]
    count = f"{counted(len(heads), 'run')} kept. Failures come first, and then objections."
    lines = [
        about(hook, loaded.root),
        *([*notes, count] if heads else ["None of its runs is kept."]),
    ]
    buttons = await launcher.sections.to_files_of(hook) if hook else []
    buttons += [pages.button("Clear Its Runs", clear)] if heads else []
    name = hook.display_name if hook else heads and heads[0].display_name
    title = f"Runs of {name or hook_id}"
    await pages.show(HookPage(title=title, lines=lines, buttons=buttons, sections=sections))


async def replay(
    launcher: Launcher, hook: Hook, unsaved: UnsavedFiles, runs: Sequence[KeptRun] = ()
) -> None:
    """Gives the hook the events of these runs, or else of its last run and its last failure."""
    testing, title = HookTesting(launcher.project), f"Replay of {hook.display_name}"
    runs = runs or await testing.runs_to_replay(hook)
    batch = await launcher.trusted(lambda: testing.of_runs(hook, runs))
    if await launcher.batches.run(title, batch):
        buttons = [
            launcher.button("Replay Again", partial(replay, launcher, runs=runs), hook),
            *await launcher.sections.to_files_of(hook),
            _to_all_runs(launcher, hook.id),
        ]
        notes = [about(hook, launcher.project.paths.root), *await unsaved.notes()]
        await show_trials(
            launcher, HookPage(title=title, lines=notes, buttons=buttons), batch, runs
        )


def _to_all_runs(launcher: Launcher, hook_id: str) -> PageButton:
    return launcher.pages.button("All Its Runs", partial(show_runs, launcher, hook_id))
