"""The JSON-RPC connection to the editor: pygls, set up so that every request gets a reply."""

import asyncio
import contextlib
import logging
from collections.abc import Awaitable, Callable, Generator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from lsprotocol import converters, types
from pydantic import ValidationError
from pygls.exceptions import (
    JsonRpcException,
    JsonRpcInternalError,
    JsonRpcInvalidParams,
    JsonRpcInvalidRequest,
    JsonRpcParseError,
)
from pygls.lsp.server import LanguageServer
from pygls.protocol import (
    JsonRPCNotification,
    JsonRPCRequestMessage,
    JsonRPCResponseMessage,
    LanguageServerProtocol,
    lsp_method,
)

from agent_ls import __version__
from agent_ls.frontends.lsp.positions import apply_changes
from agent_ls.frontends.lsp.stdio import BadFrame
from agent_ls.protocol.base import VERSION, Severity, WireModel
from agent_ls.protocol.methods import Method
from agent_ls.store.replay import SessionError
from agent_ls.util.text import explain

PLAIN_COMMANDS = (
    "agent-ls.prompt",
    "agent-ls.cancel",
    "agent-ls.newChat",
    "agent-ls.chooseModel",
    "agent-ls.chooseEffort",
)
# What the server announces under `agentLs.features`.
_FEATURES = (
    "prompt",
    "cancel",
    "approve",
    "sessions",
    "undo",
    "steer",
    "models",
    "commands",
    "setMode",
)
_SHOW_SECONDS = 5
_NOTIFICATIONS = {name for name, shapes in types.METHOD_TO_TYPES.items() if shapes[1] is None}


class _Protocol(LanguageServerProtocol):
    """Adds our own capabilities to pygls's reply to `initialize`, and applies ranged changes."""

    @lsp_method(types.TEXT_DOCUMENT_DID_CHANGE)
    def lsp_text_document__did_change(
        self, params: types.DidChangeTextDocumentParams
    ) -> Generator[Any, Any, None]:
        # We ask for whole texts, but some clients send ranges. pygls takes one for the whole text.
        changes, document = params.content_changes, params.text_document
        if any(isinstance(each, types.TextDocumentContentChangePartial) for each in changes):
            old = self.workspace.text_documents[unquote(document.uri)].source
            new = apply_changes(old, changes, self.workspace.position_codec)
            changes = [types.TextDocumentContentChangeWholeDocument(new)]
        yield from super().lsp_text_document__did_change(
            types.DidChangeTextDocumentParams(document, changes)
        )

    @lsp_method(types.INITIALIZE)
    def lsp_initialize(
        self, params: types.InitializeParams
    ) -> Generator[Any, Any, types.InitializeResult]:
        result = yield from super().lsp_initialize(params)
        features = {name: {} for name in _FEATURES}
        result.capabilities.experimental = {"agentLs": {"version": VERSION, "features": features}}
        offered = result.capabilities.execute_command_provider
        if offered and isinstance(self._server, Rpc) and self._server.is_agent_client:
            # VS Code makes a command of each, and such a client has its own by these names.
            offered.commands = [name for name in offered.commands if name not in PLAIN_COMMANDS]
        return result


class Rpc(LanguageServer):
    """The connection to one LSP client, for the life of the server.

    It dispatches the client's messages to the handlers, and knows what that client can do.
    """

    def __init__(self) -> None:
        super().__init__(
            "agent-ls",
            __version__,
            # pygls misplaces incremental edits after a form feed or U+2028.
            text_document_sync_kind=types.TextDocumentSyncKind.Full,
            protocol_cls=_Protocol,
            converter_factory=plain_converter,
        )
        self.client_name = ""
        self._is_shut_down = False
        self._listeners: dict[str, list[Callable[[Any], object]]] = {}

    def report_server_error(self, error: Exception, source: Any) -> None:
        # The default tells the client, and loops if it is the writing that failed.
        logging.debug("%s: %s", source, error)

    @property
    def is_agent_client(self) -> bool:
        """Whether the client announced `agentLs`, and so understands the `agent/` methods."""
        experimental = self.client_capabilities.experimental
        return isinstance(experimental, dict) and bool(experimental.get("agentLs"))

    @property
    def can_ask(self) -> bool:
        """Whether the client can show a question with buttons. Eglot can, but does not say so."""
        window = self.client_capabilities.window
        return bool(window and window.show_message) or self.client_name == "eglot"

    @property
    def _can_show_documents(self) -> bool:
        """Whether the client takes `window/showDocument`. Helix does, but does not say so."""
        window = self.client_capabilities.window
        capability = window.show_document if window else None
        return bool(capability and capability.support) or self.client_name == "helix"

    def on(self, notification: str, listener: Callable[[Any], object]) -> None:
        """Adds a listener for a notification. pygls itself takes only one handler for a method."""
        if notification not in self._listeners:
            listeners = self._listeners[notification] = []
            self.feature(notification)(lambda params: [each(params) for each in listeners])
        self._listeners[notification].append(listener)

    def on_request(
        self, request: str, handler: Callable[[Any], Awaitable[Any]], options: Any = None
    ) -> None:
        """Registers the handler of a request. Its expected failures become JSON-RPC errors."""

        async def wrapper(params: Any) -> Any:
            return await _with_rpc_errors(handler(params))

        self.feature(request, options)(wrapper)

    def offer_command(self, name: str, handler: Callable[..., Awaitable[Any]]) -> None:
        """Registers the handler of a `workspace/executeCommand` command."""

        async def wrapper(*arguments: Any) -> Any:
            try:
                work = handler(*arguments)
            except TypeError:
                raise JsonRpcInvalidParams(f"{name} was given too many arguments.") from None
            return await _with_rpc_errors(work)

        self.command(name)(wrapper)

    async def ask(self, method: str, params: Any, request_id: str) -> Any:
        """Sends a request to the client, and returns its result, or None if the client cancels it.

        Cancelling the calling task withdraws the request. Raises JsonRpcException.
        """
        try:
            return await self.protocol.send_request_async(method, params, msg_id=request_id)
        except asyncio.CancelledError:
            self.protocol.notify(types.CANCEL_REQUEST, types.CancelParams(id=request_id))
            if (task := asyncio.current_task()) and not task.cancelling():
                return None  # Not our turn's cancellation: the client cancelled our request.
            raise

    def show_message(self, severity: Severity, message: str) -> None:
        """Shows the user a message, by `window/showMessage`."""
        self.window_show_message(
            types.ShowMessageParams(types.MessageType[severity.title()], message)
        )

    def text_of(self, uri: str) -> str | None:
        """Returns a document's text, or None unless the client has it open."""
        document = self.workspace.text_documents.get(unquote(uri))
        return document.source if document else None

    async def show_document(
        self, path: Path, line: int | None = None, *, take_focus: bool = True
    ) -> bool:
        """Asks the client to open a file, at a line that counts from 0.

        Returns whether it did. If it did not, the user is told which file to open.
        """
        position = None if line is None else types.Position(line, 0)
        selection = types.Range(position, position) if position else None
        params = types.ShowDocumentParams(path.as_uri(), take_focus=take_focus, selection=selection)
        if self._can_show_documents:
            with contextlib.suppress(JsonRpcException, TimeoutError):
                async with asyncio.timeout(_SHOW_SECONDS):
                    if (await self.window_show_document_async(params)).success:
                        return True
        self.show_message("info", f"Open {path}")
        return False

    def on_method(
        self, method: Method, handler: Callable[[Any], Awaitable[WireModel | None]]
    ) -> None:
        """Registers the handler of one of our own methods, which gets its params validated."""

        async def checked(params: Any) -> dict[str, Any]:
            try:
                valid = method.params.model_validate(params or {})
            except ValidationError as error:
                raise JsonRpcInvalidParams(f"{method.name}: {explain(error)}") from None
            result = await handler(valid)
            return result.to_wire() if result else {}

        self.on_request(method.name, checked)

    async def serve(self, inbox: "asyncio.Queue[Any]") -> None:
        """Dispatches the inbox's messages until `exit`, or until None ends the input."""
        while (message := await inbox.get()) is not None:
            if isinstance(message, BadFrame):
                self._send_error(message.id, JsonRpcParseError(message.problem))
            elif message.get("method") == types.EXIT:
                return
            else:
                self._dispatch(message)

    def _dispatch(self, message: dict[str, Any]) -> None:
        """Hands one message to pygls, and replies with an error if it is an invalid request."""
        method, request_id = message.get("method"), message.get("id")
        is_request = "method" in message and "id" in message
        try:
            if is_request and self._is_shut_down:
                raise JsonRpcInvalidRequest("The server has been shut down.")
            is_well_formed = isinstance(method, str) and isinstance(request_id, int | str)
            if is_request and not (is_well_formed and message.get("jsonrpc") == "2.0"):
                raise JsonRpcInvalidRequest("That is not a JSON-RPC 2.0 request.")
            if is_request and method in _NOTIFICATIONS:
                raise JsonRpcInvalidRequest(f"{method} is a notification, and takes no id.")
            structured: Any = self.protocol.structure_message(_known_keys(message))
            self.protocol.handle_message(structured)
            self._is_shut_down |= is_request and method == types.SHUTDOWN
        except Exception as error:
            rpc_error = error if isinstance(error, JsonRpcException) else JsonRpcInvalidRequest()
            if is_request:
                self._send_error(request_id, rpc_error)
            elif method is None and isinstance(request_id, str):
                # A malformed answer is still an answer: its question must not wait for ever.
                self.protocol._handle_response(request_id, None, rpc_error.to_response_error())

    def _send_error(self, request_id: Any, error: JsonRpcException) -> None:
        problem = {"code": error.code, "message": error.message}
        self.protocol._send_data({"jsonrpc": "2.0", "id": request_id, "error": problem})


async def _with_rpc_errors(work: Awaitable[Any]) -> Any:
    """Awaits a handler, and turns its expected failures into JSON-RPC errors."""
    try:
        return await work
    except SessionError as error:
        raise JsonRpcInvalidParams(str(error)) from None
    except OSError as error:
        raise JsonRpcInternalError(str(error)) from None


def _known_keys(message: dict[str, Any]) -> dict[str, Any]:
    """Returns the message with only the keys that JSON-RPC defines for its kind."""
    own = ("method", "params") if "method" in message else ("result", "error")
    kept = {key: message[key] for key in ("jsonrpc", "id", *own) if key in message}
    # Some clients send a null error beside their result.
    return {key: value for key, value in kept.items() if key != "error" or value is not None}


def plain_converter() -> Any:
    """Returns a converter that leaves custom params and results as dicts.

    The default one makes namedtuples of them, which loses data.
    """
    converter = converters.get_converter()
    for message_type, key in (
        (JsonRPCRequestMessage, "params"),
        (JsonRPCNotification, "params"),
        (JsonRPCResponseMessage, "result"),
    ):
        converter.register_structure_hook(
            message_type, lambda d, cls, key=key: cls(**{key: None, **d})
        )
    return converter
