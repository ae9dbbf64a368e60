"""What the user's answers have allowed in a session."""

import contextlib
from collections.abc import Iterable

from agent_ls.channel import Channel, save_choice
from agent_ls.rules.rule import Rule, parse_rule
from agent_ls.store.log import SessionLog
from agent_ls.store.replay import Grant
from agent_ls.trust.project_trust import ProjectTrust
from agent_ls.trust.session_trust import SessionTrust


class Grants:
    """The answers that hold "in this chat". They are stored in its log, so a resume keeps them."""

    def __init__(self, log: SessionLog, project_trust: ProjectTrust, trust: SessionTrust) -> None:
        self.rules: list[Rule] = []
        # The commands whose changes are kept without a question.
        self.kept_commands: list[Rule] = []
        # The errors in the settings that the user agreed to go on with.
        self.tolerated_errors: set[str] = set()
        self._given: set[Grant] = set()
        self._log, self._project_trust, self._trust = log, project_trust, trust

    def put_in_force(self, stored: Iterable[Grant]) -> None:
        """Adds grants that are already in the log to those in force."""
        lists = {"rule": self.rules, "keptCommand": self.kept_commands}
        for grant in stored:
            if grant.kind in lists and grant not in self._given:
                with contextlib.suppress(ValueError):  # The log is damaged there.
                    lists[grant.kind].append(parse_rule(grant.value))
            self._given.add(grant)

    def allow(self, rules: Iterable[Rule]) -> None:
        for rule in rules:
            self._add(Grant("rule", rule.text))

    def keep_changes_of(self, rules: Iterable[Rule]) -> None:
        for rule in rules:
            self._add(Grant("keptCommand", rule.text))

    def is_excused(self, hook_id: str) -> bool:
        """Returns whether the user chose to be only warned when this guard fails."""
        return Grant("excusedHook", hook_id) in self._given or hook_id in self._trust.excused_hooks

    async def excuse(self, channel: Channel, hook_id: str, for_good: bool) -> None:
        self._add(Grant("excusedHook", hook_id))
        if for_good:
            await save_choice(channel, lambda: self._project_trust.save_excuse(hook_id))

    def _add(self, grant: Grant) -> None:
        self._log.add_grant(grant)
        self.put_in_force([grant])
