"""How the terminal chat splits and draws Markdown, and finds the files that a message mentions."""

import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_ls.frontends.cli.chat.markdown import Markdown, split_finished
from agent_ls.frontends.cli.chat.mentions import mention_being_typed, mention_of, mentioned_paths
from agent_ls.frontends.cli.chat.printer import Item, render

MARKS = [
    *("\n", "\n", "\n\n", "\n\n", " ", "    ", "- ", "1. ", "> ", "# ", "\n```\n", "`", "**", "~~"),
    *(
        "<",
        ">",
        "<b>",
        "<!-- ",
        "[",
        "]",
        "](x)",
        "![",
        "]: ",
        "|",
        "\n|-|-|\n",
        "\n---\n",
        "\n===\n",
    ),
    *("\x1b[2J", "\r", "&#13;", "&#x202e;", "\u202e", "\x9b", "word", "word"),
]
replies = st.lists(st.sampled_from(MARKS), max_size=40).map("".join)


def drawn(text, width=60):
    return re.sub(r"\x1b\[[\d;]*m", "", render([Item(text, None)], width))


def outline(text):
    return [(token.type, token.level, token.content.rstrip()) for token in Markdown(text).parsed]


@given(replies.map(lambda text: text.replace("\r", "")), st.data())
def test_a_reply_that_is_split_as_it_streams_has_the_same_blocks(reply, data):
    cut = data.draw(st.integers(0, len(reply)))

    finished, rest = split_finished(reply[:cut])

    assert finished + rest == reply[:cut]
    assert outline(finished) + outline(rest + reply[cut:]) == outline(reply)


def test_a_block_is_finished_once_a_line_of_the_next_has_come():
    assert split_finished("One.\n\nTwo.\nThr") == ("One.\n\n", "Two.\nThr")
    assert split_finished("```\na\n\nb\n")[0] == ""


@given(replies, st.sampled_from([1, 12, 60]))
def test_no_reply_controls_the_terminal(reply, width):
    assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]", drawn(reply, width))


@pytest.mark.parametrize(
    "reply",
    [
        "A List<hidden> of them",
        "<div>\nhidden\n</div>",
        "<!-- hidden -->",
        "[name]: http://hidden",
        "[text](http://hidden)",
        "| a | b |\n|-|-|\n| " + "x" * 90 + "hidden | c |",
        "- item\n\n  ```\n  " + "x" * 90 + "hidden\n  ```",
        "```\n" + "x" * 90 + "hidden\n```",
    ],
)
def test_no_text_is_hidden_or_cut(reply):
    assert "hidden" in re.sub(r"[\sc]", "", drawn(reply))


def test_a_name_with_underscores_is_no_bold_text():
    assert drawn("See __init__.py and **this**") == "\nSee __init__.py and this\n"


def test_a_long_line_of_code_can_be_copied():
    line = "command " + "--flag " * 20 + "end"

    assert drawn(f"```sh\n{line}\n```") == f"\n{line}\n"


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Fix @a.py, and (@src/).", ["a.py", "src"]),
        ('See @"my notes.md" and @a.py and @a.py', ["my notes.md", "a.py"]),
        ("What does @a.py's last line do?", ["a.py"]),
        ("Mail me@a.py about @nobody @. @ @\0 @" + "x" * 5000, []),
        ("`cat @a.py`\n```\n@src\n```", []),
    ],
)
def test_mentions(tmp_path, text, names):
    (tmp_path / "src").mkdir()
    for name in ("a.py", "my notes.md"):
        (tmp_path / name).touch()

    assert mentioned_paths(text, tmp_path) == [tmp_path / name for name in names]


def test_a_mention_is_completed_only_while_it_is_open():
    assert mention_being_typed('see @"my no') == ("my no", 7)
    assert mention_being_typed(f"see {mention_of('my notes.md')}") is None
    assert mention_being_typed("me@example") is None


def test_the_screen_appears_without_the_agent():
    code = "import sys, agent_ls.frontends.cli.chat.command; print('pydantic' in sys.modules)"

    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
