from agent_ls.util import html_text

PAGE = "<h1>A &amp; B</h1><script>track()</script><!-- <p>no --><p>One <b>two</b></p>"
PLAIN = ["[This page is too complex for Markdown, so it is plain text.]", "A & B", "One two"]


async def test_a_page_that_takes_too_long_comes_as_plain_text(monkeypatch):
    monkeypatch.setattr(html_text, "CONVERT_SECONDS", 0.01)

    assert (await html_text.convert(PAGE + '<a b="' * 90_000)).splitlines() == PLAIN


async def test_a_page_with_very_many_tags_comes_as_plain_text():
    assert (await html_text.convert(PAGE + "<!--" * 1_000_000)).splitlines() == PLAIN
