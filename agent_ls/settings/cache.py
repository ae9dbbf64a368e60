"""A project's settings files, read again only when one of them changes."""

import asyncio

from agent_ls.settings.keys import ProviderKeys
from agent_ls.settings.load import LoadedSettings, load_settings
from agent_ls.settings.paths import Paths
from agent_ls.settings.templates import Templates, read_templates


class SettingsCache:
    """What the files on disk say, for the life of the project. It asks the user nothing."""

    def __init__(self, paths: Paths, keys: ProviderKeys) -> None:
        self._paths, self._keys = paths, keys
        self._loaded: LoadedSettings | None = None
        self._templates: Templates | None = None

    async def load(self) -> LoadedSettings:
        """Returns the settings as they are on disk, before trust is applied."""
        if not self._loaded or self._loaded.watch.may_have_changed():
            self._loaded = await asyncio.to_thread(load_settings, self._paths)
            self._keys.learn_variables(self._loaded, is_trusted=False)
        return self._loaded

    async def load_templates(self) -> Templates:
        """Returns the slash commands and skills.

        They are watched apart from the settings, which are checked for changes far more often.
        """
        if not self._templates or self._templates.watch.may_have_changed():
            self._templates = await asyncio.to_thread(read_templates, self._paths)
        return self._templates
