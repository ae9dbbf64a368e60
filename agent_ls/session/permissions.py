"""The permissions of one turn, as the tool path sees them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from agent_ls.editor import Channel
from agent_ls.protocol.base import Mode
from agent_ls.rules.policy import Policy
from agent_ls.rules.rule import Rule
from agent_ls.session.settings import LiveSettings
from agent_ls.workspace.workspace import Workspace


@dataclass(frozen=True)
class TurnPermissions:
    settings: LiveSettings
    workspace: Workspace
    mode: Mode
    channel: Channel
    skill_folders: Sequence[Path]
    only: Sequence[Rule]

    def policy(self) -> Policy:
        now, root, others = self.settings.last, self.workspace.root, self.workspace.other_folders
        # What steers an agent in this project would steer one in the other folders.
        inside = [
            path.relative_to(root) for path in now.protected if others and path.is_relative_to(root)
        ]
        return Policy(
            root=root,
            mode=self.mode,
            allow=[*now.allow, *self.settings.granted],
            ask=now.ask,
            deny=now.deny,
            only=self.only,
            protected=[*now.protected, *(folder / path for folder in others for path in inside)],
            other_folders=others,
            readable=[self.workspace.output_folder, *self.skill_folders],
        )

    def can_save(self) -> bool:
        """An untrusted project's local settings allow nothing."""
        return self.settings.is_trusted

    async def grant(self, rules: list[Rule], *, for_good: bool) -> None:
        self.settings.granted += rules
        if for_good:
            await self.settings.save_allowed(self.channel, rules)

    async def accept_edit(self, path: Path) -> None:
        await self.settings.accept_edit(path)
