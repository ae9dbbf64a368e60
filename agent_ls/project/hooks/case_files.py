"""Reads and writes the files that hold a hook's test cases."""

import asyncio
import json
import re
from pathlib import Path

from pydantic import ValidationError

from agent_ls.hooks.hook import Hook, unique_name
from agent_ls.project.hooks.past_calls import masks_of
from agent_ls.project.project import Project
from agent_ls.store.replay import SessionError
from agent_ls.util import files, jsonc
from agent_ls.util.json_strings import with_strings
from agent_ls.util.system import is_within
from agent_ls.util.text import explain
from agent_ls.workbench import cases
from agent_ls.workbench.cases import Case, CaseFile, ExpectedVerdict
from agent_ls.workbench.runs.kept_run import KeptRun, subject_of
from agent_ls.workbench.writing.saved_cases import save_case


class CaseFiles:
    """Knows where a project's cases are. Its methods raise SessionError."""

    def __init__(self, project: Project) -> None:
        self._project, self._private = project, project.hook_records.folder

    def saved_path(self, hook: Hook) -> Path:
        """Returns where a hook's cases are saved. Teammates have only the project's hooks."""
        is_shared = hook.scope == "project"
        return (self._project.paths.own_folder if is_shared else self._private) / cases.SUFFIX

    async def sample_path(self, hook: Hook, sample: Case) -> Path:
        """Returns the file with the hook's sample. The user's edits to it stay."""
        label = re.sub(r"[^\w-]+", "-", hook.name)
        path = self._private / f"{label}-{hook.id}.{cases.SUFFIX}"
        if not path.exists():
            name = await self._name_of(hook)
            case = sample.model_dump(exclude_defaults=True) | {"hook": name}
            files.make_private_folder(path.parent)
            files.write_bytes(path, f"{json.dumps({'cases': [case]}, indent=2)}\n".encode(), 0o600)
        return path

    def hook_of_sample(self, path: Path) -> str | None:
        """Returns the id of the hook whose sample is in this file, if it is such a file."""
        named = re.search(rf"-([0-9a-f]{{12}}(-\d+)?)\.{cases.SUFFIX}$", path.name)
        return named[1] if named and is_within(path, self._private) else None

    async def saved(self, hook: Hook) -> list[Case]:
        """Returns the saved cases that name this hook."""
        path, names = self.saved_path(hook), (hook.id, hook.name, hook.display_name)
        own = names if await self._name_of(hook) != hook.id else names[:1]
        return [case for case in await self.read(path) if case.hook in own] if path.exists() else []

    async def save(self, hook: Hook, run: KeptRun, verdict: ExpectedVerdict) -> tuple[Path, int]:
        """Saves a run's event as a case that expects this verdict. Returns its file and line."""
        project, path = self._project, self.saved_path(hook)
        name = await self._name_of(hook)
        masks, root = await masks_of(project, run.session_id), project.paths.root

        def save() -> int:
            # The file may be committed.
            event = with_strings(run.case or {}, lambda text: masks.mask(text, is_data=False))
            case = {
                "name": subject_of(event, root),
                **event,
                "hook": name,
                "expect": {"verdict": verdict},
            }
            files.make_private_folder(self._private)
            return save_case(path, case, root)

        try:
            return path, await asyncio.to_thread(save)
        except (OSError, ValueError) as error:
            cause = str(getattr(error, "strerror", error)).rstrip(".")
            raise SessionError(f"The case was not saved in {path}: {cause}.") from None

    async def read(self, path: Path) -> list[Case]:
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

    async def _name_of(self, hook: Hook) -> str:
        return unique_name((await self._project.settings.load()).every_hook, hook)
