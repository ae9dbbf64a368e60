"""Reads instruction files such as AGENTS.md, for the system prompt and for tool results."""

import asyncio
import contextlib
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from agent_ls.rules.access import Access, Edits, Reads
from agent_ls.rules.policy import Policy
from agent_ls.settings.paths import Paths
from agent_ls.tools.builtin.activate_skill import Template
from agent_ls.util import files
from agent_ls.util.encoding import Decoded, decode_text
from agent_ls.util.system import is_within
from agent_ls.workspace.read_tracker import ReadTracker
from agent_ls.workspace.workspace import Workspace

NAMES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")
MAX_BYTES = 200_000


def users_files(paths: Paths) -> list[Path]:
    """Returns where the user's own instructions may be. The first that exists is used."""
    ours = (paths.home / name for name in NAMES)
    return [*ours, paths.claude_home / "CLAUDE.md", paths.gemini_home / "GEMINI.md"]


def encoding_warnings(paths: Paths) -> list[str]:
    """Returns a warning for each of the user's and the root's instructions with invalid bytes."""
    warnings = []
    for path in _first_of_each([users_files(paths), [paths.root / name for name in NAMES]]):
        with contextlib.suppress(OSError):
            if invalid := decode_text(files.read_bytes(path, MAX_BYTES)).invalid:
                warnings.append(invalid.warning(path))
    return warnings


@dataclass(frozen=True)
class Instructions:
    """Gives one agent the instructions that the rules let it read, for one turn."""

    workspace: Workspace
    read_tracker: ReadTracker
    policy: Callable[[], Policy]
    warn: Callable[[str], None]

    async def up_front(self, user_files: list[Path]) -> list[str]:
        """Returns the texts for the system prompt: the user's, then each workspace folder's."""
        choices = [
            user_files,
            *([folder / name for name in NAMES] for folder in self.workspace.folders),
        ]
        return await self._read(choices, trusted=user_files)

    async def readable(self, templates: Sequence[Template]) -> list[Template]:
        """Returns the commands and skills that no rule keeps from the model."""
        policy = self.policy()
        if not (templates and (policy.deny or policy.ask)):
            return list(templates)
        hidden = await asyncio.to_thread(
            lambda: [t for t in templates if policy.hides(t.path, "Read")]
        )
        for template in hidden:
            self.warn(f"{template.path} was withheld. A rule keeps that file from the model.")
        return [template for template in templates if template not in hidden]

    async def on_touching(self, access: Access) -> str:
        """Returns the instructions of the subfolders that this access is the first to enter.

        They go with the tool's result, so that the start of the request stays cached.
        """
        if not isinstance(access, Reads | Edits):
            return ""
        roots, entered = self.workspace.folders, self.read_tracker.folders
        on_the_way = (*reversed(access.path.parents), access.path)
        new = [
            f for f in on_the_way if f not in entered and any(root in f.parents for root in roots)
        ]
        entered.update(new)
        texts = await self._read([[folder / name for name in NAMES] for folder in new], trusted=())
        return "".join(f"\n\n{text}" for text in texts)

    async def _read(self, choices: list[list[Path]], trusted: Iterable[Path]) -> list[str]:
        """Returns the text of the first file that exists in each list, and warns of problems."""
        texts = []
        for path in _first_of_each(choices):
            try:
                decoded = await asyncio.to_thread(self._read_file, path, path in trusted)
            except OSError as error:
                self.warn(f"The instructions in {path} were withheld. {error.strerror}.")
                continue
            if decoded.invalid:
                self.warn(decoded.invalid.warning(path))
            text = decoded.text.replace("\r\n", "\n").strip()
            texts.append(f'<instructions file="{path}">\n{text}\n</instructions>')
        return texts

    def _read_file(self, path: Path, is_users: bool) -> Decoded:
        real = Path(os.path.realpath(path))
        if self.policy().hides(path, "Read"):
            raise OSError(0, "A rule keeps that file from the model")
        if not is_users and not any(is_within(real, root) for root in self.workspace.folders):
            raise OSError(0, "It is a link that leads out of the project")
        return decode_text(files.read_bytes(path, MAX_BYTES))


def _first_of_each(choices: list[list[Path]]) -> list[Path]:
    """Returns the first file that exists in each list."""
    return [path for paths in choices if (path := next(filter(os.path.isfile, paths), None))]
