"""The last stage before a model: finds the secrets in a request, and masks them."""

import asyncio
import json
import threading
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from typing import TypeVar

from agent_ls.channel import Channel
from agent_ls.masking.masked_request import MaskedRequests
from agent_ls.masking.masks import Masks
from agent_ls.masking.scanner import Scanner, Sources, TextToScan
from agent_ls.masking.secret import StoredSecret
from agent_ls.models.base import Request
from agent_ls.protocol.events import Notice
from agent_ls.util.json_strings import strings_in, with_strings
from agent_ls.util.text import counted, first_few
from agent_ls.workspace.workspace import Workspace

T = TypeVar("T")


class Masker:
    """Masks all the requests of one session, or of one trial of a hook, and tells the user."""

    def __init__(
        self,
        workspace: Workspace,
        sources: Callable[[], Sources | None],
        store: Callable[[list[StoredSecret]], None] = lambda _: None,
        on_sent: Callable[[Request, str], None] = lambda *_: None,
    ) -> None:
        """`sources` gives None while the setting is off. `on_sent` also gets the provider."""
        self.masks, self.on_sent = Masks(), on_sent
        self._scanner = Scanner(self.masks, workspace)
        self._sources, self._store = sources, store
        # Not asyncio's, because a cancelled request's thread runs on.
        self._lock = threading.Lock()
        self._warnings: list[str] = []
        self._shown_count = 0
        # The main agent's cache, which lasts from turn to turn.
        self.main_requests = MaskedRequests(self.masks)

    async def masked(self, request: Request, cache: MaskedRequests, channel: Channel) -> Request:
        """Returns the request as a model may get it. Raises PatternTooSlow."""
        sources = self._sources()
        patterns = sources and sources.patterns
        texts, mask = cache.new_texts(request, patterns), partial(cache.masked, request, patterns)
        return await self._run(sources, texts, mask, channel) or request

    async def masked_json(self, text: str, channel: Channel) -> str:
        """Masks the strings in some JSON, whose escapes would hide values from the patterns."""

        def texts() -> Iterable[TextToScan]:
            yield from ((each, False) for each in strings_in(json.loads(text)))

        def mask() -> str:
            masked = with_strings(json.loads(text), partial(self.masks.mask, is_data=False))
            return json.dumps(masked, ensure_ascii=False, separators=(",", ":"))

        return await self._run(self._sources(), texts(), mask, channel) or text

    async def mask_arguments(self) -> None:
        """Gives placeholders to the secrets in the turn's calls. Raises PatternTooSlow.

        A turn that ends early makes no request with its last calls, and a report masks only what
        has a placeholder.
        """
        masks = self.masks
        texts, masks.arguments, opened = masks.arguments, [], masks.opened.copy()
        if not (sources := self._sources()):
            return

        def work() -> None:
            with self._lock:
                self._warnings += self._scanner.scan(sources, ((t, True) for t in texts), opened)
                for text in texts:
                    masks.mask(text, is_data=False)

        await asyncio.to_thread(work)

    def unload(self) -> None:
        self.main_requests = MaskedRequests(self.masks)

    async def _run(
        self,
        sources: Sources | None,
        texts: Iterable[TextToScan],
        mask: Callable[[], T],
        channel: Channel,
    ) -> T | None:
        """Looks for secrets, and masks, in a thread. Returns None if masking is not in use."""
        masks = self.masks
        if masks.is_on and not sources:
            channel.notice("warning", "Masking is off now. What it has found stays masked here.")
        masks.is_on, opened, masks.opened = sources is not None, masks.opened, []
        if not masks.is_active:
            return None

        def work() -> T:
            with self._lock:
                if sources:
                    self._warnings += self._scanner.scan(sources, texts, opened)
                return mask()

        masked = await asyncio.to_thread(work)
        # First, so that no reply can have a placeholder that a resumed chat would not know.
        masks.store(self._store)
        while self._warnings:
            channel.notice("warning", self._warnings.pop(0))
        self._show_count(channel)
        return masked

    def forget_shown(self) -> None:
        """Has the next request show the count again, since an undo can remove its notice."""
        self._shown_count = 0

    def _show_count(self, channel: Channel) -> None:
        if len(self.masks.masked) == self._shown_count:
            return
        kinds = Counter(secret.kind for secret in list(self.masks.masked))
        self._shown_count = count = kinds.total()
        names = first_few((f"{k} ({n})" if n > 1 else k for k, n in kinds.items()), limit=5)
        message = f"Masked {counted(count, 'value')} in this chat: {names}. /secrets has more."
        channel.emit(Notice(severity="info", message=message, masked_count=count))
