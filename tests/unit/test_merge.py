"""The three-way merge that lets undo keep later edits."""

from hypothesis import given
from hypothesis import strategies as st

from agent_ls.util.merge import merge

# Few different lines, so that many repeat.
texts = st.lists(st.sampled_from([b"a\n", b"b\n", b"\n", b"c\r\n"]), max_size=8).map(b"".join)


@given(texts, texts)
def test_a_change_by_one_side_or_the_same_by_both_is_taken(base, changed):
    assert merge(base, changed, base) == merge(base, base, changed) == changed
    assert merge(base, changed, changed) == changed


@given(texts, texts, texts)
def test_the_order_of_the_sides_does_not_matter(base, one, other):
    assert merge(base, one, other) == merge(base, other, one)


@given(texts, texts)
def test_changes_that_are_apart_are_both_taken(first, last):
    merged = merge(b"1\n2\n3\n4\n", first + b"2\n3\n4\n", b"1\n2\n3\n" + last)

    assert merged == first + b"2\n3\n" + last


def test_changes_that_touch_and_binary_contents_conflict():
    assert merge(b"a\nb\n", b"A\nb\n", b"a\nB\n") is None
    assert merge(b"a\n\0\nc\n", b"A\n\0\nc\n", b"a\n\0\nC\n") is None
