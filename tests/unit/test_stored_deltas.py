import random

import pytest

from agent_ls.protocol.events import (
    Notice,
    TextDelta,
    ThoughtDelta,
    ToolOutput,
    TurnStarted,
    event_to_wire,
)
from agent_ls.session.events import EventStream
from agent_ls.settings.keys import ProviderKeys
from agent_ls.store.joining import join_deltas
from agent_ls.store.log import SessionLog
from agent_ls.store.replay import replay
from agent_ls.store.search import _needed


@pytest.fixture
def log(tmp_path):
    log = SessionLog(tmp_path, "chat", tmp_path)
    log.create("Title")
    return log


def publish(log, events):
    stream, sent = EventStream("chat", ProviderKeys({})), []
    stream.subscribe(log.add_event)
    stream.subscribe(lambda envelope, event: sent.append(event_to_wire(envelope, event)))
    for event in (TurnStarted(content=[]), *events):
        stream.publish(event, "turn")
    return sent


def mixed_events(count):
    rng = random.Random(count)
    for number in range(count):
        text, name = f"<{number}>", rng.choice("aaab")
        yield rng.choice(
            [
                *[TextDelta(message_id=name, text=text)] * 6,
                TextDelta(message_id=name, text=text, replace=True),
                TextDelta(message_id=name, text=text, is_continuation=True),
                *[ThoughtDelta(message_id=f"thought {name}", text=text)] * 3,
                *[ToolOutput(call_id=name, text=text)] * 3,
                Notice(severity="info", message=text),
            ]
        )


def timeless(events):
    return [event | {"time": None} for event in events]


def test_the_log_gives_back_every_delta_with_its_number(log):
    sent, stored = publish(log, mixed_events(1000)), log.read()

    assert (timeless(stored.events), stored.last_seq) == (timeless(sent), sent[-1]["seq"])
    assert join_deltas(stored.events) == join_deltas(sent)


def test_a_search_reads_the_same_replies(log):
    sent = publish(log, mixed_events(1000))

    found = replay(_needed(log.path.read_bytes().splitlines()), log.project()).events

    assert [e["text"] for e in found[1:]] == [e["text"] for e in sent if e["type"] == "text"]


def test_a_client_that_loads_during_a_stream_misses_and_repeats_nothing(log):
    sent = [event for event in publish(log, mixed_events(100)) if event["type"] != "toolOutput"]

    for count in range(1, len(sent)):
        loaded = join_deltas(sent[:count])
        newer = [event for event in sent if event["seq"] > loaded[-1]["seq"]]
        assert newer == sent[count:]


def test_a_damaged_line_adds_nothing_to_another_message(log):
    publish(log, [TextDelta(message_id=name, text=name) for name in "aabba"])
    lines = log.path.read_bytes().splitlines()
    lines[4] = lines[4][:20]

    assert [e["text"] for e in replay(lines, log.project()).events[1:]] == ["a", "a", "a"]


def test_a_stream_takes_a_few_times_its_size(log):
    publish(log, [TextDelta(message_id="message", text="word ")] * 2000)

    assert log.path.stat().st_size < 4 * 10_000
