"""A model call outside the conversation. It takes the one model path, and offers no tools."""

from agent_ls.agent.ending import TurnStopped
from agent_ls.agent.model_path import ModelPath
from agent_ls.agent.speech import Speech
from agent_ls.hooks.actions import HookFailed
from agent_ls.messages import user_says
from agent_ls.models.base import ModelError, Request


async def consult(path: ModelPath, system: str, question: str) -> str:
    """For a `prompt` hook."""
    speech = Speech(emit=lambda _: None)
    try:
        await path.ask(Request(path.model.name, system, [user_says(question)]), speech)
    except (ModelError, TurnStopped) as error:
        raise HookFailed(f"its model call failed: {error}") from None
    return speech.pending_text
