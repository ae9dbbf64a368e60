"""Gets a page within limits, and makes it readable. It loads on the first fetch."""

import asyncio
import re
import urllib.request
from dataclasses import dataclass

import httpx2

from agent_ls import __version__
from agent_ls.rules.hosts import addresses_of, is_private_address, looks_private
from agent_ls.tools.base import ToolError

MAX_BYTES = 5_000_000
TIMEOUT_SECONDS = 30
_MAX_REDIRECTS = 10
_HEADERS = {
    "User-Agent": f"agent-ls/{__version__}",
    "Accept": "text/markdown, text/html;q=0.9, */*;q=0.5",
    # A small compressed body can stand for gigabytes.
    "Accept-Encoding": "identity",
}
_NOT_CONTENT = ("script", "style", "noscript", "template", "svg", "nav", "iframe", "img")


@dataclass(frozen=True)
class Page:
    body: bytes
    media_type: str
    charset: str | None


async def get(address: str, *, may_be_private: bool) -> Page | str:
    """The page, or the address on another host to which it redirects."""
    url = httpx2.URL(address)
    try:
        client = await asyncio.to_thread(httpx2.AsyncClient, timeout=None, headers=_HEADERS)
        async with client, asyncio.timeout(TIMEOUT_SECONDS):
            for _ in range(_MAX_REDIRECTS):
                page = await _get_once(client, url, may_be_private)
                if isinstance(page, Page):
                    return page
                if (page.host, page.port) != (url.host, url.port) or page.scheme not in (
                    url.scheme,
                    "https",
                ):
                    return str(page)
                url = page
    except TimeoutError:
        raise ToolError(f"{address} did not arrive within {TIMEOUT_SECONDS} s.") from None
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError) as error:
        raise ToolError(f"Cannot fetch {address}: {error or type(error).__name__}") from None
    raise ToolError(f"{address} redirects more than {_MAX_REDIRECTS} times.")


async def _get_once(
    client: httpx2.AsyncClient, url: httpx2.URL, may_be_private: bool
) -> Page | httpx2.URL:
    host = url.raw_host.decode()
    target = url if may_be_private else url.copy_with(host=await _public_target(host, url.scheme))
    named = {"headers": {"Host": url.netloc.decode()}, "extensions": {"sni_hostname": host}}
    async with client.stream("GET", target, **named) as response:  # type: ignore[arg-type]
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
    """The address that was checked, so that a second look-up cannot give a private one."""
    addresses = await asyncio.to_thread(addresses_of, host)
    if looks_private(host) or any(map(is_private_address, addresses)):
        raise ToolError(f"{host} is a private address. It needs the rule WebFetch(domain:{host}).")
    if {scheme, "all"} & urllib.request.getproxies().keys():
        return host  # The proxy looks the name up.
    if not addresses:
        raise ToolError(f"There is no host {host}, or there is no network.")
    return min(addresses, key=lambda address: ":" in address)


def readable(page: Page) -> str:
    from bs4 import BeautifulSoup, UnicodeDammit
    from markdownify import MarkdownConverter

    is_html = "html" in page.media_type or re.match(rb"(?i)\s*<(!doctype html|html)", page.body)
    declared = [page.charset] if page.charset else []
    text = UnicodeDammit(page.body, declared, is_html=bool(is_html)).unicode_markup or ""
    if "\0" in text or re.match(
        r"(image/(?!svg)|audio/|video/|application/(pdf|zip))", page.media_type
    ):
        raise ToolError(f"That is not text, but {page.media_type or 'binary data'}.")
    if not is_html:
        return text
    soup = BeautifulSoup(text, "html.parser")
    for element in soup(_NOT_CONTENT):
        element.extract()
    try:
        markdown = MarkdownConverter(heading_style="ATX", escape_underscores=False).convert_soup(
            soup
        )
    except RecursionError:
        markdown = soup.get_text("\n")
    return re.sub(r"\n{4,}", "\n\n", markdown).strip()
