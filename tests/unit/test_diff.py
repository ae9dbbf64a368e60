import random
import re

import pytest
from rapidfuzz.distance import LCSseq

from agent_ls.tools.base import ToolError
from agent_ls.tools.builtin.editing.text_edit import replace_text
from agent_ls.util import diff
from agent_ls.util.merge import merge
from agent_ls.util.text import split_lines, unified_diff


def patched(old, patch):
    """Applies a unified diff, and checks each header and each line of context."""
    lines, new, position = split_lines(old), [], 0
    for hunk in re.split(r"(?m)^(?=@@)", patch)[1:]:
        header, *body = re.findall(r"[^\n]*\n(?:\\ No newline at end of file\n)?", hunk)
        body = [line.removesuffix("\n\\ No newline at end of file\n") for line in body]
        before, after = ([line[1:] for line in body if line[0] != mark] for mark in "+-")
        numbers = re.fullmatch(r"@@ -(\d+),?(\d*) \+(\d+),?(\d*) @@\n", header).groups()
        start, count, new_start, new_count = (int(number or 1) for number in numbers)
        start -= bool(count)
        new += lines[position:start]
        assert lines[start : start + count] == before
        assert (new_start - bool(new_count), new_count) == (len(new), len(after))
        new, position = new + after, start + count
    return "".join(new + lines[position:])


def edited_texts(seed):
    rng = random.Random(seed)
    kinds = rng.choice([2, 5, 1000])

    def lines(most):
        return [f"{rng.randrange(kinds)}\n" for _ in range(rng.randrange(most))]

    old = lines(120)
    new = list(old)
    for _ in range(rng.randrange(8)):
        start, other = rng.randint(0, len(new)), rng.randint(0, len(old))
        new[start : start + rng.randrange(4)] = rng.choice([lines(4), old[other : other + 20]])
    return ("".join(each).removesuffix(rng.choice(["", "\n"])) for each in (old, new))


def changed(old, new):
    return sum(s.end - s.start + s.new_end - s.new_start for s in diff.differences(old, new))


@pytest.mark.parametrize("window", [8, 30, 2000])
def test_applying_a_diff_gives_the_new_text(window, monkeypatch):
    monkeypatch.setattr(diff, "_WINDOW_LINES", window)
    for seed in range(400):
        old, new = edited_texts(seed)
        assert patched(old, unified_diff("a", old, new)) == new, seed


def test_a_short_files_diff_is_the_smallest():
    for seed in range(300):
        old, new = map(split_lines, edited_texts(seed))
        assert changed(old, new) == len(old) + len(new) - 2 * LCSseq.similarity(old, new), seed


def test_a_new_and_a_deleted_file():
    assert unified_diff("a", None, "x\n") == "--- /dev/null\n+++ a\n@@ -0,0 +1 @@\n+x\n"
    assert unified_diff("a", "x\ny\n", None) == "--- a\n+++ /dev/null\n@@ -1,2 +0,0 @@\n-x\n-y\n"
    assert unified_diff("a", None, "") == ""


# The inputs from here on are so large that quadratic work on them would not end.


def test_a_lock_file_differs_only_in_the_replaced_lines():
    old = split_lines("".join(f'"p{n}": {{\n"dev": {n % 2},\n}},\n' for n in range(30_000)))
    new = [line.replace(": 1,", ": 0,") for line in old]
    assert changed(old, new) == 30_000


def test_a_few_edits_among_repeated_lines_stay_a_few():
    rng = random.Random(1)
    old = ["moved", *(rng.choice("abc") for _ in range(50_000))]
    new = [*old[1:], "moved"]
    for _ in range(50):
        new.insert(rng.randrange(len(new)), "a")
    new[25_000:25_000] = ["added"] * 5000
    assert changed(old, new) <= 5100


def test_many_changes_on_both_sides_merge():
    base = b"".join(b"%d\nours\n-\ntheirs\n-\n" % number for number in range(10_000))
    sides = (base.replace(word, word.upper()) for word in (b"ours", b"theirs"))
    assert merge(base, *sides) == base.upper()


@pytest.mark.parametrize(
    ("text", "old"),
    [("ab\n" * 300_000, "ab\n" * 100_000 + "c"), (" " * 1_000_000, "\nc")],
    ids=["repeated lines", "spaces"],
)
def test_a_miss_in_a_repetitive_file_ends(text, old):
    with pytest.raises(ToolError, match="not in the file"):
        replace_text(text, old, "new", False, lambda _: False)


@pytest.mark.parametrize("separator", ["\n", " "])
def test_a_miss_in_a_large_file_shows_the_nearest_text(separator):
    text = separator.join(f"total_{n} = add(total_{n - 1}, {n * 7})" for n in range(50_000))
    with pytest.raises(ToolError, match=re.escape("total_30001 = add(total_30000, 210007)")):
        replace_text(text, "total_30001 = sum(total_30000, 210007)", "", False, lambda _: False)


def test_replacing_all_stops_at_the_limit_of_a_files_size():
    with pytest.raises(ToolError, match="over the limit of 20 MB"):
        replace_text("a" * 1_000_000, "a", "b" * 1_000_000, True, lambda _: False)
