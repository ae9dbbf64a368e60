"""`script/FILE`: plays a written list of replies, for the tour and for testing hooks."""

import asyncio
import os
from collections.abc import AsyncGenerator
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from agent_ls.models.base import ModelError, Reply, Request, new_call_id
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


class ScriptedModel:
    """Gives a file's replies in order, each of them once."""

    provider = "script"
    context_tokens = 1_048_576

    def __init__(self, name: str, root: Path) -> None:
        self.name = name
        self._path = root / os.path.expanduser(name)
        self._replies: list[_Reply] | None = None

    async def connect(self) -> None:
        if self._replies is None:
            self._replies = await asyncio.to_thread(self._load)

    async def warm_up(self) -> None:
        pass

    async def stream(self, request: Request) -> AsyncGenerator[Text | Thought | Reply]:
        if not self._replies:
            raise ModelError(
                f"The script {self.name} has no more replies. Start a new chat to play it again, "
                "or choose a real model."
            )
        reply = self._replies.pop(0)
        pieces = [
            part for part in (Thought(text=reply.thought), Text(text=reply.text)) if part.text
        ]
        for part in pieces:
            yield part
        calls = [ToolCall(id=new_call_id(), name=c.name, args=c.args) for c in reply.calls]
        yield Reply(Message(role="model", parts=(*pieces, *calls), provider=self.provider))

    def _load(self) -> list[_Reply]:
        try:
            return _File.model_validate(jsonc.read(self._path)).replies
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
