"""The private methods for the page that shows hooks' runs and tests."""

from typing import Literal

from pydantic import Field

from agent_ls.protocol.base import WireModel
from agent_ls.protocol.methods import Empty, Method

Tone = Literal["good", "warning", "bad"]


class PageButton(WireModel):
    """Something that the user can do from the page."""

    id: str
    label: str
    group: str | None = None
    """The words that lead into the label. Buttons that have the same ones form a row."""


class PageText(WireModel):
    """A text to show as it is, such as a hook's stdout."""

    name: str
    text: str


class PageSection(WireModel):
    """One run, case or call. All of its strings are plain text."""

    title: str
    tone: Tone
    aside: str = ""
    lines: list[str] = Field(default_factory=list)
    buttons: list[PageButton] = Field(default_factory=list)
    texts: list[PageText] = Field(default_factory=list)
    is_open: bool = True


class PageProgress(WireModel):
    """How far the runs have got."""

    done: int
    total: int


class HookPage(WireModel):
    """Replaces the page, for a client that announced `agentLs._hookPage`."""

    title: str
    lines: list[str] = Field(default_factory=list)
    buttons: list[PageButton] = Field(default_factory=list)
    sections: list[PageSection] = Field(default_factory=list)
    progress: PageProgress | None = None
    is_update: bool | None = None
    """True if the user did nothing to ask for it, so it is not brought to the front."""


class PressButtonParams(WireModel):
    """Does what a button of the current page says. Any new page comes by `agent/_hookPage`."""

    id: str


class PressButtonResult(WireModel):
    """A file for the client to open beside the page, if there is one."""

    uri: str | None = None
    line: int | None = None
    """Counted from 1."""


class ShowHookRunParams(WireModel):
    """Shows the page of one run, which an event names by `_runId`."""

    hook_id: str
    run_id: str | None = None
    """Without it, or if that run is no longer kept, the page lists the hook's runs."""


HOOK_PAGE = Method("agent/_hookPage", "notification to the client", HookPage, None)
PRESS_BUTTON = Method("agent/_pressButton", "request", PressButtonParams, PressButtonResult)
SHOW_HOOK_RUN = Method("agent/_showHookRun", "request", ShowHookRunParams, Empty)
