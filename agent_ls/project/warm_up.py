"""Does ahead of the first prompt the slow work that would otherwise be done during it."""

import asyncio
import contextlib
from typing import get_args

from agent_ls.models.base import ModelError
from agent_ls.models.catalog import Catalog
from agent_ls.models.messages import Message, Part
from agent_ls.protocol.content import TextBlock
from agent_ls.protocol.events import Envelope, Event
from agent_ls.protocol.methods import PromptParams, PromptResult
from agent_ls.tools.builtin.registry import BUILTIN_TOOLS


async def load_models(catalog: Catalog, chosen: str | None) -> None:
    """Imports the client of each model that a first prompt might use."""
    for name in await catalog.candidates(chosen):
        with contextlib.suppress(ModelError):
            await catalog.open(name).warm_up()


async def build_schemas() -> None:
    """Builds the pydantic models that a turn uses.

    One at a time and on the event loop, because pydantic cannot build on two threads at once.
    """
    events = get_args(get_args(Event)[0])
    for model in (
        PromptParams,
        PromptResult,
        TextBlock,
        Envelope,
        Message,
        *get_args(Part),
        *events,
    ):
        model.model_rebuild()
        await asyncio.sleep(0)
    for tool in BUILTIN_TOOLS:
        tool.fixed_spec()
        await asyncio.sleep(0)
