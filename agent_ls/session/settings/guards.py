"""Remembers the protections, rules and guards' scripts that a chat has relied on."""

import asyncio
import json
from collections.abc import Sequence
from pathlib import Path

from agent_ls.channel import Channel, save_choice
from agent_ls.settings.hooks.guard_scripts import deleted_scripts, existing_scripts
from agent_ls.settings.hooks.last_guards import KnownGuard, KnownGuards, compare_guards
from agent_ls.settings.loaded import LoadedSettings
from agent_ls.settings.merged import Settings
from agent_ls.settings.protections import (
    Protection,
    guard_protection,
    removed_rules,
    rule_protections,
)
from agent_ls.store.log import SessionLog
from agent_ls.util import files, jsonc


class ChatGuards:
    """The project's protections in a chat's last trusted turn. They are stored beside its log.

    The history holds what they kept from the model, so a resumed chat must not lose them unasked.
    """

    def __init__(self, log: SessionLog) -> None:
        self._log, self._path = log, log.folder / "guards.json"
        self.in_force: Sequence[Protection] = []
        # The scripts that its last turn's guards had, the user's own guards included.
        self._scripts: set[Path] = set()
        # The deny and ask rules of its last turn, from any settings file.
        self._rules: Sequence[Protection] = []
        # The guards of its last turn, from any settings file.
        self._known: Sequence[KnownGuard] = []
        self._has_searched_log = False

    async def read(self, loaded: LoadedSettings, *, is_trusted: bool) -> None:
        """Takes over what is stored, since the chat may have gone on in another process."""
        stored = await asyncio.to_thread(self._read_file)
        if stored is not None:
            self.in_force, self._rules, self._scripts, self._known = stored
        elif not (is_trusted or self.in_force or self._has_searched_log):
            self.in_force = await asyncio.to_thread(self._guards_that_ran, loaded)
            self._has_searched_log = True

    def deleted_scripts(self, settings: Settings) -> list[Protection]:
        """Returns the scripts that a guard still names, and that are gone since the last save."""
        guards = (hook for hook in settings.hooks if hook.can_withhold)
        return deleted_scripts(guards, settings, self._scripts)

    def removed_rules(self, settings: Settings) -> list[Protection]:
        """Returns the deny and ask rules that are gone since the last save."""
        return removed_rules(self._rules, settings)

    def vanished(self, loaded: LoadedSettings) -> list[KnownGuard]:
        """Returns the guards that have left the settings since the last save."""
        return compare_guards(self._known, loaded)[0] if self._known else []

    async def save(
        self,
        protections: Sequence[Protection],
        loaded: LoadedSettings,
        settings: Settings,
        channel: Channel,
    ) -> None:
        """Stores the protections, and the rules, guards and guards' scripts of these settings."""
        _, known = compare_guards(self._known, loaded, {hook.id for hook in settings.hooks})
        rules, scripts = rule_protections(settings), existing_scripts(settings)
        now = protections, rules, scripts, known
        if now != (self.in_force, self._rules, self._scripts, self._known):
            self.in_force, self._rules, self._scripts, self._known = now
            stored = {
                "protections": {each.key: each.label for each in protections},
                "rules": {each.key: each.label for each in rules},
                "scripts": sorted(map(str, scripts)),
                "guards": [guard.to_wire() for guard in known],
            }
            data = json.dumps(stored).encode()
            await save_choice(channel, lambda: files.write_bytes(self._path, data, 0o600))

    def _read_file(
        self,
    ) -> tuple[list[Protection], list[Protection], set[Path], list[KnownGuard]] | None:
        try:
            stored = jsonc.read(self._path)
            known = KnownGuards.model_validate(stored).guards
        except (OSError, ValueError):
            return None
        match stored:
            case {"protections": dict(labels), "rules": dict(rules), "scripts": list(scripts)}:
                paths = {Path(str(path)) for path in scripts}
                return _labelled(labels), _labelled(rules), paths, known
        return None

    def _guards_that_ran(self, loaded: LoadedSettings) -> list[Protection]:
        """Returns the project's guards that the log shows, for a chat that has no such file."""
        guards = [h for layer in loaded.project_layers for h in layer.hooks if h.can_withhold]
        events = self._log.read().events if guards else []
        ran = {event.get("hookId") for event in events if event["type"] == "hookRun"}
        return list(dict.fromkeys(guard_protection(hook) for hook in guards if hook.id in ran))


def _labelled(labels: dict[str, object]) -> list[Protection]:
    return [Protection(key, str(label)) for key, label in labels.items()]
