"""`script/FILE`: plays a written list of replies, for the tour and for testing hooks."""

import asyncio
import os
from collections.abc import AsyncGenerator
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from agent_ls.models.base import ModelError, Reply, Request, Tokens, new_call_id
from agent_ls.models.messages import Message, Text, Thought, ToolCall
from agent_ls.util import jsonc
from agent_ls.util.jsonc import Json
from agent_ls.util.text import explain


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)


class _Call(_Strict):
    name: str
    args: Json = {}


class _Reply(_Strict):
    thought: str = ""
    text: str = ""
    calls: list[_Call] = []


class _File(_Strict):
    version: Literal[1] = 1
    replies: list[_Reply]
    keeps_place: bool = Field(default=False, alias="keepsPlace")
    repeats_last: bool = Field(default=False, alias="repeatsLast")


class ScriptedModel:
    """Gives a file's replies in order. It lives as long as its session is open."""

    provider = "script"
    context_tokens = 1_048_576

    def __init__(self, name: str, root: Path) -> None:
        self.name = name
        self._path = root / os.path.expanduser(name)
        self._script: _File | None = None
        self._played = 0

    async def connect(self) -> None:
        if self._script is None:
            self._script = await asyncio.to_thread(self._load)

    async def until_loaded(self) -> None:
        pass

    async def warm_up(self) -> None:
        pass

    async def cost_of(self, name: str, tokens: Tokens) -> float:
        return 0

    async def stream(self, request: Request) -> AsyncGenerator[Text | Thought | Reply]:
        reply = self._next_reply(request)
        pieces = [
            part for part in (Thought(text=reply.thought), Text(text=reply.text)) if part.text
        ]
        for part in pieces:
            yield part
        calls = [ToolCall(id=new_call_id(), name=c.name, args=c.args) for c in reply.calls]
        yield Reply(Message(role="model", parts=(*pieces, *calls), provider=self.provider))

    def _next_reply(self, request: Request) -> _Reply:
        script = self._script
        assert script, "a model is connected before it is asked"
        if script.keeps_place:
            # The history outlives this process, and an undo shortens it.
            self._played = sum(message.provider == self.provider for message in request.messages)
        if self._played < len(script.replies):
            self._played += 1
            return script.replies[self._played - 1]
        if script.repeats_last and script.replies:
            return script.replies[-1]
        raise ModelError(
            f"The script {self.name} has no more replies. Start a new chat to play it again, "
            "or choose a real model."
        )

    def _load(self) -> _File:
        try:
            return _File.model_validate(jsonc.read(self._path))
        except OSError as error:
            problem = error.strerror
        except ValidationError as error:
            problem = explain(error)
        except ValueError as error:
            problem = str(error)
        raise ModelError(
            f"Cannot play the script {self._path}: {problem}. A script looks like "
            '{"replies": [{"calls": [{"name": "glob", "args": {"pattern": "*"}}]}, {"text": "Hi"}]}'
        )
