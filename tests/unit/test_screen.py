"""Output that was drawn for a terminal comes out as a person would read it."""

import random

import pytest

from agent_ls.util.linear_regex import LinearRegex
from agent_ls.util.screen import MAX_ROW_CHARS, MAX_ROWS, Decoder, Screen
from agent_ls.workspace.command_output import CommandOutput

DRAWN = {
    "colours": ("\x1b[1;31mred\x1b[0m \x1b[38:5:196mé\x1b(B\x1b[m\n", "red é\n"),
    "a link and a title": ("\x1b]8;;http://a\x1b\\a\x1b]8;;\x1b\\\x1b]0;t\x07\n", "a\n"),
    "CRLF": ("a \r\nb\r\r\nc", "a \nb\nc"),
    "a percentage": ("get\n\r 1%\r50%\r100%\ndone\n", "get\n100%\ndone\n"),
    "a frame that ends in CR": ("1/3\r2/3\r3/3\r", "3/3"),
    "a bar that is blanked": ("ok\n[==> ]\r      \r", "ok\n"),
    "pip's spinner": ("Building ... -\b \b\\\b \b|\b \bdone\n", "Building ... done\n"),
    "a manual's bold": ("N\bNA\bA _\bx\n", "NA x\n"),
    "npm": ("\x1b[?25l⠙\x1b[1G\x1b[0K⠹\x1b[1G\x1b[0Kadded 1\n\x1b[?25h", "added 1\n"),
    "cargo": (
        "Compiling a\nBuilding [> ] 0/2\r\x1b[KCompiling b\nBuilding [=>] 1/2\r\x1b[KFinished\n",
        "Compiling a\nCompiling b\nFinished\n",
    ),
    "docker": (
        "a: Waiting\nb: Waiting\n\x1b[2A\x1b[2K\ra: 5MB\r\x1b[2B\x1b[1A\x1b[2K\rb: Done\r\x1b[1B"
        "\x1b[2A\x1b[2K\ra: Done\r\x1b[2BPulled\n",
        "a: Done\nb: Done\nPulled\n",
    ),
    "a frame that shrinks": (
        "top\nRUNS a\nRUNS b\n" + "\x1b[2K\x1b[1A" * 2 + "\x1b[2K\x1b[GPASS\n",
        "top\nPASS\n",
    ),
    "curl's meter in the middle of its data": (
        '\r  0   0{\n "id": 7\r 50  4k --:--\r100  8k --:--\n1}\n',
        '  0   0{\n "id": 7\n100  8k --:--\n1}\n',
    ),
    "lines that end in CR": (
        "name,qty\rapples,3\rpears,4\rfig,5\r",
        "name,qty\napples,3\npears,4\nfig,5",
    ),
    "frames with no number": ("Copying a\rCopying b\rCopying c\n", "Copying a\nCopying c\n"),
    "erasing downwards": ("top\n1\n2\n\x1b[2F\x1b[Jend\n", "top\nend\n"),
    "a saved cursor": ("at \x1b7 1%\x1b899%\n", "at 99%\n"),
    "clearing loses nothing": ("error\x1b[2J\x1b[3J\x1b[Hagain\n\x1bcmore", "error\nagain\nmore"),
    "other controls stay": ("a\0b\tc\x0c\n", "a\0b\tc\x0c\n"),
    "a title that never ends": ("\x1b]0;title\nnext\n", "0;title\nnext\n"),
}


def read(chunks):
    decoder, screen = Decoder(), Screen()
    final = "".join(screen.write(decoder.decode(chunk)) for chunk in chunks)
    return final + screen.write(decoder.decode(b"", is_last=True)) + screen.finish()


def bytewise(data):
    return [data[i : i + 1] for i in range(len(data))]


@pytest.mark.parametrize(("drawn", "expected"), DRAWN.values(), ids=DRAWN)
def test_what_was_drawn_reads_the_same_however_it_is_split(drawn, expected):
    assert read([drawn.encode()]) == read(bytewise(drawn.encode())) == expected


def test_any_output_reads_the_same_however_it_is_split_and_has_no_control_left():
    pieces = [*"ab é😀\n\n\r\b\x1b[];0129ABCDGHJKm78\x07\\", "\x1b[", "\x1b[2A", "\x1b[K", "\r\n"]
    chance = random.Random(1)
    for _ in range(1500):
        data = "".join(chance.choices(pieces, k=40)).encode()
        whole = read([data])
        assert whole.rstrip() == read(bytewise(data)).rstrip(), data
        assert not set(whole) & set("\x1b\r\b\x07�"), data


def test_plain_text_is_unchanged_whatever_its_lines_and_chunks():
    chance = random.Random(2)
    for _ in range(30):
        lengths = chance.choices([0, 5, 80, 3 * MAX_ROW_CHARS], [20, 50, 50, 1], k=3 * MAX_ROWS)
        data = "\n".join("x" * length for length in lengths).encode()
        size = chance.choice([7, 1000, 65536])
        assert read(data[i : i + size] for i in range(0, len(data), size)) == data.decode()


def test_a_frame_is_redrawn_below_more_lines_than_the_screen_has():
    log = "line\n" * (5 * MAX_ROWS)

    assert read([f"{log}old\nold\n\x1b[2Anew\nnew\n".encode()]) == f"{log}new\nnew\n"


def test_a_reader_gets_each_line_once_and_a_redrawn_one_again(tmp_path):
    output = CommandOutput(tmp_path / "all.txt", 100_000)

    def after(data):
        output.add(data)
        return output.take_unread().text.strip("\n")

    assert [after(b"one\ntw"), after(b"o\n10%"), after(b""), after(b"\r20%")] == [
        *("one\ntw", "o\n10%", "", "20%")
    ]
    assert after(b"\n" + b"x\n" * 500) == "\n".join("x" * 500)
    output.finish()
    assert (output.has_unread, after(b"")) == (False, "")


@pytest.mark.parametrize(
    ("pattern", "why"),
    [("(", "unclosed group"), ("(?=a)", "look-around"), ("(.{0,100}a){100}", "repeats too much")],
)
def test_a_pattern_that_is_not_usable_says_why(pattern, why):
    with pytest.raises(ValueError, match=why):
        LinearRegex(pattern)
