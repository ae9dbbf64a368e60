"""Lays a report out for people. Stored text is never read as markup or as a control sequence."""

import sys
from collections.abc import Iterator, Sequence
from datetime import datetime

from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from agent_ls.frontends.cli.console import printable
from agent_ls.store.report.rows import BlockRow, CommandRow, CostRow, QuestionRow, Report
from agent_ls.util.text import counted, dollars

MAX_ROWS = 10
_MAX_CHARS = 200
_PIPED_COLUMNS = 80
# A cell is a count, a stored text, or lines that are laid out already.
_Cell = int | str | Text


def as_text(report: Report) -> str:
    """Returns the tables for stdout: styled and as wide as the terminal, if it is one."""
    is_terminal = sys.stdout.isatty()
    screen = Console(force_terminal=is_terminal, width=None if is_terminal else _PIPED_COLUMNS)
    with screen.capture() as captured:
        for part in _parts(report):
            # A path stays on one line, so that it can be copied.
            screen.print(part, soft_wrap=isinstance(part, Text))
    return "".join(f"{line.rstrip()}\n" for line in captured.get().splitlines())


def _parts(report: Report) -> Iterator[RenderableType]:
    since = report.since and datetime.fromisoformat(report.since).astimezone()
    yield Text(printable(report.folder or "All folders"), style="bold")
    period = f"Since {since:%Y-%m-%d %H:%M}" if since else "In all"
    if report.chats:
        counts = {"chat": report.chats, "turn": report.turns, "tool call": report.calls}
        yield Text(f"{period}: {', '.join(counted(n, noun) for noun, n in counts.items())}.")
        for section in (_what_ran, _blocks, _hooks, _questions, _costs):
            yield from section(report)
    else:
        limits = {"--since all": since, "--all-folders": report.folder}
        wider = [flag for flag, limit in limits.items() if limit]
        yield Text(f"{period}: no chats." + (f" Try {', or '.join(wider)}." if wider else ""))
    if report.problems:
        yield Text("\nLogs that were not read in full", style="bold")
        for problem in report.problems:
            yield Text(printable(f"{problem.path}\n  {problem.message}"))


def _what_ran(report: Report) -> Iterator[RenderableType]:
    yield from _table(
        "Commands",
        [">Runs", ">Failed", ">Median", "Command"],
        [[r.runs, r.failures, _time(r.median_ms), _command(r)] for r in report.commands],
    )
    yield from _table(
        "Changed files",
        [">Changes", ">Put back on objection", "Last call", "File"],
        [
            [row.changes, row.put_back, row.last_change.replace("putBack", "put back"), row.path]
            for row in report.files
        ],
    )
    if report.files:
        yield Text("This is what the calls did. A later undo is not shown.", style="dim")
    if report.omitted_changes:
        yield Text(f"The logs do not name the files of {report.omitted_changes:,} more changes.")


def _command(row: CommandRow) -> Text:
    return _line(row.command) + (f"  ({row.unfinished} unfinished)" if row.unfinished else "")


def _blocks(report: Report) -> Iterator[RenderableType]:
    yield from _table(
        "Blocks",
        [">Count", ">Unanswered", "By", "The last one"],
        [[row.count, row.unanswered, _blocker(row), row.last] for row in report.blocks],
    )


def _blocker(row: BlockRow) -> str:
    if row.name:
        return f"{row.kind} {row.name}"
    return {"rule": "a built-in rule", "hook": "a hook", "unknown": "unknown"}.get(
        row.kind, f"the {row.kind}"
    )


def _hooks(report: Report) -> Iterator[RenderableType]:
    failing = sorted((row for row in report.hooks if row.failures), key=lambda row: -row.failures)
    yield from _table(
        "Failing hooks",
        [">Failed", ">Runs", "Hook", "Event", "The last failure"],
        [[row.failures, row.runs, row.name, row.event, row.last_failure or ""] for row in failing],
    )
    yield from _table(
        "Slowest hooks",
        [">Total", ">Runs", ">Median", ">Longest", "Hook", "Event"],
        [
            [_time(r.total_ms), r.runs, _time(r.median_ms), _time(r.max_ms), r.name, r.event]
            for r in report.hooks
        ],
    )


def _questions(report: Report) -> Iterator[RenderableType]:
    yield from _table(
        "Questions asked most",
        [">Asked", ">Yes", ">No", "Question, and the allow rule that would end it"],
        [[row.count, row.yes, row.no, _advice(row, report)] for row in report.questions],
        omitted=report.omitted_questions,
    )


def _advice(row: QuestionRow, report: Report) -> Text:
    advice, lines = row.advice, [_line(row.title)]
    lines += [] if report.folder else [Text.assemble("In ", _line(row.folder), style="dim")]
    for label, rules in (("Rule", advice.rules), ("Wider", advice.similar_rules)):
        # In full, since a part of a rule is another rule.
        lines += [Text(f"{label}: {printable(rule)}", style="green") for rule in rules]
    if advice.note:
        lines.append(Text(printable(" ".join(advice.note.split())), style="dim"))
    return Text("\n").join(lines)


def _costs(report: Report) -> Iterator[RenderableType]:
    def cells(row: CostRow) -> list[_Cell]:
        return [row.calls, _tokens(row.input_tokens), _tokens(row.output_tokens), _cost(row)]

    numbers = [">Calls", ">Tokens in", ">Out", ">Cost"]
    by_model = [[row.model or "unknown", *cells(row)] for row in report.cost_by_model]
    by_model += [["Total", *cells(report.cost)]] if by_model[1:] else []
    yield from _table("Cost by model", ["Model", *numbers], by_model, limit=None)
    by_day: list[list[_Cell]] = [
        [row.day or "", row.model or "unknown", row.calls, _cost(row)] for row in report.cost_by_day
    ]
    yield from _table("Cost by day", ["Day", "Model", ">Calls", ">Cost"], by_day, limit=None)
    if count := report.cost.unpriced_calls:
        yield Text(f"Model calls whose price is unknown: {count:,}.")


def _cost(row: CostRow) -> str:
    if row.cost_usd is None:
        return "unknown"
    return dollars(row.cost_usd) + (" + unknown" if row.unpriced_calls else "")


def _table(
    title: str,
    headers: Sequence[str],
    rows: Sequence[Sequence[_Cell]],
    *,
    limit: int | None = MAX_ROWS,
    omitted: int = 0,
) -> Iterator[RenderableType]:
    """Yields a titled table of the first rows. A header that starts with `>` is of figures."""
    yield Text(f"\n{title}" if rows else f"\n{title}: none", style="bold")
    if not rows:
        return
    table = Table(box=None, pad_edge=False, header_style="dim")
    for header in headers:
        is_figure = header.startswith(">")
        justify = "right" if is_figure else "left"
        table.add_column(header.lstrip(">"), justify=justify, no_wrap=is_figure, overflow="fold")
    for row in rows[:limit]:
        table.add_row(*map(_cell_text, row))
    yield table
    if more := len(rows) - len(rows[:limit]) + omitted:
        yield Text(f"And {more:,} more. See --json.", style="dim")


def _cell_text(cell: _Cell) -> Text:
    if isinstance(cell, int):
        return Text(f"{cell:,}")
    return _line(cell) if isinstance(cell, str) else cell


def _line(stored: str) -> Text:
    """Returns the start of a text as one line, so that it cannot pass for further rows."""
    start = stored if len(stored) <= _MAX_CHARS else f"{stored[:_MAX_CHARS]}..."
    return Text("\\n".join(printable(start).splitlines()))


def _time(ms: int | None) -> str:
    if ms is None:
        return "unknown"
    if ms < 1000:
        return f"{ms} ms"
    return f"{ms / 1000:.1f} s" if ms < 120_000 else f"{ms / 60_000:,.0f} min"


def _tokens(count: int) -> str:
    return f"{count:,}" if count < 10**6 else f"{count / 10**6:,.1f}M"
