"""The sums behind each part of a report.

Each takes what happened in any order, since chats overlap in time, and keeps no chat in memory.
"""

import functools
import statistics
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from datetime import datetime
from pathlib import Path

from agent_ls.hooks.wording import shown_deciders
from agent_ls.protocol.events import ChangedFile, HookBlocked, Usage
from agent_ls.store.report.background import has_exited_at_once, is_background
from agent_ls.store.report.chat import Asked, Call, Run
from agent_ls.store.report.outcomes import (
    denier_of,
    has_started,
    has_unanswered_connection,
    is_unanswered_guess,
    reply_to,
)
from agent_ls.store.report.rows import (
    Advice,
    BlockRow,
    CommandRow,
    CostRow,
    FileRow,
    HookRow,
    QuestionRow,
)
from agent_ls.util.paths import show
from agent_ls.util.system import path_of_uri

# Takes a question and its chat's folder.
Advise = Callable[[Asked, str], Advice]


class _Latest:
    """Remembers the latest time for each key, so that a row can show its latest example."""

    def __init__(self) -> None:
        self._times: dict[Hashable, str] = {}

    def is_latest(self, key: Hashable, time: str) -> bool:
        """Returns whether this time is the key's latest so far, and keeps it if so."""
        self._times[key] = max(time, self._times.get(key, ""))
        return self._times[key] == time


class Commands:
    """The commands that ran."""

    def __init__(self) -> None:
        self._rows: dict[str, CommandRow] = {}
        self._durations: defaultdict[str, list[int]] = defaultdict(list)

    def add(self, call: Call) -> None:
        if call.called.name != "run_shell_command" or not has_started(call):
            return
        result, command = call.result, str(call.called.args.get("command"))
        if result and result.title:  # A hook rewrote it, and only this title says to what.
            command = result.title.removeprefix("Run ")
        row = self._rows.setdefault(command, CommandRow(command))
        row.runs += 1
        if result and is_background(call.called, result) and not has_exited_at_once(result):
            # The result's status and duration are only those of its start.
            row.failures += bool(call.later_exit_code)
            row.unfinished += call.later_exit_code is None
            return
        row.failures += bool(result and result.status == "error")
        row.unfinished += not result or result.status == "cancelled"
        if result and result.duration_ms is not None:
            self._durations[command].append(result.duration_ms)

    def rows(self) -> list[CommandRow]:
        for command, durations in self._durations.items():
            self._rows[command].median_ms = round(statistics.median(durations))
        return sorted(self._rows.values(), key=lambda row: (-row.runs, row.command))


class Files:
    """The files that calls changed. A call counts once for a file, with what its hooks did."""

    def __init__(self, folder: str | None) -> None:
        """Paths within `folder` are shown relative to it."""
        self._folder, self.omitted = folder, 0
        self._rows: dict[str, FileRow] = {}
        self._latest = _Latest()

    def add(self, call: Call) -> None:
        if not (result := call.result):
            return
        changes = result.changes or []
        if result.uri and not changes:  # Version 0.1.0 named only a file tool's file.
            is_new = (result.diff or "").startswith("--- /dev/null\n")
            changes = [ChangedFile(uri=result.uri, kind="created" if is_new else "modified")]
        self.omitted += result.omitted_changes or 0
        # The call's own change is listed before its hooks'.
        for uri, change in {change.uri: change for change in reversed(changes)}.items():
            row = self._rows.get(uri) or self._rows.setdefault(uri, FileRow(self._name(uri)))
            row.changes += 1
            row.put_back += bool(change.is_put_back)
            if self._latest.is_latest(uri, call.time):
                row.last_change = "putBack" if change.is_put_back else change.kind

    def rows(self) -> list[FileRow]:
        return sorted(self._rows.values(), key=lambda row: (-row.changes, row.path))

    def _name(self, uri: str) -> str:
        try:
            path = path_of_uri(uri)
        except ValueError:
            return uri
        return show(Path(self._folder), path) if self._folder else str(path)


class Blocks:
    """What was stopped, by who stopped it. Hooks of the same name share a row."""

    def __init__(self) -> None:
        self._rows: dict[tuple[str, str | None], BlockRow] = {}
        self._latest = _Latest()

    def add_hook_block(self, time: str, blocked: HookBlocked, call: Call | None) -> None:
        self._count("hook", blocked.shown_name, time, call.title if call else blocked.event)

    def add(self, call: Call) -> None:
        """Counts what the sandbox refused in a call, and a denial that is not counted elsewhere."""
        if call.result and call.result.refusals:
            row = self._count("sandbox", None, call.time, call.title)
            row.unanswered += has_unanswered_connection(call)
        if not call.result or call.result.status != "denied" or call.passes_on:
            return
        if is_unanswered_guess(call):
            return
        by, last_reply = denier_of(call), reply_to(call.questions[-1]) if call.questions else "yes"
        # A hook can also block one rewrite of a call, and the user then refuse the other.
        if call.blockers and (last_reply == "yes" or has_started(call)):
            return
        kind, name = (by.kind, by.name) if by else ("unknown", None)
        if kind == "hook":
            name = shown_deciders(name, "denied", call.hooks) or name
        self._count(kind, name, call.time, call.title).unanswered += last_reply == "unanswered"

    def rows(self) -> list[BlockRow]:
        return sorted(self._rows.values(), key=lambda row: (-row.count, row.kind, row.name or ""))

    def _count(self, kind: str, name: str | None, time: str, what: str) -> BlockRow:
        row = self._rows.setdefault((kind, name), BlockRow(kind, name))
        row.count += 1
        if self._latest.is_latest((kind, name), time):
            row.last = what
        return row


class Hooks:
    """Each hook's runs, by its id."""

    def __init__(self) -> None:
        self._rows: dict[str, HookRow] = {}
        self._durations: defaultdict[str, list[int]] = defaultdict(list)
        self._latest = _Latest()

    def add(self, run: Run) -> None:
        event, key = run.event, run.event.hook_id
        if key not in self._rows:
            self._rows[key] = HookRow(key, event.shown_name, event.event, event.source)
        row = self._rows[key]
        row.name = event.display_name or row.name
        self._durations[key].append(event.duration_ms)
        if run.failure is not None:
            row.failures += 1
            if self._latest.is_latest(key, run.time):
                row.last_failure = run.failure

    def rows(self) -> list[HookRow]:
        for key, durations in self._durations.items():
            row = self._rows[key]
            row.runs, row.total_ms, row.max_ms = len(durations), sum(durations), max(durations)
            row.median_ms = round(statistics.median(durations))
        return sorted(self._rows.values(), key=lambda row: (-row.total_ms, row.id))


class Questions:
    """The questions, with those that ask the same in the same folder as one."""

    def __init__(self) -> None:
        self._rows: dict[Hashable, QuestionRow] = {}
        self._examples: dict[Hashable, Asked] = {}

    def __len__(self) -> int:
        return len(self._rows)

    def add(self, asked: Asked, folder: str) -> None:
        question, reply = asked.question, reply_to(asked)
        # A title has only the start of a long command.
        key = folder, question.kind, question.title, question.command
        row = self._rows.setdefault(key, QuestionRow(question.title, question.kind, folder))
        row.count += 1
        row.yes += reply == "yes"
        row.no += reply == "no"
        row.unanswered += reply == "unanswered"
        if key not in self._examples or asked.time >= self._examples[key].time:
            self._examples[key] = asked

    def rows(self, limit: int, advise: Advise) -> list[QuestionRow]:
        """Returns those that were asked most, each with the advice on its latest instance."""
        rows = self._rows
        keys = sorted(rows, key=lambda key: (-rows[key].count, rows[key].title))[:limit]
        for key in keys:
            rows[key].advice = advise(self._examples[key], rows[key].folder)
        return [rows[key] for key in keys]


class Costs:
    """The model calls, by the local day and the model."""

    def __init__(self) -> None:
        self._calls: dict[tuple[str, str | None], CostRow] = {}

    def add(self, time: str, usage: Usage) -> None:
        tokens = usage.input_tokens, usage.output_tokens, usage.cached_tokens
        one = CostRow(None, None, 1, *tokens, usage.cost_usd, int(usage.cost_usd is None))
        key = _local_day(time[: len("2026-12-31T23:59")]), usage.model
        if key not in self._calls:
            self._calls[key] = CostRow(*key)
        self._calls[key].add(one)

    def total(self) -> CostRow:
        return _sum(self._calls.values()) if self._calls else CostRow(cost_usd=0)

    def by_model(self) -> list[CostRow]:
        every = self._calls.values()
        rows = [
            _sum((row for row in every if row.model == model), model=model)
            for model in {row.model for row in every}
        ]
        return sorted(rows, key=lambda row: (-(row.cost_usd or 0), row.model or ""))

    def by_day(self) -> list[CostRow]:
        return sorted(self._calls.values(), key=lambda row: (row.day or "", row.model or ""))


def _sum(rows: Iterable[CostRow], model: str | None = None) -> CostRow:
    total = CostRow(model=model)
    for row in rows:
        total.add(row)
    return total


@functools.lru_cache(maxsize=1024)
def _local_day(minute: str) -> str:
    return datetime.fromisoformat(f"{minute}Z").astimezone().date().isoformat()
