"""Remembers which of the project's protections a chat has relied on."""

import asyncio
import json
from collections.abc import Sequence

from agent_ls.channel import Channel, save_choice
from agent_ls.settings.load import LoadedSettings
from agent_ls.settings.protections import Protection, guard_protection
from agent_ls.store.log import SessionLog
from agent_ls.util import files, jsonc


class ChatGuards:
    """The project's protections in a chat's last trusted turn. They are stored beside its log.

    The history holds what they kept from the model, so a resumed chat must not lose them unasked.
    """

    def __init__(self, log: SessionLog) -> None:
        self._log, self._path = log, log.folder / "guards.json"
        self.in_force: Sequence[Protection] = []
        self._has_searched_log = False

    async def read(self, loaded: LoadedSettings, *, is_trusted: bool) -> None:
        """Takes over what is stored, since the chat may have gone on in another process."""
        stored = await asyncio.to_thread(self._read_file)
        if stored is not None:
            self.in_force = stored
        elif not (is_trusted or self.in_force or self._has_searched_log):
            self.in_force = await asyncio.to_thread(self._guards_that_ran, loaded)
            self._has_searched_log = True

    async def save(self, protections: Sequence[Protection], channel: Channel) -> None:
        if protections != self.in_force:
            self.in_force = protections
            data = json.dumps({"protections": {p.key: p.label for p in protections}}).encode()
            await save_choice(channel, lambda: files.write_bytes(self._path, data, 0o600))

    def _read_file(self) -> list[Protection] | None:
        try:
            stored = jsonc.read(self._path)
        except (OSError, ValueError):
            return None
        match stored:
            case {"protections": dict(labels)}:
                return [Protection(key, str(label)) for key, label in labels.items()]
        return None

    def _guards_that_ran(self, loaded: LoadedSettings) -> list[Protection]:
        """Returns the project's guards that the log shows, for a chat that has no such file."""
        guards = [h for layer in loaded.project_layers for h in layer.hooks if h.can_withhold]
        events = self._log.read().events if guards else []
        ran = {event.get("hookId") for event in events if event["type"] == "hookRun"}
        return list(dict.fromkeys(guard_protection(hook) for hook in guards if hook.id in ran))
