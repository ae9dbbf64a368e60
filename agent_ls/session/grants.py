"""What the user's answers have allowed in a session."""

from agent_ls.channel import Channel, save_choice
from agent_ls.rules.rule import Rule
from agent_ls.trust.project_trust import ProjectTrust
from agent_ls.trust.session_trust import SessionTrust


class Grants:
    """The answers that hold "in this chat". They last as long as the session's process."""

    def __init__(self, project_trust: ProjectTrust, trust: SessionTrust) -> None:
        self.rules: list[Rule] = []
        # The errors in the settings that the user agreed to go on with.
        self.tolerated_errors: set[str] = set()
        self._excused_hooks: set[str] = set()
        self._project_trust, self._trust = project_trust, trust

    def is_excused(self, hook_id: str) -> bool:
        """Returns whether the user chose to be only warned when this guard fails."""
        return hook_id in self._excused_hooks or hook_id in self._trust.excused_hooks

    async def excuse(self, channel: Channel, hook_id: str, for_good: bool) -> None:
        self._excused_hooks.add(hook_id)
        if for_good:
            await save_choice(channel, lambda: self._project_trust.save_excuse(hook_id))
