"""Asks a real server about an open file, as an editor does."""

from tests.e2e.hooks.test_hook_files import diagnose, edited, fixes, span


def marked(text, diagnostic):
    start, end = span(text, diagnostic["range"])
    return text[start:end]


def offered(project, name, text, words):
    """The fixes of the one diagnostic with these words: by title, the new text or the command."""
    document, diagnostics = diagnose(project, name, text)
    (diagnostic,) = [each for each in diagnostics if words in each["message"]]
    return fixes_of(project, document, text, diagnostic)


def fixes_of(project, document, text, diagnostic):
    return {
        action["title"]: action.get("command")
        or edited(text, action["edit"]["changes"][document["uri"]][0])
        for action in fixes(project, document, diagnostic)
        if action.get("diagnostics") == [diagnostic]
    }
