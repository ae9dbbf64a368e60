"""Builds ahead of the first prompt what pydantic would build in the middle of it."""

import asyncio
from typing import get_args

from agent_ls.models.messages import Message, Part
from agent_ls.protocol.content import TextBlock
from agent_ls.protocol.events import Envelope, Event
from agent_ls.protocol.methods import PromptParams, PromptResult
from agent_ls.tools.builtin.registry import BUILTIN_TOOLS


async def build_shapes() -> None:
    """One at a time, on the event loop: pydantic cannot build a model on two threads at once."""
    events = get_args(get_args(Event)[0])
    for shape in (
        PromptParams,
        PromptResult,
        TextBlock,
        Envelope,
        Message,
        *get_args(Part),
        *events,
    ):
        shape.model_rebuild()
        await asyncio.sleep(0)
    for tool in BUILTIN_TOOLS:
        tool.fixed_spec()
        await asyncio.sleep(0)
