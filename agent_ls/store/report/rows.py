"""The rows of a report. `--json` prints their fields, as docs/reference/report.md explains."""

from dataclasses import dataclass, field

from agent_ls.rules.access import Decider


@dataclass
class CommandRow:
    command: str
    runs: int = 0
    failures: int = 0
    # It was stopped midway, or the log does not say how it ended.
    unfinished: int = 0
    # Over the runs whose duration is stored.
    median_ms: int | None = None


@dataclass
class FileRow:
    path: str
    changes: int = 0
    put_back: int = 0
    last_change: str = ""


@dataclass
class BlockRow:
    # A decider's kind, or "unknown".
    kind: str
    name: str | None
    count: int = 0
    # How many of those were its questions that nobody answered.
    unanswered: int = 0
    # A call's title, or else the hook's event.
    last: str = ""


@dataclass
class HookRow:
    id: str
    name: str
    event: str
    source: str
    runs: int = 0
    failures: int = 0
    last_failure: str | None = None
    median_ms: int = 0
    max_ms: int = 0
    total_ms: int = 0


@dataclass
class Advice:
    """What would end a question."""

    # The allow rules that together end it. Empty if there are none.
    rules: list[str] = field(default_factory=list)
    # Rules that end it too, and cover its commands with other arguments.
    similar_rules: list[str] = field(default_factory=list)
    # Who asks, if it is the mode, a rule, a hook or the sandbox.
    asked_by: Decider | None = None
    # Why no rule is suggested.
    note: str | None = None


@dataclass
class QuestionRow:
    title: str
    kind: str
    folder: str
    count: int = 0
    yes: int = 0
    no: int = 0
    unanswered: int = 0
    advice: Advice = field(default_factory=Advice)


@dataclass
class CostRow:
    # None in a sum over days, or over models. A model is also None if the log lacks it.
    day: str | None = None
    model: str | None = None
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    # Of the calls whose price is known. None if there are calls, and no price is.
    cost_usd: float | None = None
    unpriced_calls: int = 0

    def add(self, other: "CostRow") -> None:
        self.calls += other.calls
        self.input_tokens += other.input_tokens
        self.output_tokens += other.output_tokens
        self.cached_tokens += other.cached_tokens
        self.unpriced_calls += other.unpriced_calls
        if other.cost_usd is not None:
            self.cost_usd = round((self.cost_usd or 0) + other.cost_usd, 8)


@dataclass
class ProblemRow:
    path: str
    message: str


@dataclass
class Report:
    """What happened in a period. Each list starts with its largest row, and days are in order."""

    # None for all time, and for all folders.
    since: str | None
    folder: str | None
    chats: int
    turns: int
    calls: int
    commands: list[CommandRow]
    files: list[FileRow]
    # The changes that calls had beyond those that their results list.
    omitted_changes: int
    blocks: list[BlockRow]
    hooks: list[HookRow]
    questions: list[QuestionRow]
    # How many different questions there are beyond those.
    omitted_questions: int
    cost: CostRow
    cost_by_model: list[CostRow]
    cost_by_day: list[CostRow]
    problems: list[ProblemRow]
