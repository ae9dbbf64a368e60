"""The cases of `agent-ls report`: periods, what 0.1.0's logs show, costs and damage."""

import argparse
import json
import random
import re
from datetime import UTC, datetime, timedelta

import pytest

from agent_ls.frontends.cli.arguments import start_of_period
from agent_ls.frontends.cli.report.tables import as_text
from agent_ls.hooks.wording import shown_deciders
from agent_ls.project.question_advice import QuestionAdvisor
from agent_ls.protocol.events import HookRun
from agent_ls.session.waits import Waits
from agent_ls.settings.paths import Paths
from agent_ls.store.report.summary import summarize
from tests.support.project import REPOSITORY, Project

NOBODY = "This call needs approval. Nobody gave it, so the call did not run."
USER = "This call needs approval. The user denied it, so the call did not run."
CAREFUL = {"hookId": "1", "name": "careful", "decision": "ask", "message": "", "reason": ""}


@pytest.fixture
def report_on(project: Project):
    def report(log):
        project.write(project.home / "sessions/one/log.jsonl", log)
        paths, advisor = Paths.of(project.root, project.env), QuestionAdvisor(project.env)
        return summarize(paths, None, advisor.advise, is_of_all_folders=True)

    return report


def log_of(events, folder="/gone", version=1):
    records = ({"event": {"time": "2026-03-01T12:00:00.000Z"} | event} for event in events)
    return "".join(
        f"{json.dumps(r)}\n" for r in ({"version": version, "project": folder}, *records)
    )


def denied(output, question):
    args = {"command": "make"}
    yield {
        "type": "toolCall",
        "callId": "c",
        "name": "run_shell_command",
        "args": args,
        "title": "T",
    }
    if question is not None:
        asked = {"kind": "tool", "title": "T?", "message": "", "options": [], "callId": "c"}
        yield {"type": "questionAsked", "questionId": "q"} | asked | question
        yield {"type": "questionAnswered", "questionId": "q", "optionId": "deny"}
    yield {"type": "toolResult", "callId": "c", "status": "denied", "output": output}


@pytest.mark.parametrize(
    ("output", "question", "by", "no_and_unanswered"),
    [
        ("The rule Bash(make:*) denies this.", None, ("rule", "Bash(make:*)"), None),
        ("Plan mode is read-only.", None, ("mode", "plan"), None),
        ("You may not use run_shell_command now.", None, ("unknown", None), None),
        (USER, {}, ("user", None), (1, 0)),
        (NOBODY, {}, ("mode", None), (0, 1)),
        (NOBODY, {"message": "Hi\nThe rule Bash asks first."}, ("rule", "Bash"), (0, 1)),
        (NOBODY, {"message": "This is a private address."}, ("rule", None), (0, 1)),
        (NOBODY, {"kind": "hook", "hooks": [CAREFUL]}, ("hook", "careful"), (0, 1)),
        # It said this after a no, and after no answer too.
        ("The guard g failed (exit 1), and nobody agreed", {}, ("unknown", None), (0, 0)),
    ],
)
def test_what_a_log_of_the_first_release_shows(report_on, output, question, by, no_and_unanswered):
    made = report_on(log_of(denied(output, question)))

    assert [(row.kind, row.name) for row in made.blocks] == [by]
    assert next(((row.no, row.unanswered) for row in made.questions), None) == no_and_unanswered
    assert made.commands == []


@pytest.mark.parametrize(("origin", "host"), [("a.test:8080", "a.test"), ("a.test", "a.test")])
def test_a_connections_rule_is_for_its_host_and_not_its_command(project, report_on, origin, host):
    question = {"title": f"Let the command connect to {origin}?", "command": "make"}

    made = report_on(log_of(denied(NOBODY, question), str(project.root)))

    assert made.questions[0].advice.rules == [f"WebFetch(domain:{host})"]


def hook_run(shown, outcome, **more):
    names = {"hook": "python3", "displayName": shown, "hookId": shown}
    rest = {"event": "PreToolUse", "source": "s", "durationMs": 1}
    return {"type": "hookRun", "outcome": outcome, **names, **rest, **more}


def notice(message, **more):
    return {"type": "notice", "severity": "warning", "message": message, **more}


def test_a_failure_is_found_by_its_runs_id_and_without_one_by_its_words(report_on):
    events = [
        hook_run("old", "failed"),
        notice("The hook old failed: exit 1\nMore."),
        notice("Something else."),
        hook_run("new", "failed", _runId="1"),
        hook_run("stopped", "failed", _runId="2"),
        notice("It crashed.", _runId="1"),
        notice("The hook stopped failed: not this run"),
    ]

    failures = {row.name: row.last_failure for row in report_on(log_of(events)).hooks}

    assert failures == {"old": "exit 1", "new": "It crashed.", "stopped": None}


@pytest.mark.parametrize(
    ("status", "outcomes", "shown"),
    [
        ("denied", "allow ask ok", "1"),
        ("denied", "ask deny deny", "1, 2"),
        ("denied", "failed allow", "0"),
        ("ok", "failed allow ok", "1"),
        ("ok", "ok", "0"),
        ("ok", "", None),
    ],
)
def test_deciding_hooks_of_one_name_are_told_apart(status, outcomes, shown):
    runs = [hook_run(str(n), outcome) for n, outcome in enumerate(outcomes.split())]
    runs.append(hook_run("other", "deny", hook="python"))

    assert shown_deciders("python3", status, list(map(HookRun.model_validate, runs))) == shown


@pytest.mark.parametrize("shown", ["line-one-Zx81", "line-two-qLm4%26Vt", "line-two-qL…"])
def test_a_secret_is_masked_by_the_line_in_any_spelling_and_where_it_is_cut(report_on, shown):
    secret = {"value": "line-one-Zx81\nline-two-qLm4&Vt", "kind": "KEY", "source": "from .env"}
    record = json.dumps({"secret": secret, "texts": {}, "digest": "of another value"})

    made = report_on(log_of(denied(USER, {"title": f"Run {shown}?"})) + f"{record}\n")

    assert re.fullmatch(r"Run \[secret:KEY[^]]*]…?\?", made.questions[0].title)


def test_costs_go_by_the_local_day_and_an_unknown_price_is_not_zero(report_on):
    def usage(day, hour, model, **cost):
        time = datetime(2026, 3, day, hour).astimezone(UTC).isoformat(timespec="milliseconds")
        tokens = {"inputTokens": 9, "outputTokens": 1, "cachedTokens": 0}
        return {"type": "usage", "time": f"{time[:23]}Z", "model": model, **tokens, **cost}

    usages = [usage(1, 0, "a", costUsd=0.1), usage(1, 23, "a", costUsd=0.2), usage(2, 0, "a")]
    made = report_on(log_of([*usages, usage(2, 0, "free", costUsd=0)]))

    assert [(row.day, row.model, row.cost_usd) for row in made.cost_by_day] == [
        ("2026-03-01", "a", 0.3),
        ("2026-03-02", "a", None),
        ("2026-03-02", "free", 0),
    ]
    assert (made.cost.cost_usd, made.cost.unpriced_calls) == (0.3, 1)
    assert "$0.30 + unknown" in as_text(made)


def test_no_damage_to_a_field_stops_the_report(report_on):
    files = json.loads((REPOSITORY / "tests/releases/0.1.0/stored.json").read_text())["files"]
    (log,) = (text for name, text in files.items() if name.endswith("log.jsonl"))
    chance = random.Random(1)
    for _ in range(100):
        records = list(map(json.loads, log.splitlines()))
        for event in (record["event"] for record in records if "event" in record):
            if chance.random() < 0.3:
                event[chance.choice(list(event))] = chance.choice([None, -1, "", "x", [], {}, 1.5])

        made = report_on("".join(f"{json.dumps(record)}\n" for record in records))

        assert as_text(made).startswith("All folders\nIn all: 1 chat")


@pytest.mark.parametrize(("text", "hours"), [("12h", 12), ("7d", 168), (" 2W ", 336)])
def test_a_period_counts_back_from_now(text, hours):
    before, start, after = datetime.now(UTC), start_of_period(text), datetime.now(UTC)

    assert start
    assert before <= start + timedelta(hours=hours) <= after


def test_a_date_is_local_unless_it_has_a_zone():
    assert start_of_period("2026-03-01") == datetime(2026, 3, 1).astimezone()
    assert start_of_period("2026-03-01T14:00+02:00") == datetime(2026, 3, 1, 12, tzinfo=UTC)
    assert start_of_period("all") is None


@pytest.mark.parametrize("text", ["", "7", "3m", "-1d", "9" * 30 + "d", "2026-13-01", "2999-01-01"])
def test_any_other_period_is_refused(text):
    with pytest.raises(argparse.ArgumentTypeError):
        start_of_period(text)


def test_questions_that_are_open_together_are_one_wait():
    now = 0
    waits = Waits(lambda: now)
    with waits.waiting(["agent", "a"]):
        now = 1
        with waits.waiting(["agent", "b"]):
            now = 3
        now = 7
        assert waits.seconds("agent") == 7
    now = 20

    assert [waits.seconds(call_id) for call_id in ("agent", "a", "b", "c")] == [7, 7, 2, 0]
