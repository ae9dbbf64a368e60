"""Writes a stored chat with more calls than a test has time to make."""

from pathlib import Path
from uuid import uuid4

from agent_ls.protocol.events import Envelope, ToolCalled, ToolFinished
from agent_ls.store.log import SessionLog
from agent_ls.util.text import timestamp


def store_commands(home: Path, root: Path, commands: list[str]) -> SessionLog:
    log = SessionLog(home, str(uuid4()), root.resolve())
    log.create("Last week")
    for number, command in enumerate(commands):
        call_id, args = f"call_{number}", {"command": command}
        events = (
            ToolCalled(
                call_id=call_id, name="run_shell_command", args=args, title=f"Run {command}"
            ),
            ToolFinished(call_id=call_id, status="ok", output=""),
        )
        for seq, event in enumerate(events, 2 * number + 1):
            log.add_event(Envelope(session_id=log.session_id, seq=seq, time=timestamp()), event)
    return log
