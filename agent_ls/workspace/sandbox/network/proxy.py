"""The HTTP proxy that is a confined command's only way to the network."""

import asyncio
import contextlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit

import h11
from pydantic import AnyHttpUrl

from agent_ls.rules.hosts import PrivateHostError
from agent_ls.workspace.sandbox.network import upstream
from agent_ls.workspace.sandbox.network.hosts import HostGate, Origin
from agent_ls.workspace.sandbox.network.streams import CHUNK_BYTES, Stream, join

_Headers = Sequence[tuple[bytes, bytes]]
_CLOSE = (b"Connection", b"close")
_NOT_PASSED_ON = (b"host", b"connection", b"keep-alive", b"upgrade", b"proxy-")


class _Peer:
    """One side of an exchange, as HTTP events."""

    def __init__(self, stream: Stream, role: Any) -> None:
        self.stream, self._http = stream, h11.Connection(role)

    async def receive(self) -> Any:
        while (event := self._http.next_event()) is h11.NEED_DATA:
            self._http.receive_data(await self.stream.reader.read(CHUNK_BYTES))
        return event

    async def send(self, event: h11.Event) -> None:
        await self.stream.send(self._http.send(event) or b"")

    @property
    def read_ahead(self) -> bytes:
        return self._http.trailing_data[0]

    async def refuse(self, status: HTTPStatus, text: str) -> None:
        body = f"{text}\n".encode(errors="replace")
        headers = [(b"Content-Type", b"text/plain"), (b"Content-Length", b"%d" % len(body)), _CLOSE]
        await self.send(h11.Response(status_code=status, headers=headers, reason=status.phrase))
        await self.send(h11.Data(data=body))


@dataclass(frozen=True)
class Proxy:
    """Serves one command's connections.

    A connection carries one request or one tunnel, so a second request cannot name another host.
    """

    gate: HostGate
    # The variables that the command would have outside the sandbox. They name the user's proxy.
    env: Mapping[str, str]
    on_refusal: Callable[[Origin, str], None]

    async def serve(self, stream: Stream) -> None:
        client = _Peer(stream, h11.SERVER)
        with contextlib.suppress(h11.ProtocolError):
            request = await client.receive()
            if not isinstance(request, h11.Request):
                return
            if not (origin := _origin_of(request)):
                await client.refuse(HTTPStatus.BAD_REQUEST, "This is the sandbox's HTTP proxy.")
            elif opened := await self._connect(origin, client):
                with contextlib.closing(opened.stream):
                    relay = _tunnel if request.method == b"CONNECT" else _forward
                    await relay(request, origin, client, opened)

    async def _connect(self, origin: Origin, client: _Peer) -> upstream.Upstream | None:
        """Returns a connection toward the host, or else tells the client why there is none."""
        verdict = await self.gate.verdict_on(origin)
        refusal = verdict.refusal
        try:
            if not refusal:
                return await upstream.connect(
                    origin, self.env, may_be_private=verdict.may_be_private
                )
        except PrivateHostError as error:
            refusal = str(error)
        except OSError as error:
            cause = f"Cannot connect to {origin.name}: {str(error) or 'it does not answer'}."
            await client.refuse(HTTPStatus.BAD_GATEWAY, cause)
            return None
        self.on_refusal(origin, refusal)
        await client.refuse(HTTPStatus.FORBIDDEN, f"The sandbox refused {origin.name}. {refusal}")
        return None


def _origin_of(request: h11.Request) -> Origin | None:
    """Returns where a request leads, spelled as web_fetch would, so that the same rules match."""
    target = request.target.decode()
    is_tunnel = request.method == b"CONNECT"
    try:
        url = AnyHttpUrl(f"https://{target}" if is_tunnel else target)
    except ValueError:
        return None
    host = (url.host or "").strip("[]").rstrip(".")
    is_valid = host and url.port and (is_tunnel or url.scheme == "http")
    return Origin(url.scheme, host, url.port or 0) if is_valid else None


async def _tunnel(_: h11.Request, origin: Origin, client: _Peer, opened: upstream.Upstream) -> None:
    await client.receive()  # The request's end.
    early = b""
    if opened.proxy_headers is not None:
        proxy = _Peer(opened.stream, h11.CLIENT)
        headers = [(b"Host", origin.address.encode()), *opened.proxy_headers]
        await proxy.send(h11.Request(method="CONNECT", target=origin.address, headers=headers))
        await proxy.send(h11.EndOfMessage())
        answer = await proxy.receive()
        if not (isinstance(answer, h11.Response) and 200 <= answer.status_code < 300):
            status = getattr(answer, "status_code", "nothing")
            await client.refuse(HTTPStatus.BAD_GATEWAY, f"Your own proxy answered {status}.")
            return
        early = proxy.read_ahead
    await client.stream.send(b"HTTP/1.1 200 Connection established\r\n\r\n" + early)
    await opened.stream.send(client.read_ahead)
    await join(client.stream, opened.stream)


async def _forward(
    request: h11.Request, origin: Origin, client: _Peer, opened: upstream.Upstream
) -> None:
    parts = urlsplit(request.target.decode())
    path = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    target = path if opened.proxy_headers is None else f"http://{origin.name}{path}"
    headers = [(b"Host", origin.name.encode()), *_passed_on(request), *(opened.proxy_headers or ())]
    server = _Peer(opened.stream, h11.CLIENT)
    await server.send(h11.Request(method=request.method, target=target, headers=headers))
    # At the same time, since a server may answer before it has the whole body.
    upload = asyncio.create_task(_copy_body(client, server))
    try:
        while isinstance(answer := await server.receive(), h11.InformationalResponse):
            await client.send(answer)
        if isinstance(answer, h11.Response):
            status, reason = answer.status_code, answer.reason
            await client.send(
                h11.Response(status_code=status, headers=_passed_on(answer), reason=reason)
            )
            await _copy_body(server, client)
    finally:
        upload.cancel()
        await asyncio.gather(upload, return_exceptions=True)


def _passed_on(message: h11.Request | h11.Response) -> list[tuple[bytes, bytes]]:
    headers: _Headers = message.headers.raw_items()
    own = [(name, value) for name, value in headers if not name.lower().startswith(_NOT_PASSED_ON)]
    return [*own, _CLOSE]


async def _copy_body(source: _Peer, target: _Peer) -> None:
    while isinstance(event := await source.receive(), h11.Data):
        await target.send(event)
    await target.send(h11.EndOfMessage())
