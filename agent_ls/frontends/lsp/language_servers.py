"""Reaches the user's own language servers through the client."""

import asyncio
import os
from collections.abc import Iterable
from uuid import uuid4

from pydantic import ValidationError
from pygls.exceptions import JsonRpcException

from agent_ls.editor import LanguageError
from agent_ls.frontends.lsp.rpc import Rpc
from agent_ls.protocol.language import LANGUAGE, LanguageParams, LanguageResult, TouchedFile
from agent_ls.util.system import path_of_uri
from agent_ls.util.text import explain, one_line

_ANSWER_SECONDS = 60
_WATCHED_FILES = 1000

# A file's time and size, or nothing if it is missing.
_Stamp = tuple[int, ...]


class LspLanguageServers:
    """The `LanguageServers` of an LSP client, for the life of its connection.

    An editor notices a change on disk late, or never. So each request names the files that the
    agent has changed, and again after each later change to them, such as an undo.
    """

    def __init__(self, rpc: Rpc) -> None:
        self._rpc = rpc
        # By URI, the latest last: each file as it was when the client was last told of it.
        self._reported: dict[str, _Stamp | None] = {}

    def watch(self, uris: Iterable[str]) -> None:
        for uri in uris:
            self._reported.pop(uri, None)
            self._reported[uri] = None
        for uri in list(self._reported)[:-_WATCHED_FILES]:
            del self._reported[uri]

    async def ask(self, params: LanguageParams) -> LanguageResult:
        changed = await asyncio.to_thread(_changed, dict(self._reported))
        touched = [TouchedFile(uri=uri, is_deleted=not now or None) for uri, now in changed.items()]
        wire = params.model_copy(update={"touched": touched}).to_wire()
        try:
            async with asyncio.timeout(_ANSWER_SECONDS):
                answer = await self._rpc.ask(LANGUAGE.name, wire, str(uuid4()))
            result = LanguageResult.model_validate(answer)
        except JsonRpcException as error:
            raise LanguageError(one_line(str(error.message), 400)) from None
        except TimeoutError:
            raise LanguageError(
                f"The language server did not answer in {_ANSWER_SECONDS} s. It may be starting."
            ) from None
        except ValidationError as error:
            raise LanguageError(f"The editor's answer is not valid: {explain(error)}.") from None
        self._reported |= changed
        return result


def _changed(reported: dict[str, _Stamp | None]) -> dict[str, _Stamp]:
    return {uri: now for uri, then in reported.items() if (now := _stamp_of(uri)) != then}


def _stamp_of(uri: str) -> _Stamp:
    try:
        status = os.stat(path_of_uri(uri))
    except OSError:
        return ()
    return status.st_mtime_ns, status.st_size
