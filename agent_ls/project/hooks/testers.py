"""Builds what tries hooks, out of those that are trusted."""

from collections.abc import Sequence
from dataclasses import replace

from agent_ls.hooks.actions import AskModel
from agent_ls.hooks.hook import Hook, called
from agent_ls.masking.masker import Masker
from agent_ls.models.base import Model, ModelError
from agent_ls.project.project import Project
from agent_ls.settings.hooks.switches import hooks_to_trust
from agent_ls.settings.merged import Settings
from agent_ls.settings.secret_sources import secret_sources
from agent_ls.settings.url_patterns import within_allowed_urls
from agent_ls.store.replay import SessionError
from agent_ls.trust.questions import HOW_TO_TRUST
from agent_ls.workbench.tester import HookTester


class Untrusted(SessionError):
    """Raised when a test needs the project's hooks, and the project is not trusted."""

    def __init__(self) -> None:
        super().__init__(f"This project's hooks are not trusted, so none was run. {HOW_TO_TRUST}")


async def tester_for(project: Project, wanted: set[str | None]) -> HookTester:
    """Returns a tester with the hooks that are on. Raises SessionError.

    `wanted` has the names of the hooks that must be trusted, or None for all.
    """
    loaded, is_trusted = await project.load_with_trust()
    # A hook in front matter runs only for a case that names it.
    layers = [each for each in loaded.layers if None not in wanted or not each.is_front_matter]
    every_hook = [hook for layer in layers for hook in layer.hooks]
    needed = {hook.id for name in wanted for hook in called(every_hook, name)}
    trusted = loaded.in_force(is_trusted=bool(is_trusted))
    if needed - {hook.id for layer in trusted for hook in layer.hooks}:
        raise Untrusted
    settings = loaded.settings(is_trusted=bool(is_trusted))
    if settings.errors:
        raise SessionError("\n".join(settings.errors))
    powers = (*settings.template_powers.values(), *settings.agent_powers.values())
    hooks = [*settings.hooks, *(h for each in powers for h in each.hooks if h.id in needed)]
    named = [hook for hook in every_hook if hook.id in needed and None not in wanted]
    asks_model = any(isinstance(hook.action, AskModel) for hook in (*hooks, *named))
    return await _tester(project, settings, hooks, asks_model=asks_model)


async def tester_for_one(project: Project, hook: Hook) -> tuple[HookTester, bool]:
    """Returns a tester that has this hook even if the user has turned it off, and whether it is on.

    Raises SessionError.
    """
    tester = await tester_for(project, {hook.id})
    if called(tester.hooks, hook.id):
        return tester, True
    loaded, is_trusted = await project.load_with_trust()
    layers = loaded.in_force(is_trusted=bool(is_trusted))
    # Trust does not cover the script of a hook that another switch turns off.
    if not (usable := called(hooks_to_trust(layers, layers), hook.id)):
        raise SessionError(
            f"Another setting than your own switch turns {hook.display_name} off, so it cannot be "
            f"tried. Look in {hook.source}."
        )
    turned_on = within_allowed_urls(usable[0], loaded.layers)
    return replace(tester, hooks=[*tester.hooks, turned_on]), False


async def _tester(
    project: Project, settings: Settings, hooks: Sequence[Hook], *, asks_model: bool
) -> HookTester:
    catalog, keys = project.catalog(settings), project.keys
    names = await catalog.candidates(settings.model) if settings.model or asks_model else []

    async def connect_model() -> Model:
        if not names:
            raise await catalog.no_model_error()
        if len(names) > 1:
            raise ModelError('Set "model" in the settings.')
        model = catalog.open(names[0])
        await model.connect()
        return model

    return HookTester(
        hooks,
        project.workspace,
        keys.env_for_children(settings),
        keys.withheld(settings),
        names[0].partition("/")[2] if names else "model",
        connect_model,
        settings.model_limits,
        Masker(project.workspace, lambda: secret_sources(settings, keys)),
    )
