"""A model call outside the conversation. It takes the one model path, and offers no tools."""

from agent_ls.agent.ending import TurnStopped
from agent_ls.agent.model_call.pipeline import ModelPipeline
from agent_ls.agent.model_call.reply_stream import ReplyStream
from agent_ls.hooks.actions import HookFailed
from agent_ls.models.base import ModelError, Request
from agent_ls.models.messages import user_message


async def consult(path: ModelPipeline, system: str, question: str) -> str:
    """For a `prompt` hook."""
    stream = ReplyStream(emit=lambda _: None)
    try:
        await path.ask(Request(path.model.name, system, [user_message(question)]), stream)
    except (ModelError, TurnStopped) as error:
        raise HookFailed(f"its model call failed: {error}") from None
    return stream.pending_text
