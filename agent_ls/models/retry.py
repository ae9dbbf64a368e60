"""The one retry policy, for every back end."""

import asyncio
import contextlib
import random
from collections.abc import Awaitable, Callable

from agent_ls.models.base import (
    BadReplyError,
    Model,
    ModelError,
    Progress,
    Reply,
    Request,
    TransientError,
)

MAX_TRIES = 5
MAX_BAD_REPLY_TRIES = 3
FIRST_DELAY_SECONDS = 1.0
MAX_DELAY_SECONDS = 300


async def stream_once(
    model: Model,
    request: Request,
    on_progress: Callable[[Progress], Awaitable[None]],
    idle_seconds: float,
) -> Reply:
    """Makes one try at a request, passes on what it streams, and returns the reply.

    Raises TransientError if the model sends nothing for `idle_seconds`.
    """
    await model.until_loaded()
    loop = asyncio.get_running_loop()
    try:
        async with (
            contextlib.aclosing(model.stream(request)) as stream,
            asyncio.timeout(idle_seconds) as idle_timer,
        ):
            async for piece in stream:
                if isinstance(piece, Reply):
                    return piece
                idle_timer.reschedule(loop.time() + idle_seconds)
                await on_progress(piece)
    except TimeoutError:
        cure = 'If it is only slow, raise "limits.modelIdleSeconds"'
        raise TransientError(f"The model was silent for {idle_seconds:g} s", cure=cure) from None
    raise AssertionError("a back end's stream must end with its Reply")


def delay_before_retry(error: TransientError, tries: int) -> float:
    """Returns the seconds to wait, or raises ModelError when it is time to give up."""
    is_bad_reply = isinstance(error, BadReplyError)
    if tries >= (MAX_BAD_REPLY_TRIES if is_bad_reply else MAX_TRIES):
        raise ModelError(
            error.with_advice(f"Gave up after {tries} tries. {error.cure}."), remedy="retry"
        ).of_kind(error.kind)
    if error.delay is None:
        backoff = FIRST_DELAY_SECONDS * 2 ** (tries - 1) * random.uniform(0.75, 1.25)
        return 0 if is_bad_reply else backoff
    if error.delay > MAX_DELAY_SECONDS:
        advice = f"Go on in {error.delay / 60:.0f} minutes, or choose another model."
        raise ModelError(error.with_advice(advice), remedy="retry").of_kind(error.kind)
    return error.delay
