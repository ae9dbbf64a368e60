"""The model calls that `prompt` hooks make."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from agent_ls.agent.budget import TurnBudget
from agent_ls.agent.ending import TurnStopped
from agent_ls.agent.model_call.pipeline import ModelPipeline
from agent_ls.agent.model_call.reply_stream import ReplyStream
from agent_ls.channel import Channel
from agent_ls.hooks.actions import HookFailed
from agent_ls.hooks.ask_model import Consult
from agent_ls.hooks.engine import HookEngine, LoadHooks
from agent_ls.hooks.hook import Hook
from agent_ls.hooks.matching import for_a_hooks_own_request
from agent_ls.masking.detection.patterns import PatternTooSlow
from agent_ls.masking.masked_request import MaskedRequests
from agent_ls.masking.masker import Masker
from agent_ls.models.base import Model, ModelError, Request
from agent_ls.models.messages import user_message


@dataclass(frozen=True)
class PromptHookModel:
    """Answers `prompt` hooks. Each call goes through the model pipeline, and offers no tools.

    The pipeline runs hooks, and a hook here calls the pipeline. To end that circle, the call gets
    an engine of its own, which has no model and only the hooks that need none.
    """

    # Raises ModelError.
    connect: Callable[[], Awaitable[Model]]
    load_hooks: LoadHooks
    new_engine: Callable[[LoadHooks, Consult | None], HookEngine]
    channel: Channel
    idle_seconds: float
    masker: Masker
    budget: TurnBudget
    check_model: Callable[[Model, str], None]

    async def consult(self, system: str, template: str, payload: str) -> str:
        """Returns the model's answer, without showing it. Raises HookFailed."""
        hooks = self.new_engine(self._load_hooks_without_model, None)
        stream = ReplyStream(emit=lambda _: None)
        try:
            model = await self.connect()
            pipeline = ModelPipeline(
                model,
                hooks,
                self.channel,
                self.idle_seconds,
                self.masker,
                MaskedRequests(self.masker.masks),
                self.budget,
                self.check_model,
                is_limited=False,
            )
            payload = await self.masker.masked_json(payload, self.channel)
            question = template.replace("$ARGUMENTS", payload)
            await pipeline.send(Request(model.name, system, [user_message(question)]), stream)
        except (ModelError, TurnStopped, PatternTooSlow) as error:
            raise HookFailed(f"its model call failed: {error}") from None
        return stream.pending_text

    async def _load_hooks_without_model(self) -> Sequence[Hook]:
        return for_a_hooks_own_request(await self.load_hooks())
