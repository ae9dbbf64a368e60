"""Masking and restoring is the identity, and leaves no value to be seen."""

import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_ls.masking.masks import BadPlaceholder, Masks
from agent_ls.masking.occurrences import redact
from agent_ls.masking.placeholders import PLACEHOLDER
from agent_ls.masking.secret import Secret

# Few letters, so that values overlap and hold one another.
LOOKALIKES = ["[secret:k:1]", "[secret:k:2]", "[not-secret:k:1]", "[not-not-secret:j:1]"]
BITS = [
    "a",
    "b",
    "ab",
    "abab",
    "1",
    " ",
    "\n",
    '"',
    "…",
    "[",
    "]",
    "not-",
    "[secret:",
    ":k:9]",
    "é",
]
TEXTS = st.lists(st.sampled_from(BITS + LOOKALIKES), max_size=30).map("".join)
VALUES = st.lists(st.lists(st.sampled_from(BITS + LOOKALIKES), max_size=7).map("".join), max_size=5)


def knowing(*values, kind="k"):
    masks = Masks()
    masks.learn(Secret(value, kind, "from a test") for value in values)
    return masks


def restore(masks, text):
    return masks.restore(text, lambda masked, _: masked.text)


def document(data, values):
    pieces = data.draw(st.lists(TEXTS | st.sampled_from([*values, ""]), max_size=6))
    return "".join(pieces)


@settings(derandomize=True, database=None, max_examples=400, deadline=None)
@given(VALUES, st.data())
def test_restoring_undoes_masking(values, data):
    masks, text = knowing(*values), document(data, values)

    masked = masks.mask(text, is_data=True)

    assert restore(masks, masked) == text
    assert masked.count("\n") == text.count("\n")
    assert masks.mask(text, is_data=True) == masked
    visible = PLACEHOLDER.sub("\0", masked)
    long = [value.strip() for value in values if len(value.strip()) >= 6 and "\n" not in value]
    # An escape adds a `not-` of its own.
    assert not [v for v in long if v in visible and not v.isdigit() and "not-" not in v]


@settings(derandomize=True, database=None, max_examples=150, deadline=None)
@given(VALUES, VALUES, st.data())
def test_a_placeholder_keeps_its_meaning_through_later_values_and_a_resume(first, later, data):
    masks, text, stored = knowing(*first), document(data, first), []
    masked = masks.mask(text, is_data=True)
    masks.store(stored.extend)

    resumed = Masks()
    resumed.load(stored, str)
    assert resumed.mask(text, is_data=True) == masked
    resumed.learn(Secret(value, "k", "") for value in later)
    other = document(data, [*first, *later])
    assert restore(resumed, resumed.mask(other, is_data=True)) == other
    assert restore(resumed, masked) == text


@pytest.mark.parametrize(
    ("values", "text", "masked"),
    [
        (["abcd1234", "1234wxyz"], "abcd1234wxyz 1234wxyz", "[secret:k:1] [secret:k:2]"),
        (["hunter2", "hunter2-long"], "hunter2-long -phunter2", "[secret:k:1] -p[secret:k:2]"),
        (
            ["Ann"],
            r"Ann's Annex \nAnn 是Ann",
            r"[secret:k:1]'s Annex \n[secret:k:1] 是[secret:k:1]",
        ),
        (["12345678"], "12345678 0123456789", "[secret:k:1] 0123456789"),
        (['p"ss wörd'], r'p"ss wörd p\"ss w\u00f6rd', "[secret:k:1] [secret:k:2]"),
        (["p@ss/word"], "db://me:p%40ss%2Fword@host", "db://me:[secret:k:1]@host"),
        (["line one\r\nline two"], "a:1:line one\n+line two", "a:1:[secret:k:1]\n+[secret:k:2]"),
        (["0123456789abcdefghij"], "x 0123456789ab…", "x [secret:k:1]…"),
        (
            ["0123456789abcdefghij"],
            "012345678\n[9 bytes left out]\nbcdefghij x",
            "[secret:k:1]\n[9 bytes left out]\n[secret:k:2] x",
        ),
        (["0123456789abcdefghij"], "0123456789 is no piece", "0123456789 is no piece"),
        (["production-7"], "production\n[db]\nproduction", "production\n[db]\nproduction"),
        (
            ["0123456789abcdefghij"],
            "f:1:[9 characters cut]3456789abcde[5 characters cut]",
            "f:1:[9 characters cut][secret:k:1][5 characters cut]",
        ),
        (
            ["a b&c/d"],
            r"a+b%26c%2Fd a b\u0026c/d a b&amp;c/d",
            " ".join(f"[secret:k:{n}]" for n in (1, 2, 3)),
        ),
        (["", "  "], "a  b", "a  b"),
    ],
)
def test_what_is_replaced(values, text, masked):
    assert knowing(*values).mask(text, is_data=True) == masked


def test_a_models_own_placeholders_stay_even_if_a_value_is_a_part_of_them():
    masks = knowing("hunter2", "secret", "1")
    shown = masks.mask("hunter2", is_data=True)

    assert masks.mask(f"{shown} secret", is_data=False) == f"{shown} [secret:k:2]"


def test_any_name_makes_a_placeholder_that_is_read_back():
    for kind in ("e-mail address", "]:[", "电话", "x" * 100):
        masks = knowing("hunter2", kind=kind)
        masked = masks.mask("hunter2", is_data=True)
        assert (bool(PLACEHOLDER.fullmatch(masked)), restore(masks, masked)) == (True, "hunter2")


@pytest.mark.parametrize(
    "text",
    [
        *("[secret:k:2]", "[secret:K:1]", "secret:k:1", r"\[secret:k:1\]", "<secret:k:1>"),
        *("%5Bsecret%3Ak%3A1%5D", "[SECRET:k:1]", "[secret: k:1]", "[secret:k]"),
    ],
)
def test_a_placeholder_that_would_be_written_as_it_is_raises(text):
    masks = knowing("hunter2")
    masks.mask("hunter2", is_data=True)

    with pytest.raises(BadPlaceholder, match=re.escape("[secret:")):
        restore(masks, f"key={text}")


def test_a_providers_key_that_has_changed_does_not_take_over_its_placeholder():
    masks, stored = knowing("old-key"), []
    masks.mask("old-key", is_data=True)
    masks.store(stored.extend)
    labelled = replace(stored[0], secret=Secret("[K]", "k", ""), texts={"[secret:k:1]": "[K]"})

    resumed = knowing("new-key")
    resumed.load([labelled], lambda text: text.replace("[K]", "new-key"))

    assert resumed.mask("new-key", is_data=True) == "[secret:k:2]"
    with pytest.raises(BadPlaceholder):
        restore(resumed, "[secret:k:1]")


def test_the_log_wins_over_a_placeholder_that_could_not_be_stored():
    here, elsewhere, stored = knowing("ann-lee"), knowing("bob-ray"), []
    assert here.mask("ann-lee", is_data=True) == elsewhere.mask("bob-ray", is_data=True)
    elsewhere.store(stored.extend)

    here.load(stored, str)

    assert here.mask("bob-ray ann-lee", is_data=True) == "[secret:k:1] [secret:k:2]"


def test_redacting_leaves_no_end_of_keys_that_overlap():
    assert redact("abcd1234wxyz!", {"abcd1234": "[A]", "1234wxyz": "[B]"}) == "[A]!"


def test_redacting_finds_a_short_password_within_a_word():
    assert redact("pin=x4821y", {"4821": "[pin]"}) == "pin=x[pin]y"
