"""Finds stored sessions by the words in their titles and text."""

import contextlib
import threading
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from agent_ls.protocol.private import FoundSession, SearchSessionsResult
from agent_ls.settings.paths import Paths
from agent_ls.store import archive
from agent_ls.store.joining import join_deltas
from agent_ls.store.log import SessionLog
from agent_ls.store.replay import SessionError, replay
from agent_ls.util.jsonc import Json
from agent_ls.util.text import one_line

MAX_RESULTS = 100
_CHARS_BEFORE_WORD = 30
# The other lines are most of a log, and are not parsed. Inside a JSON string, quotes are escaped.
_EVENT_TYPES = (b'"type":"text"', b'"type":"turnStarted"')
_EVENT_RECORDS = (b'{"event":', b'{"of":', b'{"more":')
_OTHER_RECORDS = (b'{"undo":', b'{"redo":')


@dataclass(frozen=True)
class _ChatText:
    """The prompts and replies of one chat."""

    # The log's modification time and size when it was read.
    stamp: tuple[int, int]
    text: str
    folded: str


class SessionSearch:
    """Searches one project's sessions, and keeps their text for the next keystroke."""

    def __init__(self, paths: Paths) -> None:
        self._paths = paths
        self._texts: dict[str, _ChatText] = {}
        # A search waits for the one before it, instead of reading the same logs beside it.
        self._lock = threading.Lock()

    def find(self, query: str) -> SearchSessionsResult:
        """Returns the sessions that have every word. It blocks, so call it in a thread."""
        words = _fold(query).split()
        by_title: list[FoundSession] = []
        by_text: list[FoundSession] = []
        with self._lock:
            for changed, log in self._newest_first():
                title = _fold(log.title)
                if not (missing := [word for word in words if word not in title]):
                    by_title.append(_found(log, changed))
                elif len(by_text) < MAX_RESULTS and (excerpt := self._excerpt_of(log, missing)):
                    by_text.append(_found(log, changed, excerpt))
                if len(by_title) == MAX_RESULTS:
                    break
        return SearchSessionsResult(sessions=[*by_title, *by_text][:MAX_RESULTS])

    def _newest_first(self) -> Iterator[tuple[int, SessionLog]]:
        """Yields this project's logs, and forgets the text of those that were deleted."""
        logs = archive.newest_first(self._paths)
        for session_id in self._texts.keys() - {log.session_id for _, log in logs}:
            del self._texts[session_id]
        return (each for each in logs if each[1].is_of_this_project())

    def _excerpt_of(self, log: SessionLog, words: Sequence[str]) -> str | None:
        """Returns a line that has the first word, or None unless the chat has them all."""
        chat = self._text_of(log)
        return _excerpt(chat, words[0]) if chat and all(w in chat.folded for w in words) else None

    def _text_of(self, log: SessionLog) -> _ChatText | None:
        with contextlib.suppress(OSError, SessionError):
            status, known = log.path.stat(), self._texts.get(log.session_id)
            stamp = status.st_mtime_ns, status.st_size
            if not known or known.stamp != stamp:
                with log.path.open("rb") as file:
                    events = replay(_needed(file), str(self._paths.root)).events
                text = unicodedata.normalize("NFC", "".join(_pieces(join_deltas(events))))
                known = self._texts[log.session_id] = _ChatText(stamp, text, text.casefold())
            return known
        return None


def _needed(lines: Iterable[bytes]) -> Iterator[bytes]:
    """Yields the lines that can hold a prompt or a reply, or take one back."""
    is_event_needed = False
    for line in lines:
        if line.startswith(b'{"event":'):
            is_event_needed = any(kind in line for kind in _EVENT_TYPES)
        elif line.startswith(b'{"of":'):
            is_event_needed = True
        if line.startswith(_OTHER_RECORDS) or (is_event_needed and line.startswith(_EVENT_RECORDS)):
            yield line


def _pieces(events: Sequence[Json]) -> Iterator[str]:
    """Yields the prompts and the main agent's replies, each starting on a new line."""
    for event in events:
        match event:
            case {"type": "text", "text": str(text)} if "parentCallId" not in event:
                yield text if event.get("isContinuation") else f"\n{text}"
            case {"type": "turnStarted", "content": list(blocks)}:
                for block in blocks:
                    match block:
                        case {"type": "text", "text": str(text)}:
                            yield f"\n{text}"


def _fold(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


def _excerpt(chat: _ChatText, word: str) -> str:
    """Returns the first line that has the word, from a little before it."""
    number = chat.folded.count("\n", 0, chat.folded.index(word))
    parts = chat.text.split("\n", number + 1)[number].split()
    index = next(i for i, part in enumerate(parts) if word in part.casefold())
    before = len(" ".join(parts[:index])) + parts[index].casefold().index(word)
    start = max(0, before - _CHARS_BEFORE_WORD)
    return one_line(("…" if start else "") + " ".join(parts)[start:])


def _found(log: SessionLog, changed: int, excerpt: str | None = None) -> FoundSession:
    return FoundSession(**dict(archive.summary_of(log, changed)), excerpt=excerpt)
