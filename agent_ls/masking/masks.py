"""All that one chat keeps from its models: values, their placeholders, and hidden lines."""

import hashlib
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from agent_ls.masking import placeholders
from agent_ls.masking.hidden_lines import HiddenLines
from agent_ls.masking.occurrences import Span, cut_pieces, joined, occurrences, spellings
from agent_ls.masking.placeholders import MISSPELLED, OPENING, PLACEHOLDER
from agent_ls.masking.secret import Secret, StoredSecret

# A shorter line of a longer value, such as a closing brace, would garble other text.
_MIN_LINE_CHARS = 4


class BadPlaceholder(ValueError):
    """A text has a placeholder that stands for nothing. The message is for the model."""


@dataclass(frozen=True)
class Masked:
    """What one placeholder stands for."""

    placeholder: str
    # The secret's value, one line or spelling of it, or a piece that a cut left.
    text: str
    secret: Secret

    @property
    def is_plain(self) -> bool:
        """Whether the text means the same in a command and in any quotes."""
        return bool(re.fullmatch(r"[\w@+=:,./-]+", self.text))


class Masks:
    """Turns one session's secrets into placeholders, and back. All of its agents share it.

    A placeholder that a model has seen never gets another meaning. Only one thread may call `mask`.
    """

    def __init__(self) -> None:
        self.lines = HiddenLines()
        # Whether the settings have secrets looked for.
        self.is_on = False
        # Paths that tools were given since the last request. They may be files of secrets.
        self.opened: list[Path] = []
        # The texts in the arguments of this turn's calls, while secrets are looked for.
        self.arguments: list[str] = []
        # The real paths of the files that `secrets.files` names.
        self.secret_files: frozenset[str] = frozenset()
        # The secrets that have been replaced in some request, each with its placeholders.
        self.masked: dict[Secret, list[str]] = {}
        # The values that a model wrote out before anything else named them, as it does with a
        # password that it makes up for a test. It may move and drop those.
        self.made_up: set[str] = set()
        # The texts to look for, in the order in which they became known, and the secret of each.
        self._values: list[str] = []
        self._secrets: dict[str, Secret] = {}
        self._by_text: dict[str, Masked] = {}
        self._by_placeholder: dict[str, Masked] = {}
        self._numbers: Counter[str] = Counter()
        # The placeholders of providers' keys that have changed, which stand for nothing now.
        self._retired: set[str] = set()
        self._unstored: list[Secret | Masked] = []

    @property
    def is_active(self) -> bool:
        """Whether requests are masked, and so whether a call can have placeholders."""
        return self.is_on or bool(self._values)

    @property
    def has_any(self) -> bool:
        """Whether there is any value or line that a write could destroy."""
        return bool(self._values) or self.lines.are_in_use

    def values_since(self, count: int) -> list[str]:
        """Returns the texts to look for, without the first `count` of them."""
        return self._values[count:]

    def learn(self, secrets: Iterable[Secret], *, is_kept: bool = False) -> None:
        """Masks these from now on. With `is_kept`, they are stored even if no request has them."""
        for secret in secrets:
            self.made_up.discard(secret.value)
            if self.knows(secret.value):
                continue
            new = [text for text in _texts_of(secret.value) if text not in self._secrets]
            self._secrets.update(dict.fromkeys(new, secret))
            self._values += new
            self._unstored += [secret] if new and is_kept else []

    def knows(self, value: str) -> bool:
        return value in self._secrets

    def mask(self, text: str, *, is_data: bool) -> str:
        """Returns the text with a placeholder for each value. No line is added or lost.

        In data, such as a file, what looks like a placeholder is escaped. In other text it is one.
        """
        values = self._values.copy()
        left_by_cuts = cut_pieces(text, values, may_be_a_part=is_data)
        spans = joined([*occurrences(text, values), *left_by_cuts])
        plain = placeholders.escape if is_data else str
        pieces, position = [], 0
        for start, end, value in spans if is_data else self._outside_placeholders(text, spans):
            pieces += plain(text[position:start]), self._placeholder(text[start:end], value)
            position = end
        return "".join([*pieces, plain(text[position:])])

    def restore(self, text: str, spell: Callable[[Masked, int], str]) -> str:
        """Undoes `mask`. `spell` gives the text for a placeholder at an offset.

        Raises BadPlaceholder, since one that is unknown or misspelled would be written as it is.
        """
        pieces, position = [], 0
        for opening in OPENING.finditer(text):
            pieces.append(self._checked(text[position : opening.start()]))
            whole = PLACEHOLDER.match(text, opening.start())
            if opening["escapes"]:
                pieces.append(placeholders.unescape(opening[0]))
                position = opening.end()
            elif whole and (known := self._by_placeholder.get(whole[0])):
                pieces.append(spell(known, whole.start()))
                position = whole.end()
            else:
                written = text[opening.start() : opening.start() + 60].partition("]")[0]
                raise BadPlaceholder(
                    f"{written}] stands for no value of this chat. Copy a placeholder exactly. "
                    'If you mean that very text, begin it with "[not-secret:".'
                )
        return "".join([*pieces, self._checked(text[position:])])

    def first_lost(self, old: str, new: str, path: Path) -> int | None:
        """Returns the number of a line of `old` whose value or hidden text `new` lacks, or None."""
        return self.lines.first_lost(old, new, path) or self.first_lost_value(old, new)

    def first_lost_value(self, old: str, new: str) -> int | None:
        """Returns the first line of `old` with a value of which `new` has fewer copies, or None."""
        values = [v for v in self._values.copy() if self._secrets[v].value not in self.made_up]
        spans = list(occurrences(old, values))
        counts = Counter(span.value for span in spans)
        lost = counts - Counter(span.value for span in occurrences(new, counts))
        first = min((span for span in spans if span.value in lost), default=None)
        return first and old.count("\n", 0, first.start) + 1

    def store(self, write: Callable[[list[StoredSecret]], None]) -> None:
        """Hands over what a resumed chat needs, and has not been stored yet."""
        if unstored := self._unstored.copy():
            by_secret: dict[Secret, dict[str, str]] = {}
            for each in unstored:
                if isinstance(each, Masked):
                    by_secret.setdefault(each.secret, {})[each.placeholder] = each.text
                else:
                    by_secret.setdefault(each, {})
            write([StoredSecret(s, texts, _digest(s.value)) for s, texts in by_secret.items()])
            del self._unstored[: len(unstored)]

    def load(self, stored: Iterable[StoredSecret], unredact: Callable[[str], str]) -> None:
        """Takes back what was stored.

        The log has a label in place of a provider's key, which `unredact` turns into the key.
        """
        # No model has seen these, and another window may have given their numbers away.
        for masked in [each for each in self._unstored if isinstance(each, Masked)]:
            self._remove(masked)
        for each in stored:
            secret = replace(each.secret, value=unredact(each.secret.value))
            if _digest(secret.value) != each.digest:
                self._retired.update(each.texts)
                continue
            self.learn([] if self.knows(secret.value) else [secret])
            for placeholder, text in each.texts.items():
                if placeholder not in self._by_placeholder:
                    self._add(Masked(placeholder, unredact(text), secret))

    def has_masked(self, value: str) -> bool:
        return value in self._by_text

    def _placeholder(self, text: str, value: str) -> str:
        if text not in self._by_text:
            secret = self._secrets[value]
            placeholder = self._next_placeholder(placeholders.kind_of(secret.kind))
            self._unstored.append(self._add(Masked(placeholder, text, secret)))
        return self._by_text[text].placeholder

    def _add(self, masked: Masked) -> Masked:
        self._by_text[masked.text] = self._by_placeholder[masked.placeholder] = masked
        self.masked.setdefault(masked.secret, []).append(masked.placeholder)
        return masked

    def _remove(self, masked: Masked) -> None:
        del self._by_text[masked.text], self._by_placeholder[masked.placeholder]
        self.masked[masked.secret].remove(masked.placeholder)
        self.masked = {secret: names for secret, names in self.masked.items() if names}
        self._unstored.remove(masked)

    def _next_placeholder(self, kind: str) -> str:
        while True:
            self._numbers[kind] += 1
            placeholder = placeholders.placeholder(kind, self._numbers[kind])
            if placeholder not in self._by_placeholder and placeholder not in self._retired:
                return placeholder

    def _outside_placeholders(self, text: str, spans: list[Span]) -> list[Span]:
        """Returns the spans without those inside a placeholder, as a value such as `secret` is."""
        inside = {
            offset
            for match in (PLACEHOLDER.finditer(text) if spans else ())
            if match[0] in self._by_placeholder
            for offset in range(*match.span())
        }
        return [span for span in spans if not {span.start, span.end - 1} <= inside]

    def _checked(self, text: str) -> str:
        for match in MISSPELLED.finditer(text):
            meant = placeholders.placeholder(match["kind"], match["number"])
            if meant in self._by_placeholder:
                raise BadPlaceholder(f"Write {meant} exactly so, with nothing escaped or left out.")
        return text


def _texts_of(value: str) -> Iterator[str]:
    """Yields what to look for. A value goes line by line, as searches and diffs show it."""
    lines = [line.strip() for line in value.strip().split("\n")]
    wanted = (line for line in lines if len(line) >= (_MIN_LINE_CHARS if lines[1:] else 1))
    yield from dict.fromkeys(spelling for line in wanted for spelling in spellings(line))


def _digest(value: str) -> str:
    return hashlib.sha256(value.encode(errors="replace")).hexdigest()[:16]
