"""However a message is cut into deltas, its subscribers get all of it, and no key."""

import itertools

from hypothesis import given
from hypothesis import strategies as st

from agent_ls.protocol.events import TextDelta, TurnEnded, TurnStarted, event_to_wire
from agent_ls.session.events import EventStream
from agent_ls.settings.keys import ProviderKeys
from agent_ls.store.joining import join_deltas

# The second has characters that JSON escapes, and both repeat their own start.
KEYS = {"GEMINI_API_KEY": "sk-sk-0123456789abcdef", "OPENAI_API_KEY": 'xk"xk\\é0123456789ab'}
PIECES = [*KEYS.values(), *(key[:n] for key in KEYS.values() for n in (1, 3, 15)), " ", "word"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)


def published(deltas):
    stream, events = EventStream("session", ProviderKeys(KEYS)), []
    stream.subscribe(lambda envelope, event: events.append(event_to_wire(envelope, event)))
    for event in (TurnStarted(content=[]), *deltas):
        stream.publish(event, "turn")
    stream.end_reply("turn", None)
    stream.publish(TurnEnded(reason="done"), "turn")
    return events


def in_pieces(text, cuts):
    bounds = [0, *sorted(cut % (len(text) + 1) for cut in cuts), len(text)]
    return [TextDelta(message_id="m", text=text[a:b]) for a, b in itertools.pairwise(bounds)]


@given(TEXTS, TEXTS, st.lists(st.integers(0, 200), max_size=12))
def test_the_joined_deltas_are_the_text_without_its_keys(withdrawn, text, cuts):
    retry = TextDelta(message_id="m", text="", replace=True)

    events = published([*in_pieces(withdrawn, cuts), retry, *in_pieces(text, cuts)])

    for name, key in KEYS.items():
        text = text.replace(key, f"[{name}]")
    assert [event["text"] for event in join_deltas(events) if "text" in event] == [text]
    assert [event["seq"] for event in events] == list(range(1, len(events) + 1))
