"""Builds the parts of a page that show runs, with the buttons that open and save things."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path

from agent_ls.frontends import history_report, hook_report
from agent_ls.frontends.lsp.buffers.buffers import LspBuffers
from agent_ls.frontends.lsp.hooks.pages import Pages
from agent_ls.frontends.lsp.hooks.unsaved import UnsavedFiles
from agent_ls.hooks.hook import Hook
from agent_ls.project.hooks.case_files import CaseFiles
from agent_ls.project.hooks.history import Comparison
from agent_ls.project.hooks.lookup import place_of, scripts_run_by
from agent_ls.project.hooks.problems import FileProblems
from agent_ls.project.project import Project
from agent_ls.protocol.events import HookOutcome
from agent_ls.protocol.hook_pages import PageButton, PageSection, PageText, Tone
from agent_ls.util.paths import show
from agent_ls.workbench.cases import ExpectedVerdict
from agent_ls.workbench.runs.failing_line import failing_line
from agent_ls.workbench.runs.kept_run import KeptRun
from agent_ls.workbench.trial import Trial

MAX_SECTIONS = 200
TONES: dict[HookOutcome, Tone] = {
    "ok": "good",
    "allow": "good",
    "ask": "warning",
    "deny": "warning",
    "failed": "bad",
}


@dataclass(frozen=True)
class Sections:
    """Builds sections and buttons for one page."""

    project: Project
    pages: Pages
    buffers: LspBuffers

    async def of_run(self, run: KeptRun, hook: Hook | None) -> PageSection:
        """Returns a real run. `hook` is None if it is no longer in the settings."""
        too_large = "Its event was too large to keep whole, so it cannot be replayed or saved."
        return PageSection(
            title=f"{run.subject}: {run.outcome}",
            tone=TONES[run.outcome],
            aside=f"{_heading(run)}, {moment_of(run)}",
            lines=[*run.effects, *([] if run.case else [too_large])],
            buttons=[*await self._to_failing_line(run, hook), *self._to_save(run, hook)],
            texts=_texts(run),
        )

    async def of_trial(
        self, trial: Trial, *, is_open: bool, replayed: KeptRun | None = None
    ) -> PageSection:
        """Returns a case that was tried. If it was a replay, it can be saved."""
        shown, records = hook_report.as_json(trial), self.project.hook_records
        runs = [(await records.as_kept(result, run), result.hook) for result, run in trial.runs]
        buttons = [button for each in runs for button in await self._to_failing_line(*each)]
        effects = shown["effects"]
        if any(run.stderr for run, _ in runs):  # A failure's message quotes it, and it is below.
            effects = [e.partition("\n")[0] if e.startswith("The hook ") else e for e in effects]
        lines = [*trial.failures, *effects]
        name = trial.case.name or (runs[0][0].subject if runs else shown["name"])
        if replayed:
            name = replayed.subject
            then = (
                "it failed"
                if replayed.outcome == "failed"
                else f"its answer was {replayed.outcome}"
            )
            lines.insert(0, f"In the real run, at {moment_of(replayed)}, {then}.")
            buttons += self._to_save(replayed, runs[0][1] if runs else None)
        return PageSection(
            title=f"{name}: {trial.verdict if runs else 'not run'}",
            tone="bad" if trial.failures else "good",
            aside="; ".join(_heading(run) for run, _ in runs),
            lines=lines,
            buttons=buttons,
            texts=[text for run, _ in runs for text in _texts(run, is_named=len(runs) > 1)],
            is_open=is_open or bool(trial.failures),
        )

    async def of_comparison(self, comparison: Comparison, hook: Hook) -> PageSection:
        run = comparison.run
        return PageSection(
            title=comparison.call.stored.title,
            tone=TONES["failed" if comparison.answer == "failed" else comparison.now],
            aside=history_report.headline(comparison),
            lines=list(history_report.details(comparison)),
            buttons=[*await self._to_failing_line(run, hook), *self._to_save(run, hook)]
            if run
            else [],
            texts=_texts(run) if run else [],
            is_open=False,
        )

    async def to_files_of(self, hook: Hook) -> list[PageButton]:
        """Returns the buttons that open the hook's script and its entry."""

        async def open_entry() -> tuple[Path, int]:
            layers, paths = (await self.project.settings.load()).layers, self.project.paths
            file = await asyncio.to_thread(FileProblems, hook.source, layers, paths)
            return hook.source, file.line_of(hook)

        scripts = await asyncio.to_thread(scripts_run_by, hook, self.project.paths.root)
        return [
            *(self.to_file(f"Open {script.name}", script) for script in scripts[:3]),
            self.pages.button("Open Its Settings", open_entry),
        ]

    def to_file(self, label: str, path: Path, line: int = 1) -> PageButton:
        async def place() -> tuple[Path, int]:
            return path, line

        return self.pages.button(label, place)

    async def _to_failing_line(self, run: KeptRun, hook: Hook | None) -> list[PageButton]:
        if not hook or run.outcome != "failed":
            return []
        root = self.project.paths.root
        place = await asyncio.to_thread(
            lambda: failing_line(run.stderr, scripts_run_by(hook, root))
        )
        return [self.to_file(f"Go to {place[0].name}:{place[1]}", *place)] if place else []

    def _to_save(self, run: KeptRun, hook: Hook | None) -> list[PageButton]:
        if not (hook and run.case):
            return []
        verdicts: list[ExpectedVerdict] = (
            ["allow", "ask", "deny"] if hook.is_guard else ["allow", "deny"]
        )
        group = "Save as a test case that expects"
        return [self.pages.button(v, partial(self._save, hook, run, v), group) for v in verdicts]

    async def _save(self, hook: Hook, run: KeptRun, verdict: ExpectedVerdict) -> tuple[Path, int]:
        case_files = CaseFiles(self.project)
        await UnsavedFiles(self.project, self.buffers).save([case_files.saved_path(hook)])
        return await case_files.save(hook, run, verdict)


def about(hook: Hook | None, root: Path) -> str:
    if not hook:
        return "This hook is no longer in the settings."
    return f"The hook is set in {show(root, hook.source)} ({place_of(hook)})."


def left_out(items: Sequence[object]) -> list[str]:
    """Returns a sentence if there are more items than a page has sections."""
    sentence = f"The first {MAX_SECTIONS} are shown. `agent-ls hooks test` lists them all."
    return [sentence] if len(items) > MAX_SECTIONS else []


def moment_of(run: KeptRun) -> str:
    return f"{datetime.fromtimestamp(run.time).astimezone():%Y-%m-%d %H:%M:%S}"


def _heading(run: KeptRun) -> str:
    name = run.display_name or run.hook_id
    return hook_report.heading_of(name, run.outcome, run.exit_code, run.duration_ms)


def _texts(run: KeptRun, *, is_named: bool = False) -> list[PageText]:
    """Returns its streams. The long stdin comes last, so that an error needs no scrolling."""
    lead = f"{run.display_name}: " if is_named else ""
    streams = reversed(list(hook_report.streams(run)))
    return [PageText(name=lead + name, text=text) for name, text in streams]
