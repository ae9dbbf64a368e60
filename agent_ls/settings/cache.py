"""A project's settings files, read again only when one of them changes."""

import asyncio
import contextlib
import time
from dataclasses import replace

from agent_ls.settings.flags import Flags
from agent_ls.settings.keys import ProviderKeys
from agent_ls.settings.load import load_settings
from agent_ls.settings.loaded import LoadedSettings
from agent_ls.settings.paths import Paths


class SettingsCache:
    """What the files on disk say, for the life of the project. It asks the user nothing."""

    def __init__(self, paths: Paths, keys: ProviderKeys, flags: Flags) -> None:
        self._paths, self._keys, self._flags = paths, keys, flags
        self._loaded: LoadedSettings | None = None
        # The ids of the hooks that the user has turned off here, and no command or other process.
        self.unticked: set[str] = set()

    @property
    def last_loaded(self) -> LoadedSettings | None:
        """The result of the latest `load`, which every prompt calls."""
        return self._loaded

    async def load(self) -> LoadedSettings:
        """Returns the settings as they are on disk, before trust is applied."""
        loaded = self._loaded
        if not loaded or loaded.watch.may_have_changed() or loaded.turn_watch.may_have_changed():
            loaded = self._loaded = await asyncio.to_thread(self._read)
            self._keys.learn_variables(loaded, is_trusted=False)
        return loaded

    async def switch_hook(self, hook_id: str, *, is_on: bool) -> None:
        """Turns a hook on or off in this project. Raises OSError."""

        def switch() -> None:
            while not load_settings(self._paths).switches.switched(hook_id, is_on=is_on).save():
                time.sleep(0.05)  # Another window is storing its switch.

        (self.unticked.discard if is_on else self.unticked.add)(hook_id)
        await asyncio.to_thread(switch)

    def _read(self) -> LoadedSettings:
        loaded = replace(load_settings(self._paths), flags=self._flags)
        users = (each for each in loaded.layers if each.file.path == self._paths.user_settings)
        # A switch follows its hook one edit at a time, while `disabledHooks` can be read.
        if not any(layer.errors for layer in users):
            with contextlib.suppress(OSError):
                loaded.switches.save()
        return loaded
