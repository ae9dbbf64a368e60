"""A project's settings files, shared by its sessions and read again only when one changes."""

import asyncio

from agent_ls.settings.load import LoadedSettings, load_settings
from agent_ls.settings.paths import Paths


class SettingsReader:
    def __init__(self, paths: Paths) -> None:
        self.paths = paths
        self._loaded: LoadedSettings | None = None

    async def read(self) -> LoadedSettings:
        if not self._loaded or self._loaded.watch.may_have_changed():
            self._loaded = await asyncio.to_thread(load_settings, self.paths)
        return self._loaded
