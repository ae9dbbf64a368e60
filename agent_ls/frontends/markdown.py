"""A chat as Markdown: for export, and for editors that have no chat view."""

import asyncio
import re
from collections.abc import Iterable, Iterator, Sequence

from agent_ls.frontends.wording import changed_files, other_changes, sandbox_lines, summarize
from agent_ls.protocol.content import FileBlock, TextBlock
from agent_ls.protocol.events import (
    Envelope,
    Event,
    QuestionAnswered,
    QuestionAsked,
    TextDelta,
    ToolCalled,
    ToolFinished,
    TurnStarted,
    events_from_wire,
)
from agent_ls.util.jsonc import Json
from agent_ls.util.markdown import escaped, fenced
from agent_ls.util.system import path_of_uri
from agent_ls.util.text import clip

_MAX_OUTPUT_CHARS = 2000
_CODE = re.compile(r"(?s)(```.*?(?:```|\Z)|`[^`\n]*`)")


async def to_markdown(title: str, joined: Sequence[Json]) -> str:
    """Returns a chat as one document, from events whose deltas `join_deltas` has joined."""
    return await asyncio.to_thread(_document, title, events_from_wire(joined))


def _document(title: str, events: Iterable[tuple[Envelope, Event]]) -> str:
    blocks, labels = [f"# {escaped(title)}"], {}
    for envelope, event in events:
        if isinstance(event, QuestionAsked):
            labels = {option.id: option.label for option in event.options}
        for block in filter(None, _blocks(event, labels)):
            blocks.append(re.sub(r"(?m)^", "> ", block) if envelope.parent_call_id else block)
    return "\n\n".join(blocks) + "\n"


def summary_block(summary: str) -> str:
    """Returns an event's summary as a quote, with any further lines in a code block."""
    first, _, rest = summary.partition("\n")
    quote = f"> {escaped(first)}"
    return f"{quote}\n\n{fenced(rest)}" if rest else quote


def _blocks(event: Event, labels: dict[str, str]) -> Iterator[str | None]:
    """Yields an event's Markdown blocks. `labels` has the open question's options, by id."""
    match event:
        case TurnStarted():
            yield "## You"
            yield from (_inert(b.text) for b in event.content if isinstance(b, TextBlock))
            files = [path_of_uri(b.uri).name for b in event.content if isinstance(b, FileBlock)]
            yield f"Attached: {escaped(', '.join(files))}" if files else None
            yield "## Agent"
        case TextDelta():
            yield _inert(event.text)
        case ToolCalled():
            yield f"**{escaped(event.title)}**"
        case ToolFinished():
            yield None if event.status == "ok" else f"{event.status.capitalize()}:"
            yield (
                fenced(event.diff, "diff")
                if event.diff
                else fenced(clip(event.output, _MAX_OUTPUT_CHARS))
            )
            yield "\n".join(
                f"- {escaped(line)}" for line in (*sandbox_lines(event), *changed_files(event))
            )
            diffs = "".join(file.diff or "" for file in other_changes(event))
            yield fenced(diffs, "diff") if diffs else None
        case QuestionAsked():
            yield f"**Question:** {escaped(event.title)}"
            yield from (fenced(text) for text in (event.message, event.command) if text)
            # A diff about trust can have thousands of lines, which would bury the chat.
            yield fenced(event.diff, "diff") if event.diff and event.kind != "trust" else None
        case QuestionAnswered(is_unanswered=True) | QuestionAnswered(is_withdrawn=True):
            yield "**Not answered.**"
        case QuestionAnswered():
            yield f"**Answer:** {escaped(labels.get(event.option_id, event.option_id))}"
            yield fenced(event.note) if event.note else None
        case _ if summary := summarize(event):
            yield summary_block(summary.text)


def _inert(markdown: str) -> str:
    """Escapes HTML and images, which a preview would fetch, and leaves other Markdown alone."""
    pieces = _CODE.split(markdown.strip())
    pieces[::2] = (
        re.sub(r"\\.|(<|(?<=!)\[)", lambda m: f"\\{m[0]}" if m[1] else m[0], p) for p in pieces[::2]
    )
    # A reply that was cut inside a block of code must not swallow what follows.
    closing_fence = "\n```" if markdown.count("```") % 2 else ""
    return "".join(pieces) + closing_fence
