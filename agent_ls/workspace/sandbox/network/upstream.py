"""Opens the proxy's own connections: straight to the host, or through the user's proxy."""

import asyncio
import base64
import urllib.request
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import SplitResult, unquote, urlsplit

from agent_ls.rules.hosts import public_address
from agent_ls.util import http
from agent_ls.workspace.sandbox.network.hosts import Origin
from agent_ls.workspace.sandbox.network.streams import Stream

_CONNECT_SECONDS = 30


@dataclass(frozen=True)
class Upstream:
    """A connection toward a host."""

    stream: Stream
    # The headers that the user's proxy needs. None if the connection goes straight to the host.
    proxy_headers: list[tuple[bytes, bytes]] | None


async def connect(origin: Origin, env: Mapping[str, str], *, may_be_private: bool) -> Upstream:
    """Connects as a command with these variables would. Raises OSError."""
    async with asyncio.timeout(_CONNECT_SECONDS):
        host = origin.host
        target = host if may_be_private else await asyncio.to_thread(public_address, host)
        if proxy := await asyncio.to_thread(_users_proxy, origin, env):
            return await _connect_to_proxy(proxy)
        if not target:
            raise OSError("there is no such host, or no network")
        return Upstream(Stream(*await asyncio.open_connection(target, origin.port)), None)


def _users_proxy(origin: Origin, env: Mapping[str, str]) -> SplitResult | None:
    # Lower case comes last, and so wins.
    names = (name for name in sorted(env) if name.lower().endswith("_proxy") and env[name])
    proxies = {name.lower().removesuffix("_proxy"): env[name] for name in names}
    # Node makes a tunnel for plain HTTP too.
    address = proxies.get("http" if origin.port == 80 else origin.scheme) or proxies.get("all")
    is_bypassed = urllib.request.proxy_bypass_environment  # pyright: ignore[reportAttributeAccessIssue]
    if not address or http.is_loopback(origin.host) or is_bypassed(origin.address, proxies):
        return None
    try:
        proxy = urlsplit(address if "://" in address else f"http://{address}")
        if proxy.scheme in ("http", "https") and proxy.hostname and proxy.port != 0:
            return proxy
    except ValueError:
        pass
    raise OSError("the sandbox can pass on only to an http or https proxy. Check HTTPS_PROXY")


async def _connect_to_proxy(proxy: SplitResult) -> Upstream:
    tls = await asyncio.to_thread(http.certificates) if proxy.scheme == "https" else None
    try:
        opened = await asyncio.open_connection(
            proxy.hostname, proxy.port or (443 if tls else 80), ssl=tls
        )
    except OSError as error:
        raise OSError(f"your proxy {proxy.hostname} does not answer ({error})") from None
    login = f"{unquote(proxy.username or '')}:{unquote(proxy.password or '')}".encode()
    headers = [(b"Proxy-Authorization", b"Basic " + base64.b64encode(login))]
    return Upstream(Stream(*opened), headers if proxy.username else [])
