"""How a reply reads in a narrow sidebar, where its links lead, and the errors that edits cause."""

import pytest
from playwright.sync_api import expect

from tests.support.replies import call, say, shell

TABLES = """\
| Function | Responsibility | Calls | Status |
|---|---|--:|:-:|
| `calculate_total` | Adds up the prices, then applies each discount in turn | 1,204 | done |
| `round_half_even` | Rounds<br>to cents | 7 | ~~broken~~ |
| `refund` | Uncharacteristically slow | 31 | open |

| Key | Meaning |
|---|---|
| `tax` | The rate that is added to every price in the basket |
| `zone` | Where it ships |
"""
REPORT = """\
# Checkout

## Plan

- [x] Read the code
  - [ ] Mend the rounding, which takes more than one line to say
  - A plain item
- [ ] Ship it

### Sources

See [the guide][guide] (https://docs.example.invalid/a/very/long/path/that/cannot/fit/on/a/line),
www.example.invalid and ![a chart](https://example.invalid/chart.png), but not README.md.[^1]

> [!WARNING]
> Prices are <b>floats</b>.

> A quote, with [a command](command:workbench.action.quit).

1. First
   ```sh
   make test
   ```
2. Second

[^1]: A footnote.

[guide]: https://example.invalid/guide
"""
OVERFLOW = "element => element.scrollWidth - element.clientWidth"
LINE_COUNT = """(cell) => {
    const range = document.createRange();
    range.selectNodeContents(cell);
    return range.getClientRects().length;
}"""


def test_a_wide_table_scrolls_in_its_own_box_by_keyboard(editor):
    window, boxes = editor.window, editor.window.chat.get_by_role("group", name="Table")
    editor.model.script(say(TABLES))

    window.send("Compare them")
    expect(boxes).to_have_count(2)
    window.wait_until_idle()

    assert boxes.first.evaluate(OVERFLOW) > 0
    assert boxes.last.evaluate(OVERFLOW) == 0
    assert window.chat.locator(".log").evaluate(OVERFLOW) == 0
    assert boxes.get_by_role("cell", name="Uncharacteristically").evaluate(LINE_COUNT) <= 2
    expect(boxes.get_by_role("cell", name="1,204")).to_have_css("text-align", "right")
    window.screenshot("answer-tables")
    boxes.last.focus()
    window.press("Shift+Tab")
    expect(boxes.first).to_be_focused()
    window.press("ArrowRight")
    expect(boxes.first).not_to_have_js_property("scrollLeft", 0)


def test_a_streamed_reply_reads_as_on_github(editor):
    window, reply = editor.window, editor.window.chat.locator(".markdown")
    editor.model.script(say(*(REPORT[start : start + 7] for start in range(0, len(REPORT), 7))))

    window.send("Report")

    links = reply.get_by_role("link")
    expect(links.first).to_have_attribute("href", "https://example.invalid/guide")
    expect(links).to_contain_text(["the guide", "/on/a/line", "www.example.invalid", "a chart"])
    expect(links).to_have_count(4)
    expect(reply.get_by_role("checkbox", disabled=True)).to_have_count(3)
    expect(reply.get_by_role("checkbox", checked=True)).to_have_count(1)
    expect(reply.locator("li").first).to_have_css("list-style-type", "none")
    expect(reply.locator("img, b")).to_have_count(0)
    assert window.chat.locator(".log").evaluate(OVERFLOW) == 0
    window.screenshot("answer-report")


def test_a_reference_is_a_link_while_it_names_a_file(editor):
    window, links = editor.window, editor.window.chat.locator(".markdown").get_by_role("link")
    for name in ("refs/Makefile", "refs/build", "refs/a/twin.py", "refs/b/twin.py", "größe 1.txt"):
        editor.write(name, "one\ntwo\nthree\n")
    reply = "Makefile:2 and `twin.py:3` build [this](<größe 1.txt>) for Node.js, not later.py:1."
    # After a tool call, the server lists the files anew.
    editor.model.script(call("list_directory", dir_path="refs"), say(reply))
    window.send("Where is it?")
    expect(links).to_have_text(["Makefile:2", "twin.py:3", "this"])
    window.screenshot("answer-references")

    links.first.press("Enter")
    expect(window.tab("Makefile")).to_be_visible()
    expect(window.status).to_contain_text("Ln 2,")
    links.nth(1).click()
    window.wait_for_pick("Open twin.py")
    window.screenshot("answer-which-file")
    window.pick_row("refs/b/twin.py").click()
    expect(window.page.locator(".breadcrumbs-control .folder")).to_have_text(["refs", "b"])
    expect(window.status).to_contain_text("Ln 3,")

    editor.model.script(shell("rm größe*; touch refs/later.py"), say("Swapped."))
    window.send("Swap them")
    expect(links).to_have_text(["Makefile:2", "twin.py:3", "later.py:1"])


@pytest.mark.parametrize(
    ("name", "text", "error"),
    [
        ("first.json", '{"a": 1}\n', "Value expected"),
        ("first.ts", "export const a = 1;\n", "Expression expected"),
    ],
)
def test_the_first_edit_of_a_checked_file_reports_its_new_error(editor, name, text, error):
    window = editor.window
    # An edit waits only 1.5 s for the checker, which a busy machine can outlast.
    for number in range(5):
        path = f"{number}-{name}"
        # An error that is there already shows when the checker has started.
        window.open_file(editor.write(path, f"{text})"))
        expect(window.page.locator(".squiggly-error").first).to_be_visible()
        edit = call("replace", file_path=path, old_string="1", new_string="")
        editor.model.script(call("read_file", file_path=path), edit, say(f"Oops {number}."))

        window.send(f"Break {path}")

        expect(window.chat.locator(".markdown").last).to_have_text(f"Oops {number}.")
        window.wait_until_idle()
        if error in (result := editor.model.requests[-1].results[-1]):
            break
    assert error in result
