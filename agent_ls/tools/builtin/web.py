"""Downloads a page within limits of size and time, and turns it into text for the model."""

import asyncio
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from agent_ls import __version__
from agent_ls.rules.hosts import PrivateHostError, public_address
from agent_ls.tools.base import ToolError
from agent_ls.util import html_text, http

if TYPE_CHECKING:
    import httpx2

MAX_BYTES = 5_000_000
TIMEOUT_SECONDS = 30
_MAX_REDIRECTS = 10
_HEADERS = {
    "User-Agent": f"agent-ls/{__version__}",
    "Accept": "text/markdown, text/html;q=0.9, */*;q=0.5",
    # A small compressed body can stand for gigabytes.
    "Accept-Encoding": "identity",
}


@dataclass(frozen=True)
class Page:
    """A response's body, with the type and charset that its server gave."""

    body: bytes
    media_type: str
    charset: str | None


async def get(address: str, *, may_be_private: bool) -> Page | str:
    """Returns the page, or the address on another host to which it redirects.

    The caller has that address judged as a new fetch. Raises ToolError.
    """
    try:
        client = await http.open_client(headers=_HEADERS)
    except http.SetupError as error:
        raise ToolError(f"Cannot fetch {address}: {error}") from None
    import httpx2  # Opening the client has loaded it.

    try:
        async with client, asyncio.timeout(TIMEOUT_SECONDS):
            url = httpx2.URL(address)
            for _ in range(_MAX_REDIRECTS):
                answer = await _get_once(client, url, may_be_private)
                if isinstance(answer, Page):
                    return answer
                if not _stays_on_host(url, answer):
                    return str(answer)
                url = answer
    except TimeoutError:
        raise ToolError(f"{address} did not arrive within {TIMEOUT_SECONDS} s.") from None
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError) as error:
        raise ToolError(f"Cannot fetch {address}: {error or type(error).__name__}") from None
    raise ToolError(f"{address} redirects more than {_MAX_REDIRECTS} times.")


def _stays_on_host(url: "httpx2.URL", redirect: "httpx2.URL") -> bool:
    is_same_host = (redirect.host, redirect.port) == (url.host, url.port)
    return is_same_host and redirect.scheme in (url.scheme, "https")


async def _get_once(
    client: "http.Client", url: "httpx2.URL", may_be_private: bool
) -> "Page | httpx2.URL":
    """Makes one request, and returns the page or the address to which it redirects."""
    host = url.raw_host.decode()
    target = url if may_be_private else url.copy_with(host=await _public_target(host, url.scheme))
    # The target may be a bare IP address, and the server and its certificate need the name.
    async with client.stream(
        "GET", target, headers={"Host": url.netloc.decode()}, extensions={"sni_hostname": host}
    ) as response:
        if response.has_redirect_location:
            return url.join(response.headers["Location"])
        if not response.is_success:
            raise ToolError(f"{url} answered {response.status_code} {response.reason_phrase}.")
        body = bytearray()
        async for chunk in response.aiter_bytes():
            body += chunk
            if len(body) > MAX_BYTES:
                raise ToolError(f"{url} is over the limit of {MAX_BYTES // 10**6} MB.")
        media_type = response.headers.get("Content-Type", "").partition(";")[0].strip().lower()
        return Page(bytes(body), media_type, response.charset_encoding)


async def _public_target(host: str, scheme: str) -> str:
    """Returns where to connect to, or raises ToolError if the host is private."""
    try:
        address = await asyncio.to_thread(public_address, host)
    except PrivateHostError as error:
        raise ToolError(str(error)) from None
    if http.has_proxy(scheme):
        return host  # The proxy looks the name up.
    if not address:
        raise ToolError(f"There is no host {host}, or there is no network.")
    return address


async def readable(page: Page) -> str:
    """Returns HTML as Markdown, and other text as it is. Raises ToolError."""
    is_html = "html" in page.media_type or re.match(rb"(?i)\s*<(!doctype html|html)", page.body)
    text = await asyncio.to_thread(_decoded, page, is_html=bool(is_html))
    if "\0" in text or re.match(
        r"(image/(?!svg)|audio/|video/|application/(pdf|zip))", page.media_type
    ):
        raise ToolError(f"That is not text, but {page.media_type or 'binary data'}.")
    return await html_text.convert(text) if is_html else text


def _decoded(page: Page, *, is_html: bool) -> str:
    from bs4 import UnicodeDammit

    declared = [page.charset] if page.charset else []
    return UnicodeDammit(page.body, declared, is_html=is_html).unicode_markup or ""
