"""A session's mode, model and effort, as ACP's config options."""

import asyncio
from collections.abc import Callable
from typing import Literal

from acp import schema

from agent_ls.project import listings
from agent_ls.project.project import Project
from agent_ls.protocol.base import EFFORTS, MODES, Effort, Mode
from agent_ls.session.session import Session
from agent_ls.settings.merged import Settings
from agent_ls.store.replay import SessionError

_Option = schema.SessionConfigOptionSelect | schema.SessionConfigOptionBoolean
# The value that leaves a choice to the settings.
_DEFAULT = "default"


class SessionOptions:
    """Holds what the client has chosen for one session, and tells it when the options change.

    The mode is among them, since a client that gets config options ignores `modes`.
    """

    def __init__(
        self,
        project: Project,
        session: Session,
        settings: Settings,
        send: Callable[[schema.ConfigOptionUpdate], None],
    ) -> None:
        self._project, self._session, self._settings, self._send = project, session, settings, send
        self.mode: Mode = settings.mode
        # These go with every prompt, so that they win over what another window has stored.
        self.model: str | None = None
        self.effort: Literal[Effort, "default"] | None = None
        # What the providers have answered so far.
        self._defaults: list[str] = []
        self._listed: list[str] = []
        self._problems: list[str] = []
        self._listing: asyncio.Task[None] | None = None
        self._known: list[_Option] = []

    @property
    def modes(self) -> list[Mode]:
        """Those to offer: the allowed ones, and the current one, which a client must find."""
        allowed = self._settings.mode_limits.allowed
        return [mode for mode in MODES if mode in allowed or mode == self.mode]

    async def mode_for_prompt(self) -> Mode | None:
        """Returns the mode that the client shows, unless that has since been forbidden.

        It goes with each prompt, so that it wins over one that another window has stored.
        """
        mode = self._session.mode.known_choice
        return mode if mode and mode in await listings.list_modes(self._project) else None

    def for_answer(self) -> list[_Option]:
        """Returns all the options, which the client then counts as knowing."""
        self._known = [self._mode_option(), self._model_option(), self._effort_option()]
        return self._known

    async def choose(self, option_id: str, value: str) -> None:
        """Takes a model or an effort for the prompts from now on. Raises SessionError."""
        if option_id == "model":
            # It is listed only while no model is chosen, so there is nothing to take back.
            if value == _DEFAULT and not self._current_model():
                return
            await self._project.check_model(value)
            self.model = value
        elif option_id == "effort" and (value == "default" or value in EFFORTS):
            self.effort = value
        else:
            raise SessionError(f'There is no option "{option_id}" with the value "{value}".')

    def show_mode(self, mode: Mode) -> None:
        self.mode = mode
        self._send_if_changed()

    async def refresh(self) -> None:
        """Reads the settings again, and sends the options if they have changed."""
        self._settings = await self._project.likely_settings()
        self._send_if_changed()

    def start_listing(self) -> None:
        """Asks the providers for their models. No request waits for that, as one may be slow."""
        self.stop_listing()
        self._listing = asyncio.create_task(self._list_models())

    def stop_listing(self) -> None:
        if self._listing:
            self._listing.cancel()

    async def _list_models(self) -> None:
        await self.refresh()
        catalog = self._project.catalog(await self._project.trusted_settings())
        # Finding these has a short time limit, so they are offered first.
        self._defaults = await catalog.candidates(self._settings.model)
        self._send_if_changed()
        listed = await listings.list_models(self._project)
        self._listed, self._problems = [model.id for model in listed.models], listed.problems
        self._send_if_changed()

    def _send_if_changed(self) -> None:
        known = self._known
        if (options := self.for_answer()) != known:
            self._send(schema.ConfigOptionUpdate(config_options=options))

    def _current_model(self) -> str | None:
        """Returns the next prompt's model, or None if that prompt will find one or ask."""
        only_default = self._defaults[0] if len(self._defaults) == 1 else None
        model = self.model or self._session.selection.model or self._settings.model or only_default
        return model if model and self._settings.model_limits.allows(model) else None

    def _mode_option(self) -> schema.SessionConfigOptionSelect:
        values = [_value(mode, mode.title(), MODES[mode]) for mode in self.modes]
        return schema.SessionConfigOptionSelect(
            id="mode", name="Mode", category="mode", current_value=self.mode, options=values
        )

    def _model_option(self) -> schema.SessionConfigOptionSelect:
        current = self._current_model()
        names = dict.fromkeys([self._settings.model, *self._defaults, *self._listed, current])
        values = [
            _value(name, name)
            for name in names
            if name and self._settings.model_limits.allows(name)
        ]
        if not current:
            values.insert(0, _value(_DEFAULT, "Default", "The first prompt finds one, or asks"))
        return schema.SessionConfigOptionSelect(
            id="model",
            name="Model",
            category="model",
            description=" ".join(self._problems) or None,
            current_value=current or _DEFAULT,
            options=values,
        )

    def _effort_option(self) -> schema.SessionConfigOptionSelect:
        usual = self._settings.effort
        default = f"As in the settings: {usual}" if usual else "Left to the provider"
        values = [_value(effort, effort.title(), meaning) for effort, meaning in EFFORTS.items()]
        return schema.SessionConfigOptionSelect(
            id="effort",
            name="Effort",
            category="thought_level",
            current_value=self.effort or self._session.selection.effort or _DEFAULT,
            options=[_value(_DEFAULT, "Default", default), *values],
        )


def _value(value: str, name: str, meaning: str | None = None) -> schema.SessionConfigSelectOption:
    return schema.SessionConfigSelectOption(value=value, name=name, description=meaning)
