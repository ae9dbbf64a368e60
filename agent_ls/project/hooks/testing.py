"""Plans the trials of hooks: on a sample, on cases, or on the events of their kept runs."""

import json
import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from agent_ls.hooks.events import Unsupported
from agent_ls.hooks.hook import Hook
from agent_ls.project.hooks.testers import tester_for, tester_for_one
from agent_ls.project.project import Project
from agent_ls.settings.paths import needs_trust
from agent_ls.store.replay import SessionError
from agent_ls.util.system import is_within
from agent_ls.workbench.batch import Batch
from agent_ls.workbench.cases import Case
from agent_ls.workbench.runs.kept_run import KeptRun
from agent_ls.workbench.samples import sample_context, sample_for
from agent_ls.workbench.tester import HookTester
from agent_ls.workbench.trial import Trial


class HookTesting:
    """Builds batches of trials, which the front end then runs. Its methods raise SessionError."""

    def __init__(self, project: Project) -> None:
        self._project, self._paths, self._records = project, project.paths, project.hook_records

    def sample(self, hook: Hook) -> Case:
        if hook.kind.event_type is Unsupported:
            raise SessionError(f"agent-ls never fires {hook.event}.")
        context = sample_context(self._paths.home, self._paths.root, "", hook.event)
        return sample_for(hook, context)

    async def of_cases(self, test_cases: Sequence[Case], source: Path) -> Batch[Trial]:
        """Plans the cases of a file.

        A case in the project's own file that names no hook runs only the project's hooks, if it has
        any.
        """
        names = {case.hook for case in test_cases}
        for_named = await tester_for(self._project, names - {None})
        tester = await tester_for(self._project, names & {None})
        # A teammate's own guard must not make up for a broken one of the project's.
        project_hooks = [hook for hook in tester.hooks if needs_trust(hook.scope)]
        is_project_file = is_within(Path(os.path.realpath(source)), self._paths.root)
        default = (
            replace(tester, hooks=project_hooks) if project_hooks and is_project_file else tester
        )
        return Batch([partial((for_named if c.hook else default).run, c) for c in test_cases])

    async def of_hook(self, hook: Hook, test_cases: Sequence[Case]) -> Batch[Trial]:
        """Plans cases for this hook alone, whatever hook they name, and even if it is off."""
        tester, _ = await tester_for_one(self._project, hook)
        pinned = (case.model_copy(update={"hook": hook.id}) for case in test_cases)
        return Batch([partial(tester.run, case) for case in pinned])

    async def of_runs(self, hook: Hook, runs: Sequence[KeptRun]) -> Batch[Trial]:
        """Plans to give the hook the very payloads of these runs."""
        tester, _ = await tester_for_one(self._project, hook)
        steps = []
        for run in runs:
            if not run.case:
                raise SessionError(
                    f"There is nothing to replay for {hook.display_name}. "
                    "That event was too large, and was not kept."
                )
            name = {} if run is runs[0] else {"name": f"Its last failure ({run.subject})"}
            case = Case.model_validate(run.case | name | {"hook": hook.id})
            steps.append(partial(self._replay, tester, case, run, hook))
        return Batch(steps)

    async def runs_to_replay(self, hook: Hook) -> list[KeptRun]:
        """Returns the hook's last run, and then its last failure if that is another.

        A good run after a crash must not make a broken hook look mended.
        """
        heads = await self._heads(hook)
        last = sorted(heads, key=lambda head: head.time)[-1:]
        failed = [head for head in heads[:1] if head.outcome == "failed" and head not in last]
        runs = [run for head in (*last, *failed) if (run := await self._records.get(head.id))]
        if not runs:
            raise SessionError(
                f"There is nothing to replay for {hook.display_name}. None of its runs is kept."
            )
        return [run for run in runs if run.case] or runs

    async def _replay(self, tester: HookTester, case: Case, run: KeptRun, hook: Hook) -> Trial:
        """Replays a run. If that was the hook's last failure and now passes, the hook is mended."""
        trial = await tester.run(case, json.loads(run.stdin or "null"))
        has_recovered = run.outcome == "failed" and not trial.failures
        if has_recovered and [head.id for head in (await self._heads(hook))[:1]] == [run.id]:
            await self._records.mark_mended(hook.id, trial.runs[0][1].outcome)
        return trial

    async def _heads(self, hook: Hook) -> list[KeptRun]:
        return await self._records.heads(hook.id, (await self._project.settings.load()).every_hook)
