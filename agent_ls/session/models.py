"""Which model a session uses when no prompt or setting names one."""

from agent_ls.agent.ending import TurnStopped
from agent_ls.editor import Channel, is_yes
from agent_ls.models.base import ModelError
from agent_ls.models.catalog import NO_MODEL, Catalog
from agent_ls.protocol.questions import Option, Question
from agent_ls.settings.paths import Paths
from agent_ls.settings.save import save_model
from agent_ls.trust.project_trust import remember


async def choose_model(catalog: Catalog, channel: Channel, paths: Paths) -> str:
    models = await catalog.candidates(None)
    if not models:
        raise ModelError(NO_MODEL)
    if len(models) == 1:
        return models[0]
    how = f'Choose one with --model, or set "model" in {paths.user_settings}: {", ".join(models)}'
    by_id = dict(zip(("allow", *models[1:]), models, strict=True))
    question = Question(
        kind="model",
        title="Which model should agent-ls use?",
        message=f"Several providers are set up. Your choice is kept in {paths.user_settings}.",
        options=[
            Option(id="deny", label="None, stop"),
            *(Option(id=option_id, label=model) for option_id, model in by_id.items()),
        ],
    )
    answer = await channel.ask(question) if channel.editor.is_attended else None
    if not is_yes(answer):
        raise TurnStopped("error", f"Several providers are set up. {how}")
    await remember(channel, lambda: save_model(paths, by_id[answer.option_id]))
    return by_id[answer.option_id]
