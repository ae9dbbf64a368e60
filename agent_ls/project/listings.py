"""What an editor can offer for a new session: its models and its commands."""

import asyncio

from agent_ls.agent.slash import BUILT_IN
from agent_ls.models.base import ModelError
from agent_ls.models.catalog import Catalog
from agent_ls.protocol.methods import (
    CommandSummary,
    ListCommandsResult,
    ListModelsResult,
    ModelSummary,
)
from agent_ls.settings.templates import Templates
from agent_ls.util.text import one_line


async def list_models(catalog: Catalog, usual: str | None) -> ListModelsResult:
    problems: list[str] = []

    async def of(provider: str) -> list[str]:
        try:
            return await catalog.list_models(provider)
        except ModelError as error:
            # Most people have no Ollama, and that is no problem.
            if provider != "ollama" or (usual or "").startswith("ollama/"):
                problems.append(str(error))
            return []

    ready = [e.provider for e in catalog.endpoints if not catalog.lacks_key(e.provider)]
    listed = [model for models in await asyncio.gather(*map(of, ready)) for model in models]
    models = dict.fromkeys(filter(None, (usual, *listed)))
    return ListModelsResult(models=[ModelSummary(id=model) for model in models], problems=problems)


def list_commands(templates: Templates) -> ListCommandsResult:
    built_in = [CommandSummary(name=n, description=d, kind="builtIn") for n, d in BUILT_IN.items()]
    written = [
        CommandSummary(
            name=name,
            description=one_line(template.description, 200),
            kind="skill" if template.is_skill else "command",
            argument_hint=template.argument_hint,
        )
        for name, template in sorted(templates.by_name.items())
        if template.is_for_user and name not in BUILT_IN
    ]
    return ListCommandsResult(commands=built_in + written)
