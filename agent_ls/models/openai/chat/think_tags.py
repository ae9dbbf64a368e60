"""Separates the leading <think> block that a server with no reasoning parser leaves in text."""

from typing import Literal

from agent_ls.models.messages import Text, Thought

_OPENING, _CLOSING = "<think>", "</think>"
# A model can send nothing but blank lines, up to its output limit.
_MAX_HELD_CHARS = 1000


class ThinkTags:
    """Follows one reply's text, in which a tag may be split between chunks."""

    def __init__(self) -> None:
        self._state: Literal["before", "inside", "after"] = "before"
        # Text that may turn out to be the start of a tag.
        self._held = ""

    def split(self, delta: str, *, is_last: bool) -> list[Text | Thought]:
        """Returns a chunk's thought and text, and holds back what may be the start of a tag."""
        text, self._held, thought = self._held + delta, "", ""
        if self._state == "before":
            if text.lstrip().startswith(_OPENING):
                self._state, text = "inside", text.lstrip().removeprefix(_OPENING)
            elif _OPENING.startswith(text.lstrip()) and not is_last and len(text) < _MAX_HELD_CHARS:
                self._held, text = text, ""
            else:
                self._state = "after"
        if self._state == "inside":
            thought, closing, text = text.partition(_CLOSING)
            if closing:
                self._state = "after"
            elif not is_last and "<" in thought:
                start = thought.rindex("<")
                if _CLOSING.startswith(thought[start:]):
                    thought, self._held = thought[:start], thought[start:]
        return [part for part in (Thought(text=thought), Text(text=text)) if part.text]
