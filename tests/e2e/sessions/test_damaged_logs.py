"""Damage to a real session's log costs only the damaged lines."""

import asyncio
import json

from hypothesis import given, settings
from hypothesis import strategies as st

from agent_ls.frontends.markdown import to_markdown
from agent_ls.store.joining import join_deltas
from agent_ls.store.recovery import closing_events
from agent_ls.store.replay import SessionError, replay
from tests.support import replies
from tests.support.fuzz import damaged


def test_logs(project):
    write = replies.call("write_file", file_path="a", content="b")
    project.turn(
        replies.say("On ", "it.") + write, replies.say("Done."), answers=["allow"], mode="ask"
    )
    lines = (project.home / "sessions" / project.session_id / "log.jsonl").read_text().splitlines()
    good = list(map(json.loads, lines))

    @settings(max_examples=400)
    @given(damaged(good), st.integers(0, 8))
    def check(records, lost):
        kept = records[: len(records) - lost] if isinstance(records, list) else []
        try:
            stored = replay([json.dumps(record).encode() for record in kept], str(project.root))
        except SessionError:
            assert kept[0] != good[0], "only a damaged header may cost the whole session"
            return
        list(closing_events(stored))
        markdown = asyncio.run(to_markdown("Title", join_deltas(stored.events)))

        whole = [record["event"] for record in kept if record in good and "event" in record]
        assert [event for event in stored.events if event in whole] == whole
        assert "Done." in markdown or "Done." not in [event.get("text") for event in whole]

    check()
