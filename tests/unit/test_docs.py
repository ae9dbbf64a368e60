"""The docs agree with the source, and their links work."""

import json
import re

from jsonschema import Draft202012Validator

from agent_ls.rules.programs.git import READ_ONLY_ACTIONS
from agent_ls.rules.programs.registry import READ_ONLY_PROGRAMS
from agent_ls.settings.schema.file import Limits, SettingsFile
from agent_ls.settings.schema.hooks import HookEntry
from tests.support.project import REPOSITORY


def page(name):
    return (REPOSITORY / "docs" / name).read_text()


def test_every_settings_snippet_fits_the_schema():
    validator = Draft202012Validator(json.loads(page("settings.schema.json")))
    pages = "".join(path.read_text() for path in (REPOSITORY / "docs").rglob("*.md"))
    snippets = [json.loads(text) for text in re.findall(r"```json\n(.*?)```", pages, re.S)]
    settings = [s for s in snippets if s.keys() & set(SettingsFile.key_names())]

    assert len(settings) > 5
    assert [error.message for s in settings for error in validator.iter_errors(s)] == []
    assert not validator.is_valid({"hooks": {"PreTolUse": []}})


def test_every_setting_and_read_only_command_is_documented():
    for name, words in (
        (
            "reference/settings.md",
            [*SettingsFile.key_names(), *(f"limits.{key}" for key in Limits.key_names())],
        ),
        ("reference/hooks.md", set(HookEntry.key_names()) - {"description"}),
        ("reference/shell-commands.md", [*READ_ONLY_PROGRAMS, *READ_ONLY_ACTIONS]),
    ):
        assert [word for word in words if f"`{word}" not in page(name)] == []


def test_links_lead_somewhere():
    for path in [*REPOSITORY.glob("*.md"), *(REPOSITORY / "docs").rglob("*.md")]:
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text()):
            target = path.parent / name if name else path
            assert target.exists(), (path.name, name)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
                slugs = [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
                assert anchor in slugs, (path.name, name, anchor)
