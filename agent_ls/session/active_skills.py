"""The commands and skills that a chat has used, whose front matter then adds hooks and rules."""

import contextlib
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from agent_ls.hooks.verdict import HookResult
from agent_ls.protocol.base import Mode
from agent_ls.rules.restriction import about
from agent_ls.rules.rule import Rule
from agent_ls.session.turn import Turn
from agent_ls.settings.definitions.definition import is_narrow
from agent_ls.settings.definitions.merging import Powers
from agent_ls.settings.merged import Settings
from agent_ls.settings.protections import Protection, guard_protection, without
from agent_ls.store.log import SessionLog
from agent_ls.store.replay import Grant
from agent_ls.util.json_values import section
from agent_ls.util.text import first_few

_USED, _CLEARED, _GUARDS = "skill", "skillsCleared", "skillGuards"


class ActiveSkills:
    """Knows whose hooks run for the rest of a chat. It is stored in the log, for a resume.

    Their rules hold only for the turn that used them, so the `Turn` keeps those.
    """

    def __init__(self, log: SessionLog) -> None:
        self._log = log
        self._names: set[str] = set()
        # Their guards when the chat last looked, so that the loss of one can be told.
        self._guards: list[Protection] = []
        # The ids of the hooks that have succeeded, after which one with `once` is over.
        self._succeeded: set[str] = set()

    def put_in_force(self, stored: Iterable[Grant]) -> None:
        for grant in stored:
            if grant.kind == _CLEARED:
                self._names, self._guards = set(), []
            elif grant.kind == _GUARDS:
                with contextlib.suppress(ValueError):  # The log is damaged there.
                    labels = section(json.loads(grant.value))
                    self._guards = [Protection(key, str(label)) for key, label in labels.items()]
            elif grant.kind == _USED:
                self._names.add(grant.value)

    def use(
        self, name: str, turn: Turn, settings: Settings, mode: Mode, *, is_by_user: bool
    ) -> None:
        """Puts a command's or skill's front matter in force, and says what that changes."""
        powers = settings.template_powers.get(name, Powers())
        was_used = name in turn.skills
        turn.skills[name] = is_by_user or turn.skills.get(name, False)
        turn.denied += powers.deny
        if powers.hooks and name not in self._names:
            self._add(Grant(_USED, name))
            self.rely_on(settings)
            hooks = first_few(dict.fromkeys(hook.display_name for hook in powers.hooks))
            turn.channel.notice("info", f"/{name} adds hooks for the rest of this chat: {hooks}.")
        if not (was_used or is_by_user) and (
            rules := _allowed(name, settings, mode, is_by_user=False)
        ):
            texts = first_few(rule.text for rule in rules)
            turn.channel.notice("info", f"/{name} allows {texts} until this turn ends.")

    def lost_guards(self, settings: Settings) -> list[Protection]:
        """Returns the guards that have changed or gone since `rely_on`."""
        return without(self._guards, self._guards_in(settings))

    def rely_on(self, settings: Settings) -> None:
        if (guards := self._guards_in(settings)) != self._guards:
            self._add(Grant(_GUARDS, json.dumps({each.key: each.label for each in guards})))

    def note_run(self, result: HookResult) -> None:
        if not (result.outcome.failure or result.outcome.refuses):
            self._succeeded.add(result.hook.id)

    def clear(self) -> None:
        self._succeeded.clear()
        if self._names:
            self._add(Grant(_CLEARED, ""))

    def with_their_hooks(self, settings: Settings, agents: Iterable[str] = ()) -> Settings:
        """Returns the settings with the hooks of the skills in use, and of these sub-agents."""
        powers = [
            *(settings.template_powers.get(name) for name in sorted(self._names)),
            *map(settings.agent_powers.get, agents),
        ]
        hooks = [
            hook
            for each in filter(None, powers)
            for hook in each.hooks
            if not (hook.id in each.once and hook.id in self._succeeded)
        ]
        return replace(settings, hooks=[*settings.hooks, *hooks]) if hooks else settings

    def _guards_in(self, settings: Settings) -> list[Protection]:
        powers = filter(None, map(settings.template_powers.get, sorted(self._names)))
        return [
            guard_protection(hook) for each in powers for hook in each.hooks if hook.can_withhold
        ]

    def _add(self, grant: Grant) -> None:
        self._log.add_grant(grant)
        self.put_in_force([grant])


def allow_rules(turn: Turn, settings: Settings, mode: Mode) -> Iterator[Rule]:
    """Yields the `allowed-tools` of the commands and skills that this turn has used."""
    for name, is_by_user in turn.skills.items():
        yield from _allowed(name, settings, mode, is_by_user=is_by_user)


def _allowed(name: str, settings: Settings, mode: Mode, *, is_by_user: bool) -> Sequence[Rule]:
    """Returns a skill's allow rules.

    The model alone cannot unlock a whole tool, such as `Bash`, nor a way out of the sandbox.
    """
    rules = settings.template_powers.get(name, Powers()).allow
    if is_by_user or any(rule.matches_name(name) for rule in about(settings.allow, "skill")):
        return rules
    narrow = list(filter(is_narrow, rules))
    return about(narrow, "mcp") if settings.sandbox.is_on(mode) else narrow
