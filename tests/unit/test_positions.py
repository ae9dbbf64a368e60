"""Ranged changes give the text that the editor has."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lsprotocol import types
from pygls.workspace import PositionCodec

from agent_ls.frontends.lsp.positions import apply_changes

TEXTS = st.text("ab\r\n\f\v\x85\u2028é€😀", max_size=12)
UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


def position(text, offset, encoding):
    *earlier, line = re.split("\r\n|\r|\n", text[:offset])
    codec, size = UNITS[encoding]
    return types.Position(len(earlier), len(line.encode(codec)) // size)


def ranged(start, end, text):
    return types.TextDocumentContentChangePartial(types.Range(start, end), text)


@pytest.mark.parametrize("encoding", UNITS)
@settings(max_examples=300)
@given(first=TEXTS, data=st.data())
def test_any_series_of_changes_gives_the_editors_text(encoding, first, data):
    text, changes = first, []
    for new in data.draw(st.lists(TEXTS, max_size=5)):
        if data.draw(st.integers(0, 9)) == 9:
            changes.append(types.TextDocumentContentChangeWholeDocument(text := new))
            continue
        # No position is between a CR and its LF.
        offsets = st.sampled_from(
            [i for i in range(len(text) + 1) if text[i - 1 : i + 1] != "\r\n"]
        )
        start, end = sorted((data.draw(offsets), data.draw(offsets)))
        changes.append(ranged(position(text, start, encoding), position(text, end, encoding), new))
        text = text[:start] + new + text[end:]

    assert apply_changes(first, changes, PositionCodec(encoding)) == text


def test_a_position_past_the_end_of_a_line_or_the_text_means_that_end():
    line_end, text_end = types.Position(0, 99), types.Position(99, 5)
    changes = [ranged(line_end, line_end, "!"), ranged(text_end, text_end, "?")]

    assert apply_changes("a\r\nb", changes, PositionCodec("utf-16")) == "a!\r\nb?"
