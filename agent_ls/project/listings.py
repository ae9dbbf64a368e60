"""What a front end shows beside the chat: the status, and the models, commands and files."""

import asyncio
from functools import partial

from agent_ls.agent.slash import summaries, user_commands
from agent_ls.models.base import ModelError, NotFoundError
from agent_ls.models.catalog import Catalog
from agent_ls.project.file_names import resolve_names
from agent_ls.project.project import Project
from agent_ls.protocol.base import MODES, Mode
from agent_ls.protocol.methods import (
    ListCommandsResult,
    ListModelsResult,
    ModelSummary,
)
from agent_ls.protocol.private import FindFilesResult, IsIgnoredResult, ResolveFilesResult, Status
from agent_ls.rules.policy import Policy
from agent_ls.session.commands import prompt_commands
from agent_ls.settings.merged import Settings
from agent_ls.trust.project_trust import TRUST_NAMES
from agent_ls.util.system import path_of_uri
from agent_ls.workspace.ignored_file import is_ignored


async def status(project: Project, session_id: str | None) -> Status:
    """Returns the mode in force, and the model and trust that the next prompt would get."""
    settings = await project.likely_settings()
    # Finding a model sends requests, so only to the providers that are trusted already.
    found = await project.catalog(await project.trusted_settings()).candidates(settings.model)
    usual = list(filter(settings.model_limits.allows, found))
    provider = usual[0].partition("/")[0] if len(usual) == 1 else ""
    _, is_trusted = await project.load_with_trust(session_id)
    session = project.sessions.find_open(session_id)
    mode = (session.mode.shown if session else None) or settings.mode
    allowed, catalog = settings.mode_limits.allowed, project.catalog(settings)
    return Status(
        model=usual[0] if provider else None,
        effort=settings.effort,
        is_scripted=provider == "script",
        needs_key=catalog.lacks_key(provider) if found else _lacks_every_key(catalog),
        mode=settings.mode_limits.in_place_of(mode),
        modes=None if allowed == list(MODES) else allowed,
        trust=TRUST_NAMES[is_trusted],
        title=await project.sessions.stored_title(session_id) if session_id else None,
        is_masking=settings.secrets.mask or None,
    )


async def list_modes(project: Project) -> list[Mode]:
    """Returns the modes that may be chosen, the strictest first."""
    return (await project.likely_settings()).mode_limits.allowed


async def list_models(project: Project) -> ListModelsResult:
    """Asks each provider that has a key for its models, and returns those that are allowed."""
    settings = await project.trusted_settings()
    catalog, usual = project.catalog(settings), settings.model
    problems: list[str] = []

    async def models_of(provider: str) -> list[str]:
        try:
            return await catalog.list_models(provider)
        except ModelError as error:
            # Many gateways have no list.
            if isinstance(error, NotFoundError) and catalog.endpoint(provider).is_custom:
                problems.append(f"{provider} lists no models. Type one as {provider}/NAME.")
            # Most people have no Ollama, and that is no problem.
            elif provider != "ollama" or (usual or "").startswith("ollama/"):
                problems.append(str(error))
            return []

    ready = [e.provider for e in catalog.endpoints if not catalog.lacks_key(e.provider)]
    listed = [model for models in await asyncio.gather(*map(models_of, ready)) for model in models]
    if usual and (refusal := catalog.refusal(usual)):
        usual, problems = None, list(dict.fromkeys([refusal, *problems]))
    models = dict.fromkeys(filter(None, (usual, *catalog.named_by_administrator(), *listed)))
    return ListModelsResult(models=[ModelSummary(id=model) for model in models], problems=problems)


async def list_commands(project: Project) -> ListCommandsResult:
    """Returns the slash commands: the built-in ones, then the user's and MCP servers'."""
    settings = await project.likely_settings()
    prompts = prompt_commands(project.mcp_pool.running().prompts.values(), settings.deny)
    return ListCommandsResult(commands=summaries(user_commands([*prompts, *settings.templates])))


async def find_files(project: Project, query: str) -> FindFilesResult:
    """Returns the files and folders that complete `@query`, without those that a rule hides."""
    settings = await project.trusted_settings()
    return await project.file_finder.find(query, _denying(project, settings))


async def resolve_files(project: Project, names: list[str]) -> ResolveFilesResult:
    """Returns the names that stand for files of the workspace."""
    settings = await project.trusted_settings()
    labels = partial(project.file_finder.labels, _denying(project, settings))
    return await resolve_names(names, project.workspace, labels)


async def check_ignored(project: Project, uri: str) -> IsIgnoredResult:
    """Returns whether an ignore file or a `Read` deny rule covers a file, or might."""
    settings = await project.likely_settings()
    policy, environ = _denying(project, settings), project.keys.environ

    def is_covered() -> bool:
        try:
            path = path_of_uri(uri)
            return policy.hides(path, "Read") or is_ignored(path, policy.root, environ)
        except (OSError, ValueError):
            return True

    # A settings file that cannot be read may have a rule for it.
    is_in_doubt = bool(settings.errors) or not uri.startswith("file:")
    return IsIgnoredResult(is_ignored=is_in_doubt or await asyncio.to_thread(is_covered))


def _lacks_every_key(catalog: Catalog) -> bool:
    """Returns whether no model was found for want of a key, and not because of a policy."""
    lacking = [catalog.lacks_key(endpoint.provider) for endpoint in catalog.endpoints]
    return catalog.limits.patterns is None or (bool(lacking) and all(lacking))


def _denying(project: Project, settings: Settings) -> Policy:
    workspace = project.workspace
    return Policy(workspace.root, "ask", deny=settings.deny, other_folders=workspace.other_folders)
