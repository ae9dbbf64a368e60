"""A language server's edits, in each of the forms that real servers use."""

import random
import re

import pytest

from agent_ls.protocol.language import TextEdit
from agent_ls.tools.builtin.symbols.names import name_parts
from agent_ls.tools.builtin.symbols.rename_edits import Mismatch, Renaming
from tests.support.language_server import edit

SIZES = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


def random_text(rng):
    pieces = [*"é😀中 .(", "total", " total ", "tot", "x", "\n", "\r\n", "\f", "\u2028"]
    return "".join(rng.choices(pieces, k=30))


def edits_for(text, encoding):
    codec, size = SIZES[encoding]
    for number, line in enumerate(text.split("\n")):
        for match in re.finditer(r"\btotal\b", line):
            start = len(line[: match.start()].encode(codec)) // size
            yield TextEdit.model_validate(edit(number, start, start + 5, "sum"))


@pytest.mark.parametrize("encoding", SIZES)
def test_edits_in_any_order_and_unit_give_the_renamed_text(encoding):
    rng = random.Random(1)
    for _ in range(300):
        text = random_text(rng)
        edits = list(edits_for(text, encoding))
        rng.shuffle(edits)

        renamed = Renaming("total", "sum", encoding).apply(text, edits + edits[:1])

        assert renamed == re.sub(r"\btotal\b", "sum", text)


def test_edits_for_another_text_never_damage_other_words():
    rng, refused = random.Random(2), 0
    for _ in range(500):
        text = random_text(rng)
        edits = list(edits_for(rng.choice(["x", " ", "\n", "ab "]) + text, "utf-16"))
        try:
            renamed = Renaming("total", "sum").apply(text, edits)
        except Mismatch:
            refused += 1
        else:
            assert renamed.replace("sum", "").replace("total", "") == text.replace("total", "")
    assert refused > 100


@pytest.mark.parametrize(
    ("text", "edits", "renamed"),
    [
        ("{ total }", [edit(0, 2, 7, "total: totals")], "{ total: totals }"),
        ("export { total }", [edit(0, 9, 14, "totals as total")], "export { totals as total }"),
        ("Cart { total }", [edit(0, 7, 7, "totals: ")], "Cart { totals: total }"),
        ("x = total()", [edit(0, 9, 9, "s")], "x = totals()"),
        ("getTotal()", [edit(0, 0, 8, "getTotals")], "getTotals()"),
        (
            "a\r\ntotal\r\n",
            [
                {
                    "range": {
                        "start": {"line": 0, "character": 0},
                        "end": {"line": 2, "character": 0},
                    },
                    "newText": "a\ntotals\n",
                }
            ],
            "a\r\ntotals\r\n",
        ),
    ],
    ids=["shorthand", "alias", "insertion", "only the difference", "getter", "whole file"],
)
def test_real_servers_forms_are_renames(text, edits, renamed):
    assert (
        Renaming("total", "totals").apply(text, [*map(TextEdit.model_validate, edits)]) == renamed
    )


def test_an_edit_inside_a_longer_word_is_refused():
    with pytest.raises(Mismatch):
        Renaming("id", "key").apply("is_valid = 1", [TextEdit.model_validate(edit(0, 6, 8, "key"))])


def test_a_whole_file_that_would_take_back_a_change_is_refused():
    whole = TextEdit.model_validate(edit(0, 0, 99, "sum(old)"))

    with pytest.raises(Mismatch):
        Renaming("total", "sum").apply("total(new)", [whole])


@pytest.mark.parametrize(
    "name", ["Cart.total", "Cart::total(int)", "(*Cart).total", "Cart.total()", "Cart.total<T>"]
)
def test_names_are_read_as_servers_write_them(name):
    assert name_parts(name) == ["Cart", "total"]
