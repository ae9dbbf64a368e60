"""Asks the client what the user sees in the editor."""

import asyncio
from collections.abc import Container
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError
from pygls.exceptions import JsonRpcException

from agent_ls.editor import LanguageServers
from agent_ls.frontends.lsp.rpc import Rpc
from agent_ls.protocol import private
from agent_ls.protocol.base import WireModel
from agent_ls.protocol.content import Problem
from agent_ls.protocol.methods import Empty, Method
from agent_ls.protocol.private import ActiveFile, DiagnosticsParams, DiagnosticsResult

_ANSWER_SECONDS = 5

M = TypeVar("M", bound=WireModel)


class LspView:
    """The `View` of an LSP client, for the life of its connection.

    It asks only for what the client has announced, and treats an error or a slow reply as no
    answer.
    """

    def __init__(
        self, rpc: Rpc, features: Container[str], language_servers: LanguageServers
    ) -> None:
        self.language_servers = language_servers if "_language" in features else None
        self.has_diagnostics = "diagnostics" in features
        self._rpc, self._has_active_file = rpc, "activeFile" in features

    async def diagnostics(
        self, path: Path | None, *, is_after_edit: bool = False
    ) -> list[Problem] | None:
        if not self.has_diagnostics:
            return None
        uri = path.as_uri() if path else None
        params = DiagnosticsParams(uri=uri, is_after_edit=True if is_after_edit else None)
        answer = await self._ask(private.DIAGNOSTICS, params, DiagnosticsResult)
        return answer.diagnostics if answer and not answer.is_unchecked else None

    async def active_file(self) -> ActiveFile:
        if not self._has_active_file:
            return ActiveFile()
        answer = await self._ask(private.ACTIVE_FILE, Empty(), ActiveFile)
        return answer or ActiveFile()

    async def _ask(self, method: Method, params: WireModel, result_type: type[M]) -> M | None:
        try:
            async with asyncio.timeout(_ANSWER_SECONDS):
                answer = await self._rpc.protocol.send_request_async(method.name, params.to_wire())
            return result_type.model_validate(answer)
        except (JsonRpcException, TimeoutError, ValidationError):
            return None
