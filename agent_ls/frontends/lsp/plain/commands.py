"""Prompts by `workspace/executeCommand`, and the code actions that send them."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from lsprotocol import types
from pydantic import ValidationError

from agent_ls.frontends.lsp.plain.waiting import ANSWER_ACTION, takes_keyboard
from agent_ls.frontends.lsp.rpc import PLAIN_COMMANDS, Rpc
from agent_ls.project.project import Project
from agent_ls.protocol.base import EFFORTS
from agent_ls.protocol.methods import PromptParams
from agent_ls.store.replay import SessionError
from agent_ls.util.system import path_of_uri
from agent_ls.util.text import explain, one_line

_PROMPT, _CANCEL, _NEW_CHAT, _CHOOSE_MODEL, _CHOOSE_EFFORT = PLAIN_COMMANDS
_COMMENT = re.compile(r"(?:^|\s)(?:#|//|--|;|%|/\*|<!--|\(\*)++\s++\w++\W++\w")


class PlainCommands:
    """Serves the commands that control a chat, for one connection, one chat at a time."""

    def __init__(self, rpc: Rpc, project: Callable[[], Project]) -> None:
        self._rpc, self._project = rpc, project
        self._session_id: str | None = None
        # The model and effort that go with the next prompt. Its chat then keeps them.
        self._chosen: dict[str, str] = {}
        rpc.offer_command(_PROMPT, self._prompt)
        rpc.offer_command(_CANCEL, self._cancel)
        rpc.offer_command(_NEW_CHAT, self._new_chat)
        rpc.offer_command(_CHOOSE_MODEL, self._choose_model)
        rpc.offer_command(_CHOOSE_EFFORT, self._choose_effort)

    def actions(self, params: types.CodeActionParams) -> Iterator[types.CodeAction]:
        """Yields this range's code actions, and during a turn the one that opens a question."""
        if self._rpc.is_agent_client:
            return
        yield from self._prompt_actions(params)
        chat = self._project().sessions.find_open(self._session_id)
        if chat and not chat.is_idle and takes_keyboard(self._rpc):
            yield ANSWER_ACTION

    def _prompt_actions(self, params: types.CodeActionParams) -> Iterator[types.CodeAction]:
        """Yields the code actions that send a prompt about this range.

        Code goes as an attachment and never as text, so that the guards judge its reading.
        """
        uri, start, end = params.text_document.uri, params.range.start, params.range.end
        lines = re.split(r"\r\n|\r|\n", self._rpc.text_of(uri) or "")
        if not uri.startswith("file:") or start.line >= len(lines):
            return

        def action(
            title: str, prompt: str, kind: str | None = None, where: Any = None
        ) -> types.CodeAction:
            file = {"uri": uri} | ({"range": where} if where else {})
            return types.CodeAction(
                title, kind, command=types.Command(title, _PROMPT, arguments=[prompt, file])
            )

        name = path_of_uri(uri).name
        for problem in params.context.diagnostics[:5]:
            text = str(getattr(problem.message, "value", problem.message))
            prompt = f"Fix this problem on line {problem.range.start.line + 1} of {name}: {text}"
            yield action(f"Agent: fix {one_line(text, 50)}", prompt, types.CodeActionKind.QuickFix)
        if _COMMENT.search(lines[start.line]):
            prompt = f"Do what the comment on line {start.line + 1} of {name} says."
            yield action(
                "Agent: do what this comment says", prompt, types.CodeActionKind.RefactorRewrite
            )
        if end.line > start.line or end.character > start.character + 1:
            yield action("Agent: explain", "Explain this code.", where=params.range)
        else:
            yield action("Agent: explain", f"Explain the code at line {start.line + 1} of {name}.")

    async def _prompt(self, *arguments: Any) -> dict[str, Any]:
        # An editor's command line may pass a prompt word by word.
        words = [
            a if isinstance(a, str) else json.dumps(a) for a in arguments if not isinstance(a, dict)
        ]
        content = [
            {"type": "text", "text": " ".join(words)},
            *({"type": "file"} | a for a in arguments if isinstance(a, dict)),
        ]
        try:
            params = PromptParams.model_validate({"content": content, **self._chosen})
        except ValidationError as error:
            raise SessionError(
                f"{_PROMPT} takes the prompt as its first argument: {explain(error)}."
            ) from None
        project = self._project()
        # Before any wait, so that a cancellation or a prompt that follows at once finds the chat.
        self._session_id = self._session_id or project.sessions.create().id
        params = params.model_copy(update={"session_id": self._session_id})
        self._chosen = {}
        return (await project.prompt(params)).to_wire()

    async def _choose_model(self, *arguments: Any) -> None:
        model = " ".join(map(str, arguments))
        await self._project().check_model(model)
        self._choose("model", model)

    async def _choose_effort(self, *arguments: Any) -> None:
        effort = " ".join(map(str, arguments))
        if effort not in (*EFFORTS, "default"):
            raise SessionError(f"{_CHOOSE_EFFORT} takes {', '.join(EFFORTS)} or default.")
        self._choose("effort", effort)

    def _choose(self, what: str, value: str) -> None:
        self._chosen[what] = value
        self._rpc.show_message("info", f"The {what} is {value} from the next prompt on.")

    async def _cancel(self) -> None:
        if self._session_id:
            await self._project().sessions.get(self._session_id).cancel()

    async def _new_chat(self) -> None:
        earlier, self._session_id = self._session_id, None
        if earlier:
            await self._project().sessions.get(earlier).cancel()
