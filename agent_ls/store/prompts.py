"""Reads the prompts of stored chats, as the history of an input.

With no history file of its own, a prompt is stored once, without keys, and goes with its chat.
"""

import contextlib
import itertools
import json
from collections.abc import Iterator

from agent_ls.settings.paths import Paths
from agent_ls.store import archive
from agent_ls.store.log import SessionLog

_MAX_CHATS = 50
_MAX_PROMPTS = 500


def recent_prompts(paths: Paths) -> list[str]:
    """Returns the prompts of this project's last chats, the latest first. It blocks."""
    logs = itertools.islice(archive.own_logs(paths), _MAX_CHATS)
    prompts = (text for log in logs for text in [*_texts(log)][::-1])
    return list(dict.fromkeys(itertools.islice(prompts, _MAX_PROMPTS)))


def _texts(log: SessionLog) -> Iterator[str]:
    with contextlib.suppress(OSError), log.path.open("rb") as file:
        for line in (line for line in file if line.startswith(b'{"accepted":')):
            with contextlib.suppress(ValueError):
                match json.loads(line):
                    case {"accepted": {"content": [{"text": str(text)}, *_]}} if text.strip():
                        yield text
