"""Prints what tool calls put out and changed."""

import textwrap

from agent_ls.frontends.cli.chat.printer import Printer
from agent_ls.frontends.cli.console import diff_lines
from agent_ls.frontends.wording import other_changes
from agent_ls.protocol.events import ToolCalled, ToolFinished
from agent_ls.protocol.questions import Question
from agent_ls.util.text import clip, counted

_DIFF_LINES = 40
_OUTPUT_CHARS = 2000
# The tools whose result is for the user as much as for the model, with how many lines to show.
_SHOWN_RESULTS = {"run_shell_command": 5, "write_todos": 30}
_INDENT = "    "


class CallResults:
    """Prints the end of a call's output and the start of its diff. It keeps the rest for a turn."""

    def __init__(self, printer: Printer, failure_lines: int) -> None:
        """`failure_lines` is how much of a failed call's output the transcript prints itself."""
        self._printer, self._failure_lines = printer, failure_lines
        self._calls: dict[str, ToolCalled] = {}
        # The diffs that questions have shown, by call.
        self._shown_diffs: dict[str | None, str | None] = {}
        self._cut: dict[str, ToolFinished] = {}

    def begin_turn(self) -> None:
        self._calls, self._shown_diffs, self._cut = {}, {}, {}

    def note_call(self, call: ToolCalled) -> None:
        self._calls[call.call_id] = call

    def note_question(self, question: Question) -> None:
        self._shown_diffs[question.call_id] = question.diff

    def print_output(self, result: ToolFinished) -> None:
        call, lines = self._calls.get(result.call_id), result.shown_output.rstrip().split("\n")
        if result.status != "ok":
            if len(lines) > self._failure_lines:
                self._cut[result.call_id] = result
        elif count := _SHOWN_RESULTS.get(call.name if call else ""):
            end = "\n".join(lines[-count:])
            if len(lines) > count or len(end) > _OUTPUT_CHARS:
                self._cut[result.call_id] = result
            if earlier := len(lines[:-count]):
                self._tell(f"… {counted(earlier, 'earlier line')} (/output)", "dim")
            self._tell(clip(end, _OUTPUT_CHARS), "dim")

    def print_changes(self, result: ToolFinished) -> None:
        if (diff := _diff_of(result)) and diff != self._shown_diffs.get(result.call_id):
            lines = diff_lines(diff)
            for line in lines[:_DIFF_LINES]:
                self._tell(*line)
            if more := len(lines[_DIFF_LINES:]):
                self._cut[result.call_id] = result
                self._tell(f"… {counted(more, 'more line')} (/output)", "dim")

    def print_diff(self, diff: str) -> None:
        for line in diff_lines(diff):
            self._tell(*line)

    def print_cut(self) -> None:
        """Prints in full the results of the last turn that were cut."""
        if not self._cut:
            self._printer.tell("  Nothing of the last turn was cut.", "cyan")
        for call_id, result in self._cut.items():
            call = self._calls.get(call_id)
            self._printer.tell(f"\u2022 {result.title or (call.title if call else '')}", "bold")
            self._tell(result.shown_output.rstrip(), "")
            if diff := _diff_of(result):
                self.print_diff(diff)

    def _tell(self, text: str, style: str) -> None:
        self._printer.tell(textwrap.indent(text, _INDENT), style)


def _diff_of(result: ToolFinished) -> str:
    others = (file.diff for file in other_changes(result) if not file.is_put_back)
    return "".join(filter(None, [result.diff, *others]))
