"""Reads what a report needs out of one log, undone turns and sub-agents included."""

import contextlib
import functools
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from agent_ls.masking.masks import Masks
from agent_ls.masking.secret import StoredSecret
from agent_ls.protocol import phrases
from agent_ls.protocol.base import MODES, Mode
from agent_ls.protocol.events import (
    HookBlocked,
    HookRewrote,
    HookRun,
    ModeChanged,
    Notice,
    QuestionAnswered,
    QuestionAsked,
    ToolCalled,
    ToolFinished,
    Usage,
)
from agent_ls.store.replay import VERSION, secret_of
from agent_ls.store.report.background import BackgroundExits
from agent_ls.util.json_strings import with_strings
from agent_ls.util.jsonc import Json
from agent_ls.util.text import counted, first_few

# Most of a log is messages and deltas, which need not be parsed.
_UNNEEDED = (b'{"more":', b'{"of":', b'{"message":', b'{"replace":', b'{"change":')
_SECRET = b'{"secret":'
# `int` refuses NaN and Infinity, which would spoil every sum that they entered.
_DECODER = json.JSONDecoder(parse_constant=int)


@dataclass
class Call:
    """A tool call, with all that came of it."""

    time: str
    called: ToolCalled
    # None while it runs, or if the process died.
    result: ToolFinished | None = None
    questions: list["Asked"] = field(default_factory=list)
    hooks: list[HookRun] = field(default_factory=list)
    # The ids of the hooks that blocked it or its result.
    blockers: set[str] = field(default_factory=set)
    is_rewritten: bool = False
    # Its denial only passes on that of another call: a redirect's, or one of its sub-agent's.
    passes_on: bool = False
    # Of a background command that exited after this call, if the log says so.
    later_exit_code: int | None = None

    @property
    def title(self) -> str:
        return (self.result and self.result.title) or self.called.title


@dataclass
class Asked:
    """A question, with its answer."""

    time: str
    question: QuestionAsked
    # None if the settings chose the mode.
    mode: Mode | None
    # Version 0.1.0 stored a question that nobody answered as a `deny`.
    is_deny_unclear: bool
    call: Call | None
    # None while it is open.
    answer: QuestionAnswered | None = None


@dataclass
class Run:
    """A hook's run."""

    time: str
    event: HookRun
    # Why it failed. A run that was cancelled has the outcome `failed` too, but no such cause.
    failure: str | None = None


@dataclass
class Chat:
    """One log's events. Each has its time in UTC, in a form that sorts."""

    folder: str
    last_time: str = ""
    turns: list[str] = field(default_factory=list)
    calls: dict[str, Call] = field(default_factory=dict)
    questions: dict[str, Asked] = field(default_factory=dict)
    runs: list[Run] = field(default_factory=list)
    blocks: list[tuple[str, HookBlocked]] = field(default_factory=list)
    usages: list[tuple[str, Usage]] = field(default_factory=list)
    # What is wrong with the log, in a sentence.
    damage: str | None = None


class UnreadableLog(Exception):
    """Raised for a log that must be left out. The text says why."""


def read_chat(path: Path, folder: str | None) -> Chat | None:
    """Returns the chat, or None if `folder` is given and the chat is another folder's. It blocks.

    Damaged lines are skipped. Raises UnreadableLog.
    """
    try:
        with path.open("rb") as file:
            header = _header(file.readline(100_000))
            if folder not in (None, header["project"]):
                return None
            # All at once, since a running chat may add the rest of a half-written line meanwhile.
            text = file.read()
    except FileNotFoundError:  # It was deleted a moment ago.
        return None
    except OSError as error:
        raise UnreadableLog(f"It cannot be read: {error.strerror}.") from None
    lines = text.split(b"\n")
    reader = _Reader(header, _masking_of(lines) if _SECRET in text else None)
    damaged = [
        number
        for number, line in enumerate(lines, 2)
        if not (line.startswith(_UNNEEDED) and line[-1:] == b"}") and not reader.add_line(line)
    ]
    for call_id, code in reader.exits.codes.items():
        reader.chat.calls[call_id].later_exit_code = code
    if damaged == [len(lines) + 1]:
        reader.chat.damage = "Its last line is half-written, and was skipped."
    elif damaged:
        numbers = first_few(map(str, damaged), limit=5)
        reader.chat.damage = f"Skipped {counted(len(damaged), 'damaged line')}: {numbers}."
    return reader.chat


def _masking_of(lines: list[bytes]) -> Callable[[str], str]:
    """Returns what puts the chat's placeholders in a text. Events have the real values.

    A secret's record follows the call that first showed it, so all are read before any event.
    """
    stored: list[StoredSecret] = []
    for line in (line for line in lines if line.startswith(_SECRET)):
        with contextlib.suppress(ValueError, RecursionError):
            stored += filter(None, [secret_of(_parse(line))])
    masks = Masks()
    masks.load(stored, unredact=str)
    # `load` passes over a value that has a provider's key in it.
    masks.learn(each.secret for each in stored)
    # Most texts are keys and ids, which come again and again.
    return functools.cache(lambda text: masks.mask(text, is_data=False))


def _parse(line: bytes) -> Any:
    try:
        return from_json(line, allow_inf_nan=False)
    except ValueError:  # That parser is the faster one, but it refuses a lone surrogate.
        return _DECODER.decode(line.decode())


def _header(line: bytes) -> Json:
    try:
        header = json.loads(line)
    except (ValueError, RecursionError):
        header = None
    match header:
        case {"version": int(), "project": str(folder)} if "\0" not in folder:
            return header
    raise UnreadableLog("Its first line, which names its folder, is damaged. It was left out.")


class _Reader:
    """Joins one log's events. It lasts while that log is read."""

    def __init__(self, header: Json, mask: Callable[[str], str] | None) -> None:
        self.chat, self._mask = Chat(header["project"]), mask
        self.exits = BackgroundExits()
        self._version = 1
        self._mode: Mode | None = None
        # The calls without a result, each with the outputs of those that were denied within it.
        self._open: dict[str, list[str]] = {}
        # By their ids. Version 0.1.0 stored none, so its latest is under None.
        self._failed_runs: dict[str | None, Run] = {}
        self._add_record(header)

    def add_line(self, line: bytes) -> bool:
        """Returns False if the line is damaged. Raises UnreadableLog."""
        try:
            if line.strip():
                self._add_record(_parse(line))
        except (ValueError, TypeError, KeyError, RecursionError):
            return False
        return True

    def _add_record(self, record: Any) -> None:
        match record:
            case {"event": event}:
                time = event["time"]
                if not (1970 < datetime.fromisoformat(time).year < 3000 and time[23:] == "Z"):
                    raise ValueError("an event's time is not as we write it")
                self._add_event(with_strings(event, self._mask) if self._mask else event, time)
                self.chat.last_time = max(self.chat.last_time, time)
            case {"choice": {"mode": mode}}:
                self._mode = mode if mode in MODES else None
            case {"version": int(version)} if version > VERSION:
                raise UnreadableLog("A newer agent-ls stored it, so it was left out.")
            case {"version": int(version)}:
                self._version = version
            case _ if not isinstance(record, dict):
                raise TypeError("a record is no object")

    def _add_event(self, event: Json, time: str) -> None:
        chat, call = self.chat, self.chat.calls.get(event.get("callId", ""))
        match event["type"]:
            case "turnStarted":
                chat.turns.append(time)
            case "usage":
                chat.usages.append((time, Usage.model_validate(event)))
            case "toolCall":
                called = ToolCalled.model_validate(event)
                chat.calls[called.call_id], self._open[called.call_id] = Call(time, called), []
            case "toolResult" if call:
                self._add_result(call, ToolFinished.model_validate(event))
            case "modeChanged":
                self._mode = ModeChanged.model_validate(event).mode
            case "questionAsked":
                question = QuestionAsked.model_validate(event)
                asked = Asked(time, question, self._mode, self._version == 1, call)
                chat.questions[question.question_id] = asked
                if call:
                    call.questions.append(asked)
            case "questionAnswered" if event["questionId"] in chat.questions:
                chat.questions[event["questionId"]].answer = QuestionAnswered.model_validate(event)
            case _:
                self._add_hook_event_or_notice(event, time, call)
        if parent := chat.calls.get(event.get("parentCallId", "")):
            parent.passes_on = True

    def _add_result(self, call: Call, result: ToolFinished) -> None:
        call.result = result
        self.exits.add_result(call.called, result)
        if result.status == "denied":
            call.passes_on |= result.output in self._open.get(result.call_id, ())
            for call_id, denied_within in self._open.items():
                if call_id == result.call_id:
                    break
                denied_within.append(result.output)
        self._open.pop(result.call_id, None)

    def _add_hook_event_or_notice(self, event: Json, time: str, call: Call | None) -> None:
        match event["type"]:
            case "hookRun":
                run = Run(time, HookRun.model_validate(event))
                self.chat.runs.append(run)
                if run.event.outcome == "failed":
                    self._failed_runs[run.event.run_id] = run
                if call:
                    call.hooks.append(run.event)
            case "notice":
                self._add_notice(event)
            case "hookBlocked":
                blocked = HookBlocked.model_validate(event)
                # A hook can see one call several times, as after another hook's rewrite.
                if not (call and blocked.hook_id in call.blockers):
                    self.chat.blocks.append((time, blocked))
                if call:
                    call.blockers.add(blocked.hook_id)
            case "hookRewrote" if call:
                summary = HookRewrote.model_validate(event).summary
                call.is_rewritten |= summary.startswith(phrases.REWROTE_CALL)

    def _add_notice(self, event: Json) -> None:
        self.exits.add_notice(event["message"])
        if run := self._failed_runs.get(event.get("_runId")):
            notice = Notice.model_validate(event)
            start = phrases.HOOK_FAILED.format(run.event.shown_name)
            if notice.run_id or notice.message.startswith(start):
                run.failure = notice.message.removeprefix(start).partition("\n")[0]
