"""The one place that makes HTTP clients, so that all of them treat proxies alike.

A request to this machine never goes through a proxy, whose answer could pass for a local guard's.
Other requests follow the proxy variables. httpx2 is slow to import, so it loads on first use.
"""

import asyncio
import contextlib
import functools
import ipaddress
import socket
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self, cast
from urllib.parse import urlsplit

if TYPE_CHECKING:
    import ssl

    import httpx2
    import requests

    Client = httpx2.AsyncClient
    Outcome = requests.Response | Exception

SETUP_CURE = "Check the proxy and certificate variables, such as HTTPS_PROXY and SSL_CERT_FILE"
# The names that hosts files commonly give to this machine.
_LOOPBACK_NAMES = ("localhost", "localhost.localdomain", "ip6-localhost", "ip6-loopback")


class SetupError(OSError):
    """A proxy or certificate variable cannot be used. The text says so, and gives the cure."""

    def __init__(self, cause: Exception) -> None:
        super().__init__(f"Cannot set up a connection: {str(cause).rstrip('.')}. {SETUP_CURE}")


def new_client(**options: Any) -> "Client":
    """Returns a client with httpx2's `options`, and no time limit unless they give one.

    It blocks, so call it in a thread, or use `open_client`. It raises SetupError for bad
    certificates. For a bad proxy, only the requests that need the proxy raise it.
    """
    import httpx2

    transport = cast("httpx2.AsyncBaseTransport", _ProxyRouter())
    options.setdefault("timeout", None)
    return httpx2.AsyncClient(transport=transport, **options)


async def open_client(**options: Any) -> "Client":
    """Returns `new_client(**options)` without blocking the event loop. The caller closes it."""
    return await asyncio.to_thread(new_client, **options)


def offline_client(body: str) -> "Client":
    """Returns a client that answers every request with this body, and opens no connection."""
    import httpx2

    transport = httpx2.MockTransport(lambda _: httpx2.Response(200, text=body))
    return httpx2.AsyncClient(transport=transport)


def new_session(url: str, on_outcome: Callable[["Outcome"], None]) -> "requests.Session":
    """Returns a session for one address, for a library that takes no other kind of client.

    `on_outcome` gets each response or failure. It blocks, and can raise SetupError.
    """
    import requests
    from requests.adapters import HTTPAdapter

    # Its own, since requests adds the library's certificates to it.
    context = _load_certificates()

    class Adapter(HTTPAdapter):
        def build_connection_pool_key_attributes(self, *args: Any, **options: Any) -> Any:
            host, pool = super().build_connection_pool_key_attributes(*args, **options)
            return host, {**pool, "ssl_context": context}

    class Session(requests.Session):
        def request(self, *args: Any, **options: Any) -> requests.Response:
            try:
                response = super().request(*args, **options)
            except Exception as error:
                on_outcome(error)
                raise
            on_outcome(response)
            return response

    session = Session()
    session.mount("https://", Adapter())
    # Otherwise a password in ~/.netrc would take the place of the caller's own header.
    session.trust_env = False
    if not is_loopback(urlsplit(url).hostname or ""):
        session.proxies = requests.utils.get_environ_proxies(url)
    return session


@functools.cache
def certificates() -> "ssl.SSLContext":
    """Returns the trusted certificates. Loading them is slow, so all clients share them."""
    return _load_certificates()


def _load_certificates() -> "ssl.SSLContext":
    import httpx2

    try:
        return httpx2.create_ssl_context()
    except (OSError, ValueError) as error:
        raise SetupError(error) from None


def has_proxy(scheme: str) -> bool:
    """Returns whether a proxy is set for this scheme, whatever NO_PROXY says."""
    import urllib.request

    return bool({scheme, "all"} & urllib.request.getproxies().keys())


def is_loopback(host: str) -> bool:
    """Returns whether a URL's host means this machine, by its spelling alone.

    A look-up would block, and behind a proxy it often fails for every outside name.
    """
    host = host.lower().removesuffix(".")
    if host in _LOOPBACK_NAMES or host.endswith(".localhost"):
        return True
    address = _parse_address(host)
    # A connection to 0.0.0.0 or :: also reaches this machine.
    return address is not None and (address.is_loopback or address.is_unspecified)


def _parse_address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    with contextlib.suppress(ValueError):
        address = ipaddress.IPv6Address(host.partition("%")[0])
        return address.ipv4_mapped or address
    with contextlib.suppress(OSError, ValueError):
        # Unlike `ipaddress`, this takes all that the system does, such as 127.1 and 0x7f000001.
        return ipaddress.IPv4Address(socket.inet_aton(host))
    return None


class _ProxyRouter:
    """A client's transport, which picks the route of each request, and so of each redirect.

    httpx2's own patterns cannot match every spelling of loopback. The class has the methods of
    `httpx2.AsyncBaseTransport` without deriving from it, so that httpx2 can load late.
    """

    def __init__(self) -> None:
        import httpx2

        self._direct = httpx2.AsyncHTTPTransport(verify=certificates())
        self._remote: Client | Exception
        try:
            # Only a whole client reads the proxy variables and NO_PROXY.
            self._remote = httpx2.AsyncClient(verify=certificates())
        except (ValueError, ImportError, httpx2.InvalidURL) as error:
            self._remote = error

    async def handle_async_request(self, request: "httpx2.Request") -> "httpx2.Response":
        if is_loopback(request.url.raw_host.decode()):
            return await self._direct.handle_async_request(request)
        if isinstance(self._remote, Exception):
            raise SetupError(self._remote)
        return await self._remote.send(request, stream=True)

    async def aclose(self) -> None:
        await self._direct.aclose()
        if not isinstance(self._remote, Exception):
            await self._remote.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()
