"""The last stage before a model: finds the secrets in a request, and masks them."""

import asyncio
import threading
from collections import Counter
from collections.abc import Callable

from agent_ls.channel import Channel
from agent_ls.masking.masked_request import MaskedRequests
from agent_ls.masking.masks import Masks
from agent_ls.masking.scanner import Scanner, Sources
from agent_ls.masking.secret import StoredSecret
from agent_ls.models.base import Request
from agent_ls.protocol.events import Notice
from agent_ls.util.text import counted, first_few
from agent_ls.workspace.workspace import Workspace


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
        self._warned: set[str] = set()
        self._shown_count = 0

    async def masked(self, request: Request, cache: MaskedRequests, channel: Channel) -> Request:
        """Returns the request as a model may get it. Raises PatternTooSlow."""
        masks, sources = self.masks, self._sources()
        if masks.is_on and not sources:
            channel.notice("warning", "Masking is off now. What it has found stays masked here.")
        masks.is_on, opened, masks.opened = sources is not None, masks.opened, []
        if not masks.is_active:
            return request

        def work() -> tuple[Request, list[str]]:
            with self._lock:
                texts = cache.new_texts(request, sources.patterns if sources else None)
                warnings = self._scanner.scan(sources, texts, opened) if sources else []
                return cache.masked(request), warnings

        masked, warnings = await asyncio.to_thread(work)
        # First, so that no reply can have a placeholder that a resumed chat would not know.
        masks.store(self._store)
        for warning in (each for each in warnings if each not in self._warned):
            self._warned.add(warning)
            channel.notice("warning", warning)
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
