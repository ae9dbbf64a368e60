"""The Editor for an ACP client."""

import asyncio
import contextlib
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from acp import Client, RequestError, schema

from agent_ls.editor import Buffers, NoBuffers, NoView, View
from agent_ls.frontends.acp.form import ask_by_form
from agent_ls.frontends.acp.updates import Updates, verbatim
from agent_ls.frontends.choices import with_shown_choices
from agent_ls.frontends.wording import shown_message
from agent_ls.protocol.base import Mode
from agent_ls.protocol.events import Envelope, Event, ModeChanged, TurnEnded
from agent_ls.protocol.questions import REFUSING_OPTIONS, WIDER_OPTIONS, Answer, Option, Question
from agent_ls.util.markdown import escaped
from agent_ls.util.system import path_of_uri


class AcpEditor:
    """Sends events as session updates and questions as permission requests, for one connection."""

    is_attended = True

    def __init__(self, client: Client, on_mode_changed: Callable[[str, Mode], None]) -> None:
        """`on_mode_changed` gets the id of a session, and its new mode."""
        self.buffers: Buffers = NoBuffers()
        self.view: View = NoView()
        # The client can show a form, which unlike a permission request takes free text.
        self.has_forms = False
        self._client, self._on_mode_changed = client, on_mode_changed
        self._updates: dict[str, Updates] = defaultdict(Updates)
        self._endings: dict[str, asyncio.Future[TurnEnded]] = defaultdict(asyncio.Future)
        # Emitting cannot wait, and sending must keep the order.
        self._outbox: asyncio.Queue[tuple[str, Any]] = asyncio.Queue()
        self._sender = asyncio.create_task(self._send_all())

    def emit(self, envelope: Envelope, event: Event) -> None:
        for update in self._updates[envelope.session_id].of(
            event, is_nested=bool(envelope.parent_call_id)
        ):
            self.send(envelope.session_id, update)
        if isinstance(event, ModeChanged):
            self._on_mode_changed(envelope.session_id, event.mode)
        if isinstance(event, TurnEnded) and envelope.turn_id:
            self._endings[envelope.turn_id].set_result(event)

    def send(self, session_id: str, update: Any) -> None:
        """Queues an update. Updates are sent in the order of these calls."""
        self._outbox.put_nowait((session_id, update))

    async def until_sent(self) -> None:
        await self._outbox.join()

    async def ending_of(self, turn_id: str) -> TurnEnded:
        """Waits until the turn has ended and its updates are sent, and returns its last event."""
        ending = await asyncio.shield(self._endings[turn_id])
        del self._endings[turn_id]
        await self.until_sent()
        return ending

    async def approve(self, session_id: str, question: Question) -> Answer | None:
        if question.kind == "agent" and self.has_forms:
            await self.until_sent()
            with contextlib.suppress(RequestError):
                return await ask_by_form(self._client, session_id, question)
        call_id, title = question.call_id or question.question_id, escaped(question.title)
        if not question.call_id:  # ACP asks only about calls.
            self.send(
                session_id, schema.ToolCallStart(tool_call_id=call_id, title=title, kind="other")
            )
        options = [
            schema.PermissionOption(option_id=o.id, name=o.label, kind=_kind_of(o))
            for o in with_shown_choices(question).options
        ]
        call = schema.ToolCallUpdate(tool_call_id=call_id, title=title, content=_details(question))
        try:
            await self.until_sent()
            response = await self._client.request_permission(
                session_id=session_id, tool_call=call, options=options
            )
        except (RequestError, ConnectionError, ValueError):
            return None
        finally:
            status = "in_progress" if question.call_id else "completed"
            self.send(session_id, schema.ToolCallProgress(tool_call_id=call_id, status=status))
        is_chosen = isinstance(chosen := response.outcome, schema.AllowedOutcome)
        return Answer(option_id=chosen.option_id) if is_chosen else None

    async def _send_all(self) -> None:
        while True:
            session_id, update = await self._outbox.get()
            try:
                # If the client has gone, the end of stdin will stop the server.
                with contextlib.suppress(OSError, ValueError):
                    await self._client.session_update(session_id=session_id, update=update)
            finally:
                self._outbox.task_done()


def _kind_of(option: Option) -> Any:
    if option.id in REFUSING_OPTIONS or option.decision == "deny":
        return "reject_once"
    return "allow_always" if option.id in WIDER_OPTIONS else "allow_once"


def _details(question: Question) -> list[Any]:
    """Returns a question's message, command and change as a tool call's content."""
    # A client cuts a long title short.
    asked = question.title if question.kind == "agent" else None
    texts = (asked, shown_message(question), question.command)
    details = [verbatim(text) for text in texts if text]
    if change := question.change:
        path = str(path_of_uri(change.uri))
        return [
            *details,
            schema.FileEditToolCallContent(
                path=path, old_text=change.old_text, new_text=change.new_text
            ),
        ]
    return [*details, verbatim(question.diff, "diff")] if question.diff else details
