"""What a front end may do with a project's hooks: list, switch, add and try them."""

import asyncio
import json
import os
import re
from dataclasses import replace
from pathlib import Path

from pydantic import ValidationError

from agent_ls.hooks.actions import AskModel
from agent_ls.hooks.events import Unsupported
from agent_ls.hooks.hook import called
from agent_ls.masking.masker import Masker
from agent_ls.models.base import Model, ModelError
from agent_ls.project.hooks.lookup import hook_named
from agent_ls.project.project import Project
from agent_ls.settings.paths import needs_trust
from agent_ls.settings.secret_sources import secret_sources
from agent_ls.store.replay import SessionError
from agent_ls.trust.questions import HOW_TO_TRUST
from agent_ls.util import files, jsonc
from agent_ls.util.system import is_within
from agent_ls.util.text import explain
from agent_ls.workbench import cases
from agent_ls.workbench.cases import Case, CaseFile
from agent_ls.workbench.samples import sample_context, sample_for
from agent_ls.workbench.tester import HookTester
from agent_ls.workbench.trial import Trial


class Untrusted(SessionError):
    """Raised when a test needs the project's hooks, and the project is not trusted."""


class HookTesting:
    """Carries out the requests about hooks. It keeps no state, and raises SessionError."""

    def __init__(self, project: Project) -> None:
        self._project, self._paths, self._records = project, project.paths, project.hook_records

    async def sample(self, name: str) -> Case:
        """Returns a sample case for the hook with this name or id."""
        hook = hook_named(await self._project.settings.load(), name)
        if hook.kind.event_type is Unsupported:
            raise SessionError(f"agent-ls never fires {hook.event}.")
        context = sample_context(
            self._paths.home, self._paths.root, "", has_subagent=hook.event.startswith("Subagent")
        )
        return sample_for(hook, context)

    async def sample_file(self, name: str) -> Path:
        """Returns the path of this hook's own case file.

        It is written with a sample only if it is missing, so the user's edits stay.
        """
        hook, case = hook_named(await self._project.settings.load(), name), await self.sample(name)
        label = re.sub(r"[^\w-]+", "-", hook.name)
        path = self._records.folder / f"{label}-{hook.id}.{cases.SUFFIX}"
        if not path.exists():
            text = json.dumps({"cases": [case.model_dump(exclude_defaults=True)]}, indent=2)
            files.make_private_folder(path.parent)
            files.write_bytes(path, f"{text}\n".encode(), 0o600)
        return path

    async def read_cases(self, path: Path) -> list[Case]:
        """Returns the cases in a file, or in its unsaved buffer."""
        try:
            unsaved = await asyncio.to_thread(self._project.workspace.buffers.unsaved_text, path)
            raw = (
                await asyncio.to_thread(jsonc.read, path)
                if unsaved is None
                else jsonc.parse(unsaved)
            )
            return CaseFile.model_validate(raw).cases
        except (OSError, ValueError) as error:
            cause = (
                explain(error)
                if isinstance(error, ValidationError)
                else getattr(error, "strerror", error)
            )
            raise SessionError(f"{path} cannot be read: {str(cause).rstrip('.')}.") from None

    async def test(self, test_cases: list[Case], source: Path | None = None) -> list[Trial]:
        """Runs the cases. `source` is the file that they came from.

        A case in the project's own file that names no hook runs only the project's hooks, if it has
        any.
        """
        for_named = await self._tester([case for case in test_cases if case.hook])
        tester = await self._tester([case for case in test_cases if not case.hook])
        # A teammate's own guard must not make up for a broken one of the project's.
        project_hooks = [hook for hook in tester.hooks if needs_trust(hook.scope)]
        is_project_file = (
            project_hooks and source and is_within(Path(os.path.realpath(source)), self._paths.root)
        )
        default_tester = replace(tester, hooks=project_hooks) if is_project_file else tester
        return [await (for_named if case.hook else default_tester).run(case) for case in test_cases]

    async def replay(self, name: str) -> list[Trial]:
        """Runs a hook again on the last real event that was recorded for it."""
        await self._records.flush()
        hook = hook_named(await self._project.settings.load(), name)
        record = self._records.read(hook.id)
        if not record.case:
            why = "Its last event was not kept" if record.run_count else "It has not run yet"
            raise SessionError(f"There is nothing to replay for {hook.display_name}. {why}.")
        case = Case.model_validate(record.case)
        return [await (await self._tester([case])).run(case, record.payload)]

    async def _tester(self, test_cases: list[Case]) -> HookTester:
        """Builds a tester with the trusted hooks. Raises Untrusted if the cases need others."""
        loaded, is_trusted = await self._project.load_with_trust()
        settings = loaded.settings(is_trusted=bool(is_trusted))
        wanted = {case.hook for case in test_cases}
        # A hook in front matter runs only for a case that names it.
        layers = [each for each in loaded.layers if None not in wanted or not each.is_front_matter]
        every_hook = [hook for layer in layers for hook in layer.hooks]
        needed = {hook.id for name in wanted for hook in called(every_hook, name)}
        trusted = loaded.in_force(is_trusted=bool(is_trusted))
        if needed - {hook.id for layer in trusted for hook in layer.hooks}:
            raise Untrusted(
                f"This project's hooks are not trusted, so none was run. {HOW_TO_TRUST}"
            )
        if settings.errors:
            raise SessionError("\n".join(settings.errors))
        catalog, keys = self._project.catalog(settings), self._project.keys
        powers = (*settings.template_powers.values(), *settings.agent_powers.values())
        hooks = [*settings.hooks, *(h for each in powers for h in each.hooks if h.id in needed)]
        asks_model = any(isinstance(hook.action, AskModel) for hook in hooks)
        names = await catalog.candidates(settings.model) if settings.model or asks_model else []

        async def connect_model() -> Model:
            if not names:
                raise await catalog.no_model_error()
            if len(names) > 1:
                raise ModelError('Set "model" in the settings.')
            model = catalog.open(names[0])
            await model.connect()
            return model

        return HookTester(
            hooks,
            self._project.workspace,
            keys.env_for_children(settings),
            keys.withheld(settings),
            names[0].partition("/")[2] if names else "model",
            connect_model,
            Masker(self._project.workspace, lambda: secret_sources(settings, keys)),
        )
