"""Reading in chunks and pages gives what reading the whole file would, however it is divided."""

import base64
import codecs
import random
import threading
from pathlib import Path

import pytest

from agent_ls.models.line_numbers import Numberer, after_edit, line_numbers
from agent_ls.models.messages import Message, ToolResult
from agent_ls.models.size import tokens_of
from agent_ls.tools.base import ToolError
from agent_ls.tools.builtin.reading import text_file, text_stream
from agent_ls.tools.builtin.reading.embedded_data import EditableText, without_data
from agent_ls.tools.builtin.reading.pages import page_of
from agent_ls.util.text import split_lines
from agent_ls.workspace.read_tracker import Fingerprint, ReadTracker
from agent_ls.workspace.workspace import Workspace

CODECS = {
    "utf-8": b"",
    "utf-8-sig": b"",
    "latin-1": b"",
    "utf-16-le": codecs.BOM_UTF16_LE,
    "utf-16-be": codecs.BOM_UTF16_BE,
    "utf-32-le": codecs.BOM_UTF32_LE,
}


def random_text(rng, alphabet=("a", "é", "😀", "\u010a", "\n", "\r\n", "\r", ",", "x" * 30)):
    return "".join(rng.choices(alphabet, k=rng.randrange(60)))


def in_chunks(rng, text):
    cuts = sorted(rng.randrange(len(text) + 1) for _ in range(rng.randrange(30)))
    return [text[a:b] for a, b in zip([0, *cuts], [*cuts, len(text)], strict=True)]


def stream_of(path, file, needed=None, stop=None):
    workspace = Workspace(path.parent)
    return text_stream.text_stream(workspace, path, file, needed, stop or threading.Event())


@pytest.mark.parametrize("codec", CODECS)
def test_a_stream_has_the_text_that_an_edit_loads(tmp_path, monkeypatch, codec):
    rng, path = random.Random(codec), tmp_path / "file"
    for _ in range(60):
        monkeypatch.setattr(text_stream, "CHUNK_SIZE", rng.randint(1, 40))
        damage = b"\xff" * (codec == "utf-8" and rng.random() < 0.3)
        path.write_bytes(CODECS[codec] + random_text(rng).encode(codec, "ignore") + damage)
        whole = text_file.load(Workspace(tmp_path), path)
        lines = split_lines(whole.text)

        with text_stream.open_file(path) as file:
            stream = stream_of(path, file)
            for number in range(1, len(lines) + 1):
                assert "".join(stream.from_line(number)) == "".join(lines[number - 1 :])

        assert (stream.line_count, stream.is_garbled) == (len(lines), whole.is_garbled)
        assert stream.fingerprint == Fingerprint().adding(whole.text)


def test_what_is_appended_during_a_read_is_left_for_the_next(tmp_path):
    path = tmp_path / "log"
    path.write_bytes(b"one\ntwo\n")

    with text_stream.open_file(path) as file, path.open("ab", buffering=0) as writer:
        stream = stream_of(path, file)
        writer.write(b"three\n")

        assert (stream.line_count, "".join(stream.from_line(2))) == (2, "two\n")


def test_a_cancelled_read_stops_at_its_next_chunk(tmp_path):
    path, stop = tmp_path / "log", threading.Event()
    path.write_bytes(b"line\n" * text_stream.CHUNK_SIZE)

    with text_stream.open_file(path) as file:
        chunks = stream_of(path, file, stop=stop).from_line(1)
        next(chunks)
        stop.set()
        with pytest.raises(ToolError, match="cancelled"):
            next(chunks)


def test_a_huge_file_is_counted_only_as_far_as_is_needed(tmp_path, monkeypatch):
    monkeypatch.setattr(text_stream, "MAX_COUNTED_BYTES", 1000)
    path = tmp_path / "log"
    path.write_bytes(b"line\n" * 200_000)

    with text_stream.open_file(path) as file:
        start, end = stream_of(path, file, needed=1), stream_of(path, file)

    assert not start.is_count_exact
    assert 0 < start.line_count < end.line_count == 200_000


def test_the_pages_make_up_the_text_and_only_all_of_them_count_as_read(tmp_path):
    rng, path = random.Random(1), tmp_path / "file"
    for _ in range(300):
        text, limit, tracker = random_text(rng), rng.randint(5, 80), ReadTracker()
        lines, pages, first, part = split_lines(text), [], 1, 1
        while first <= len(lines):
            rest = "".join(lines[first - 1 :])
            page = page_of(path, in_chunks(rng, rest), first, None, part, limit)
            assert page == page_of(path, [rest], first, None, part, limit)
            assert len(page.text) <= limit + 1
            pages.append(page)
            first, part = (page.last_line + 1, 1) if part == page.parts else (first, part + 1)
        assert "".join(page.text for page in pages) == text.replace("\r\n", "\n")

        for page in rng.sample(pages, len(pages)):
            assert not tracker.knows(path, text)
            shown = page.rows[0].start, page.rows[-1].end
            tracker.mark_read(path, Fingerprint().adding(text), shown, len(lines))
        assert tracker.knows(path, text) == bool(text)


def test_the_same_base64_is_left_out_however_the_text_is_divided():
    rng = random.Random(2)
    for _ in range(300):
        path, text, count = Path(rng.choice(["a.md", "a.svg", "a.ipynb"])), "", rng.randrange(4)
        for _ in range(count):
            data = base64.encodebytes(rng.randbytes(rng.randint(200, 3000))).decode().strip()
            wrap = rng.choice(["", "\n", "\r\n  ", "&#10;", "\\n", '\\n",\n  "', " "])
            text += f'{random_text(rng)}"data:image/png;base64,{data.replace(chr(10), wrap)}'
            text += rng.choice(['"', ")\n"])
        editable = EditableText(path, text)

        pieces = list(without_data(path, in_chunks(rng, text)))

        shown = "".join(piece if isinstance(piece, str) else piece.mark for piece in pieces)
        assert shown.count("left out") == count
        assert shown == editable.with_marks(editable.text)
        assert editable.with_data(editable.with_stand_ins(shown)) == text
        assert editable.text.count("\n") == text.count("\n")


def numbered(text, numbers):
    message = Message(
        role="user", parts=(ToolResult(call_id="c", output=text, line_numbers=numbers),)
    )
    (sent,) = Numberer().numbered([message])
    assert tokens_of([message]) >= tokens_of([sent])
    return sent.parts[0].output.split("\n")


def test_after_any_edit_a_number_stands_only_before_that_very_line():
    rng = random.Random(3)
    for _ in range(1000):
        lines = rng.choices(["a", "b", "", "}", *"cdefghij"], k=rng.randint(1, 12))
        edited = [rng.choice([line] * 6 + ["masked", f"{line}\nadded"]) for line in lines]
        edited = [line for line in edited if rng.random() < 0.9]
        if rng.random() < 0.2:
            rng.shuffle(edited)
        old, new = "\n".join(lines), "\n".join(edited)

        sent = numbered(new, after_edit(old, line_numbers(range(7, 7 + len(lines))), new))

        pairs = [line.split("\t") for line in sent if "\t" in line]
        assert all(lines[int(number) - 7] == line for number, line in pairs)
        assert {line for line in edited if line and lines.count(line) == 1} <= {p[1] for p in pairs}
