"""A project's settings files, shared by its sessions and read again only when one changes."""

import asyncio

from agent_ls.settings.load import Found, find
from agent_ls.settings.places import Places


class SettingsReader:
    def __init__(self, places: Places) -> None:
        self.places = places
        self._found: Found | None = None

    async def read(self) -> Found:
        if not self._found or self._found.watch.may_have_changed():
            self._found = await asyncio.to_thread(find, self.places)
        return self._found
