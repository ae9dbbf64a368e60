"""The models that a session uses."""

from agent_ls.agent.ending import TurnStopped
from agent_ls.channel import Channel, is_yes, save_choice
from agent_ls.models.base import Model
from agent_ls.models.catalog import Catalog
from agent_ls.protocol.base import Effort
from agent_ls.protocol.methods import PromptParams
from agent_ls.protocol.questions import Option, Question
from agent_ls.session.settings.in_force import SessionSettings
from agent_ls.session.turn import Turn
from agent_ls.settings.keys import ProviderKeys
from agent_ls.settings.paths import Paths
from agent_ls.settings.save import save_model


class SessionModels:
    """Chooses each turn's model, and keeps the open ones for the life of the session."""

    def __init__(self, paths: Paths, keys: ProviderKeys, settings: SessionSettings) -> None:
        # For the prompts that come from now on. None leaves it to the settings.
        self.chosen: str | None = None
        self.effort: Effort | None = None
        self._paths, self._keys, self._settings = paths, keys, settings
        self._open: dict[object, Model] = {}
        # For when neither a prompt nor a setting names one.
        self._fallback: str | None = None
        self._last_name: str | None = None

    def choose(self, prompt: PromptParams) -> None:
        """Keeps the model and the effort that a prompt names, for it and the prompts after it."""
        self.chosen = prompt.model or self.chosen
        self.effort = None if prompt.effort == "default" else prompt.effort or self.effort

    async def for_turn(self, turn: Turn) -> Model:
        """Returns the turn's model, connected. It may ask the user to choose. Raises ModelError."""
        if self._fallback and self._catalog().refusal(self._fallback):
            self._fallback = None
        name = turn.selection.model or self._settings.in_force.model or self._fallback
        if not name:
            name = self._fallback = await _choose_model(self._catalog(), turn.channel, self._paths)
        model = self._get(name)
        if model.provider == "script" and name != self._last_name:
            turn.channel.notice(
                "info", f"The model is scripted: its replies are read from {model.name}."
            )
        await model.connect()
        self._last_name = name
        return model

    async def connect(self, name: str) -> Model:
        """Returns the model of a name such as `ollama/qwen3`, connected. Raises ModelError."""
        model = self._get(name)
        await model.connect()
        return model

    async def reuse(self, name: str) -> Model:
        """Does the same, but does not connect a model again. Ollama's would cost a request."""
        model = self._catalog().open(name)
        return self._open.get(_identity(name, model)) or await self.connect(name)

    def check(self, model: Model, name: str) -> None:
        """Raises ModelError if the limits, as they are now, forbid a request under this name."""
        self._settings.in_force.model_limits.check(model, name)

    def unload(self) -> None:
        """Drops the models, each of which caches the history. A script stays, to keep its place."""
        self._open = {key: model for key, model in self._open.items() if model.provider == "script"}

    def _get(self, name: str) -> Model:
        model = self._catalog().open(name)
        return self._open.setdefault(_identity(name, model), model)

    def _catalog(self) -> Catalog:
        now = self._settings.in_force
        return Catalog(self._paths.root, self._keys.environ, now.providers, now.model_limits)


def _identity(name: str, model: Model) -> object:
    """Returns what stays the same for an open model until its key or address changes."""
    return name, getattr(model, "endpoint", None)


async def _choose_model(catalog: Catalog, channel: Channel, paths: Paths) -> str:
    """Returns the usual model of the one provider that is set up, or asks which to use."""
    models = await catalog.candidates(None)
    if not models:
        raise await catalog.no_model_error()
    if len(models) == 1:
        return models[0]
    how = f'Choose one with --model, or set "model" in {paths.user_settings}: {", ".join(models)}'
    is_limited = catalog.limits.patterns is not None
    several = "Several models are allowed." if is_limited else "Several providers are set up."
    by_id = dict(zip(("allow", *models[1:]), models, strict=True))
    question = Question(
        kind="model",
        title="Which model should agent-ls use?",
        message=f"{several} Your choice is kept in {paths.user_settings}.",
        options=[
            Option(id="deny", label="None, stop"),
            *(Option(id=option_id, label=model) for option_id, model in by_id.items()),
        ],
    )
    answer = await channel.ask(question) if channel.is_attended else None
    if not is_yes(answer):
        raise TurnStopped("error", f"{several} {how}", remedy="chooseModel")
    await save_choice(channel, lambda: save_model(paths, by_id[answer.option_id]))
    return by_id[answer.option_id]
