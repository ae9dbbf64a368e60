"""Turns what a program draws for a terminal into the text that a person would read there."""

import codecs
import re

# How far up the cursor can go. Rows above these are final.
MAX_ROWS = 100
# A longer row is final as far as it goes, which bounds the cost of overwriting one.
MAX_ROW_CHARS = 4096
# Moving right makes spaces, so a few bytes must not make very many.
_MAX_JUMP = 200
# How a move goes down and right, by its last character.
_DIRECTIONS = {
    **dict.fromkeys("AFM", (-1, 0)),
    **dict.fromkeys("BE", (1, 0)),
    **dict.fromkeys("CG", (0, 1)),
    **dict.fromkeys("D\x08", (0, -1)),
}

_MOVE = r"\x1b(?:\[([0-9]{0,5})(?:;[0-9]{0,5})?([A-HJKfsu])|([78Mc]))"
_STRING = r"[\]PX^_][^\x07\x1b\n]{0,2000}"
_SEQUENCE = r"\[[0-?]{0,100}[ -/]{0,4}"
# Colours, titles, links' addresses, bells and whatever else leaves the text as it is.
_DECORATION = re.compile(
    r"[\x07\x0e\x0f]|\x1b(?!\[[0-9]{0,5}(?:;[0-9]{0,5})?[A-HJKfsu]|[78Mc])"
    rf"(?:{_SEQUENCE}[@-~]|{_STRING}(?:\x07|\x1b\\)|[ -/]{{0,4}}[0-~])?"
)
_UNFINISHED = re.compile(rf"\x1b(?:{_SEQUENCE}|{_STRING}\x1b?|[ -/]{{0,4}})\Z")
_LONGEST_UNFINISHED = 2003
_PROGRESS = re.compile(r"\d ?%|\d ?/ ?\d|\.\.\.|…|^\W*$|^\[[-=#> .]+\]|^[\u2800-\u28ff]|--:--")
_MAX_FRAME_CHARS = 300
_CONTROL = re.compile(rf"[\r\x08]|{_MOVE}")


class Decoder:
    """Decodes one stream for a `Screen`, and takes its colours out.

    A character or an escape sequence can be split between chunks, so its start is held back.
    """

    def __init__(self) -> None:
        self._utf8 = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._held = ""

    def decode(self, data: bytes, *, is_last: bool = False) -> str:
        text = self._held + self._utf8.decode(data, is_last)
        unfinished = _UNFINISHED.search(text, max(0, len(text) - _LONGEST_UNFINISHED))
        end = unfinished.start() if unfinished and not is_last else len(text)
        text, self._held = text[:end], text[end:]
        has_decoration = any(start in text for start in "\x1b\x07\x0e\x0f")
        return _DECORATION.sub("", text) if has_decoration else text


class Screen:
    """The last rows of a program's output, which it can still overwrite.

    Unlike a terminal it wraps no line, and clearing it only starts a new line, so that nothing is
    lost but the frames that were drawn over.
    """

    def __init__(self) -> None:
        self._rows = [""]
        self._row = self._column = 0
        # The saved cursor. Its row is counted with those that have left at the top.
        self._saved: tuple[int, int] | None = None
        self._rows_gone = 0
        self._final: list[str] = []
        # The most rows that have been redrawn at once, and whether the last row has been.
        self._frame_height = 0
        self._is_row_redrawn = False
        # The cursor has returned to the start of a row that is no progress frame.
        self._keeps_row = False
        # The first word of the row before, if that was kept so. A frame would repeat it.
        self._kept_start: str | None = None

    def write(self, text: str) -> str:
        """Draws text from a `Decoder`, and returns the text that has become final."""
        text, position = text.replace("\r\n", "\n"), 0
        if any(start in text for start in "\r\x08\x1b"):
            for control in _CONTROL.finditer(text):
                self._print(text[position : control.start()])
                self._obey(control[2] or control[3] or control[0], int(control[1] or 0))
                position = control.end()
        self._print(text[position:])
        final, self._final = "".join(self._final), []
        return final

    def finish(self) -> str:
        """Returns all that was not final yet, and starts afresh."""
        text = self.text
        self._rows_gone += len(self._rows) - 1
        self._rows, self._row, self._column = [""], 0, 0
        self._is_row_redrawn, self._keeps_row, self._kept_start = False, False, None
        return text

    @property
    def text(self) -> str:
        """The rows that are not final, without those at the end that were blanked."""
        rows = list(self._rows)
        while len(rows) > self._row + 1 and not (rows[-1] + rows[-2]).strip(" "):
            rows.pop()
        if self._is_row_redrawn and not rows[-1].strip(" "):
            rows[-1] = ""
        return "\n".join(rows)

    def split_at_frame(self) -> tuple[str, str]:
        """Returns `text` in two parts: what seems to stay, and what the program keeps redrawing."""
        text, height = self.text, max(self._frame_height, self._is_row_redrawn)
        if not height:
            return text, ""
        steady = sum(len(row) + 1 for row in self._rows[:-height])
        return text[:steady], text[steady:]

    def _print(self, text: str) -> None:
        if not text:
            return
        # Only so many lines can meet a row that exists. Any further ones are new.
        *lines, rest = text.split("\n", len(self._rows) - self._row)
        for line in lines:
            self._overwrite(line)
            self._next_row()
        if "\n" in rest:
            # The first piece may hold many lines, and leaves at once.
            self._rows[-1:] = rest.rsplit("\n", MAX_ROWS)
            self._row, self._column = len(self._rows) - 1, len(self._rows[-1])
        else:
            self._overwrite(rest)
        self._scroll()

    def _overwrite(self, text: str) -> None:
        if text:
            if self._keeps_row:
                self._next_row()
                self._kept_start = _first_word(self._rows[-2])
            row, start = self._rows[self._row], self._column
            self._column += len(text)
            self._rows[self._row] = row[:start].ljust(start) + text + row[self._column :]

    def _next_row(self) -> None:
        self._row, self._column, self._keeps_row = self._row + 1, 0, False
        if self._row == len(self._rows):
            self._rows.append("")
            self._is_row_redrawn, self._kept_start = False, None

    def _scroll(self) -> None:
        if (extra := len(self._rows) - MAX_ROWS) > 0:
            self._final.append("\n".join(self._rows[:extra]) + "\n")
            del self._rows[:extra]
            self._row = max(0, self._row - extra)
            self._rows_gone += self._final[-1].count("\n")
        if self._column > MAX_ROW_CHARS:
            self._final.append(self.finish())

    def _obey(self, command: str, number: int) -> None:
        """Carries out a control character, or the escape sequence that ends in this letter."""
        self._keeps_row = command == "\r" and (self._keeps_row or self._is_in_data())
        match command:
            case "\r":
                self._column = 0
                self._is_row_redrawn |= self._row == len(self._rows) - 1
            case "s" | "7":
                self._saved = self._rows_gone + self._row, self._column
            case "u" | "8":
                if self._saved:
                    self._go_to(self._saved[0] - self._rows_gone, self._saved[1])
            case "K":
                self._erase_in_row(number)
            case "J" if number == 0:
                self._erase_in_row(0)
                del self._rows[self._row + 1 :]
            case "H" | "f" | "J" | "c":
                self._go_below_all()
            case _:
                count = min(max(1, number), _MAX_JUMP)
                down, right = _DIRECTIONS[command]
                start = {"E": 0, "F": 0, "G": -1}.get(command, self._column)
                self._go_to(self._row + down * count, start + right * count)

    def _is_in_data(self) -> bool:
        """Returns whether the cursor is in a last row that does not look like a progress frame.

        A program that sees no terminal may draw its meter on stderr in the middle of a line on
        stdout, as curl does. That line must not be lost.
        """
        if self._row < len(self._rows) - 1:
            return False
        row = self._rows[-1]
        is_repeat = self._kept_start and self._kept_start == _first_word(row)
        is_frame = self._is_row_redrawn or is_repeat or _PROGRESS.search(row)
        return len(row) > _MAX_FRAME_CHARS or not is_frame

    def _go_to(self, row: int, column: int) -> None:
        self._is_row_redrawn |= column < self._column
        row = min(max(0, row), len(self._rows) - 1)
        if row < self._row:
            # One more, since a frame often grows by a row.
            self._frame_height = max(self._frame_height, len(self._rows) - row + 1)
        self._row, self._column = row, min(max(0, column), MAX_ROW_CHARS)

    def _erase_in_row(self, part: int) -> None:
        """Erases after the cursor for 0, up to it for 1, and else the whole row."""
        row, column = self._rows[self._row], self._column
        kept = {0: row[:column], 1: row[column + 1 :].rjust(len(row))}
        self._rows[self._row] = kept.get(part, "")

    def _go_below_all(self) -> None:
        self._row, self._column = len(self._rows) - 1, 0
        if self._rows[-1]:
            self._next_row()
            self._scroll()


def _first_word(row: str) -> str | None:
    word = re.match(r" *+([^\W\d]{3,}+)[ :]", row)
    return word and word[1]
