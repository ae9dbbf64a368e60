"""Draws one chat's events, as they happen or from its log."""

import time
from collections.abc import Sequence
from pathlib import Path

from agent_ls.frontends.choices import with_shown_choices
from agent_ls.frontends.cli.chat.activity import Activity
from agent_ls.frontends.cli.chat.printer import Printer
from agent_ls.frontends.cli.chat.reply import ReplyPrinter
from agent_ls.frontends.cli.chat.results import CallResults
from agent_ls.frontends.cli.event_lines import EventLines
from agent_ls.protocol.content import text_of
from agent_ls.protocol.events import (
    Envelope,
    Event,
    FilesChanged,
    LengthContinued,
    Notice,
    QuestionAnswered,
    QuestionAsked,
    TextDelta,
    ThoughtDelta,
    ToolCalled,
    ToolFinished,
    ToolOutput,
    TurnEnded,
    TurnStarted,
    Usage,
)
from agent_ls.util.system import path_of_uri
from agent_ls.util.text import clip, counted, first_few
from agent_ls.workspace.changes.contents import name_of

_REPLAYED_TURNS = 5
_FAILURE_LINES = 15
_LIVE_OUTPUT_CHARS = 2000
_REMEDIES = {
    "retry": "/retry tries again.",
    "chooseModel": "Choose another with /model, and then /retry.",
    "setKey": "Set the key in your shell, and go on with: agent-ls chat --continue",
}


class Transcript:
    """Prints a chat's prompts, replies, calls and hooks, and keeps the activity up to date."""

    def __init__(self, root: Path, printer: Printer, activity: Activity) -> None:
        self._root, self._printer, self._activity = root, printer, activity
        self._lines = EventLines(root, "\u2022", _FAILURE_LINES)
        self.results = CallResults(printer, _FAILURE_LINES)
        self._reply = ReplyPrinter(printer, activity)
        self._is_reply_streaming = False
        self._open_turns: set[str | None] = set()
        self._questions: dict[str, QuestionAsked] = {}
        self._is_replaying = False

    def replay(self, events: Sequence[tuple[Envelope, Event]]) -> None:
        """Draws the last turns of a stored chat."""
        starts = [n for n, (_, event) in enumerate(events) if isinstance(event, TurnStarted)]
        if earlier := starts[:-_REPLAYED_TURNS]:
            self._printer.tell(f"Not shown: {counted(len(earlier), 'earlier turn')}.", "dim")
        self._is_replaying = True
        for envelope, event in events[starts[len(earlier)] if earlier else 0 :]:
            self.draw(envelope, event)
        self._is_replaying = False
        # A turn that has not ended is running in another window.
        self._end_turns(set(self._open_turns))

    def draw(self, envelope: Envelope, event: Event) -> None:
        self._follow_reply(envelope, event)
        lines = self._lines.of(envelope, event)
        # A background command may end in the middle of a sentence.
        if lines and not (isinstance(event, Notice) and self._is_reply_streaming):
            self._reply.finish()
        if isinstance(event, ToolFinished):
            self.results.print_output(event)
        for line in lines:
            is_verbatim = isinstance(event, ToolCalled | ToolFinished)
            (self._printer.tell if is_verbatim else self._printer.tell_prose)(*line)
        self._draw_turn_event(envelope, event)
        self._draw_call_event(event)

    def _follow_reply(self, envelope: Envelope, event: Event) -> None:
        if isinstance(event, ThoughtDelta | TextDelta | ToolCalled | TurnEnded):
            self._activity.is_thinking = isinstance(event, ThoughtDelta)
        if envelope.parent_call_id:
            return
        if isinstance(event, TextDelta):
            self._reply.add(event)
        if isinstance(event, TextDelta | LengthContinued | Usage | TurnEnded):
            self._is_reply_streaming = isinstance(event, TextDelta | LengthContinued)

    def _draw_turn_event(self, envelope: Envelope, event: Event) -> None:
        match event:
            case TurnStarted():
                self._reply.finish()
                if not self._open_turns:
                    self.results.begin_turn()
                self._open_turns.add(envelope.turn_id)
                self._activity.waiting.pop(envelope.turn_id or "", None)
                self._activity.started_at = self._activity.started_at or time.monotonic()
                prompt = clip(text_of(event.content), 2000).replace("\n", "\n  ")
                self._printer.tell(f"\n> {prompt}", "bold cyan")
            case FilesChanged(files=[_, *_]):
                self._reply.finish()
                self._printer.tell(self._summary_of(event), "dim")
            case TurnEnded():
                self._end_turns({envelope.turn_id})
                if hint := event.remedy and _REMEDIES.get(event.remedy.action):
                    self._printer.tell(f"  {hint}", "dim")

    def _draw_call_event(self, event: Event) -> None:
        match event:
            case ToolCalled():
                self.results.note_call(event)
            case ToolOutput():
                outputs = self._activity.outputs
                so_far = outputs.get(event.call_id, "") + event.text
                outputs[event.call_id] = so_far[-_LIVE_OUTPUT_CHARS:]
            case ToolFinished():
                self._activity.outputs.pop(event.call_id, None)
                self.results.print_changes(event)
            case QuestionAsked():
                self._reply.finish()
                self._questions[event.question_id] = event
                if self._is_replaying:
                    self._printer.tell(f"  {event.title}", "yellow")
                else:
                    self.results.note_question(event)
            case QuestionAnswered() if question := self._questions.pop(event.question_id, None):
                self._printer.tell(f"  {_answer_in_words(question, event)}", "yellow")

    def _end_turns(self, turn_ids: set[str | None]) -> None:
        self._open_turns -= turn_ids
        if not self._open_turns:
            self._reply.finish()
            self._activity.started_at = None

    def _summary_of(self, changed: FilesChanged) -> str:
        files = changed.files
        names = first_few(name_of(self._root, str(path_of_uri(file.uri))) for file in files)
        count = counted(len(files) + (changed.omitted or 0), "file")
        added, removed = sum(f.added for f in files), sum(f.removed for f in files)
        return f"Changed {count} (+{added} -{removed}): {names}"


def _answer_in_words(question: QuestionAsked, answer: QuestionAnswered) -> str:
    if answer.is_unanswered or answer.is_withdrawn:
        return "Not answered."
    if question.kind == "agent" and answer.option_id == "allow":
        return f"You answered: {answer.note}"
    labels = {option.id: option.label for option in with_shown_choices(question).options}
    note = f' ("{answer.note}")' if answer.note else ""
    return f"You chose: {labels.get(answer.option_id, answer.option_id)}{note}"
