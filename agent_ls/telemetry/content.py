"""Makes attributes of the spans' content, with the secrets masked and the sizes bounded."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from agent_ls.masking.masks import Masks
from agent_ls.masking.occurrences import cut_pieces, joined, occurrences, spellings
from agent_ls.masking.scanner import Scanner, Sources
from agent_ls.telemetry.span import Span
from agent_ls.util.json_strings import strings_in, with_strings
from agent_ls.util.text import clip
from agent_ls.workspace.workspace import Workspace

MAX_TEXT_CHARS = 8_000
MAX_JSON_CHARS = 32_000
_MASKED = "[masked]"


class ContentFilter:
    """Masks one session's content for export. It lives as long as the session.

    The chat looks for secrets only before a request, and a turn can end without one. So this looks
    again, with a scanner of its own, which leaves the chat's placeholders as they are.
    """

    def __init__(self, workspace: Workspace, chat_masks: Masks) -> None:
        self._chat_masks, self._masks = chat_masks, Masks()
        self._scanner = Scanner(self._masks, workspace)

    def include(self, root: Span, sources: Sources | None, keys: Sequence[str]) -> None:
        """Adds each span's content to its attributes. Raises PatternTooSlow before it adds any.

        It blocks, so call it in a thread, and in only one at a time.
        """
        spans = root.walk()
        if sources:
            texts = ((text, False) for span in spans for text in strings_in(span.content))
            opened: list[Path] = self._chat_masks.opened.copy()
            self._scanner.scan(sources, texts, opened)
        values = [
            *(spelling for key in keys for spelling in spellings(key)),
            *self._chat_masks.values_since(0),
            *self._masks.values_since(0),
        ]
        for span in spans:
            for name, value in span.content.items():
                if value:
                    span.attributes[name] = self._attribute(value, values)

    def _attribute(self, value: Any, values: Sequence[str]) -> str:
        # Cut last, since half of a secret would not be found.
        safe = with_strings(value, lambda text: clip(self._masked(text, values), MAX_TEXT_CHARS))
        if isinstance(safe, str):
            return safe
        return clip(json.dumps(safe, ensure_ascii=False), MAX_JSON_CHARS)

    def _masked(self, text: str, values: Sequence[str]) -> str:
        if (lines := self._chat_masks.lines).are_in_use:
            text = "\n".join(_MASKED if lines.hides(line) else line for line in text.split("\n"))
        found = [*occurrences(text, values), *cut_pieces(text, values, may_be_a_part=True)]
        pieces, position = [], 0
        for start, end, _ in joined(found):
            pieces += text[position:start], _MASKED
            position = end
        return "".join([*pieces, text[position:]])
