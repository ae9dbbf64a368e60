"""Times the chat in real VS Code, with the real server: python -m tests.bench.chat_view"""

import json
import os
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from uuid import uuid4

from playwright.sync_api import expect

from agent_ls.store.log import SessionLog
from agent_ls.util.text import timestamp
from tests.editors.vscode.code_server import ROOT
from tests.editors.vscode.editor import NEEDS, Editor, start_editor
from tests.support.replies import say

MESSAGES = 2_000
CHUNKS = 50_000
RUNS = 5
KEY_INTERVAL_MS = 100
REPLY = "Reply {}: see `src/cart.py:12`, which **rounds**.\n\n```python\ntotal = sum(prices)\n```"
WITH_EDITORS = (
    "source scripts/setup.sh; source scripts/programs.sh; source scripts/editors.sh; "
    "set_up_python requirements-dev.lock; "
    "set_up_node; set_up_editors; exec python -m tests.bench.chat_view"
)
# Resolves to the time of the first frame that holds the text.
WHEN_DRAWN = """(body, text) => {
    window.drawn = new Promise((resolve) => {
        const last = () => [...body.querySelectorAll(".markdown")].at(-1);
        const look = () => last()?.textContent.includes(text)
            ? setTimeout(() => resolve(Date.now()))
            : requestAnimationFrame(look);
        look();
    });
}"""
# From each key's own timestamp to the end of the next frame.
RECORD_KEYS = """(box) => {
    window.delays = [];
    box.onkeydown = ({ timeStamp }) => requestAnimationFrame(
        () => setTimeout(() => window.delays.push(performance.now() - timeStamp)));
}"""


def stored_events(turns: int) -> Iterator[dict]:
    for turn in range(turns):
        events = [{"type": "turnStarted", "content": [{"type": "text", "text": f"Prompt {turn}"}]}]
        for step in range(MESSAGES // turns - 1):
            text = REPLY.format(f"{turn}.{step}")
            events.append({"type": "text", "messageId": str(uuid4()), "text": text})
        events.append({"type": "turnEnded", "reason": "done"})
        yield from ({"turnId": f"turn{turn}", **event} for event in events)


def store_chat(editor: Editor, title: str, turns: int) -> None:
    log = SessionLog(editor.agent_home, str(uuid4()), editor.project)
    log.create(title)
    envelope = {"sessionId": log.session_id, "time": timestamp()}
    with log.path.open("a") as file:
        for seq, event in enumerate(stored_events(turns), 1):
            print(json.dumps({"event": {**envelope, "seq": seq, **event}}), file=file)


def time_opening(editor: Editor, turns: int) -> None:
    """From Enter in the list of earlier chats to the frame that shows the last message."""
    window, title, times = editor.window, f"{MESSAGES:,} messages in {turns:,} turns", []
    store_chat(editor, title, turns)
    body = window.chat.locator("body")
    for _ in range(RUNS):
        window.run_command("agent-ls: Switch Chat")
        expect(window.pick.locator(".monaco-list-row.focused")).to_contain_text(title)
        body.evaluate(WHEN_DRAWN, f"Reply {turns - 1}.{MESSAGES // turns - 2}:")
        start = time.time() * 1000
        window.page.keyboard.press("Enter")
        times.append(body.evaluate("() => window.drawn") - start)
        window.run_command("agent-ls: New Chat")
        expect(window.chat.locator(".welcome")).to_be_visible()
    print(f"Opening {title}: median {statistics.median(times):.0f} ms, worst {max(times):.0f} ms")


def report_keys(editor: Editor, what: str) -> None:
    delays = editor.window.box.evaluate("() => window.delays.splice(0)")
    p95 = statistics.quantiles(delays, n=20, method="inclusive")[-1]
    print(
        f"Key to frame, {what}: median {statistics.median(delays):.0f} ms, "
        f"95th percentile {p95:.0f} ms, worst {max(delays):.0f} ms ({len(delays)} keys)"
    )


def time_typing(editor: Editor) -> None:
    window = editor.window
    window.box.evaluate(RECORD_KEYS)
    window.box.press_sequentially("x" * 50, delay=KEY_INTERVAL_MS)
    report_keys(editor, "idle")

    chunks = ("end.\n\n" if number % 60 == 59 else "word " for number in range(CHUNKS))
    editor.model.script(say(*chunks))
    window.send("Go on at length")
    expect(window.chat.locator(".markdown")).to_be_visible()
    window.box.evaluate("() => window.delays.splice(0)")
    start = time.monotonic()
    # A CSS selector, since finding a role takes long enough in a big page to delay the keys.
    while window.chat.locator('.turn[data-phase="running"]').count():
        window.page.keyboard.type("x" * 10, delay=KEY_INTERVAL_MS)
    report_keys(editor, f"during {CHUNKS:,} chunks in {time.monotonic() - start:.0f} s")
    words = window.chat.locator(".markdown").inner_text().split()
    assert len(words) == CHUNKS, f"{len(words)} chunks were drawn"


def main() -> None:
    if any(variable not in os.environ for variable in NEEDS):
        os.chdir(ROOT)
        os.execvp("bash", ["bash", "-ec", WITH_EDITORS])
    with tempfile.TemporaryDirectory() as scratch, start_editor(Path(scratch).resolve()) as editor:
        time_opening(editor, turns=MESSAGES // 2)
        time_opening(editor, turns=4)
        time_typing(editor)


if __name__ == "__main__":
    main()
