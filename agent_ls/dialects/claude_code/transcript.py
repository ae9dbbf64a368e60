"""The file behind `transcript_path`, in the shape that Claude Code's hooks parse."""

import json
from pathlib import Path
from uuid import uuid4

from agent_ls.dialects.claude_code.tools import transcript_call
from agent_ls.models.messages import Image, Message, Part, Text, ToolCall, ToolResult
from agent_ls.util.jsonc import Json
from agent_ls.util.text import timestamp


def transcript_line(message: Message, session_id: str, root: Path) -> bytes:
    """Returns the message as one line of JSON. Thoughts and image data are left out."""
    role = "assistant" if message.role == "model" else "user"
    blocks = [block for part in message.parts if (block := _block(part, root))]
    record = {
        "type": role,
        "message": {"role": role, "content": blocks},
        "uuid": str(uuid4()),
        "timestamp": timestamp(),
        "sessionId": session_id,
        "cwd": str(root),
    }
    # Compact, because hooks grep for "role":"assistant".
    line = json.dumps(record, ensure_ascii=False, separators=(",", ":"))
    return line.encode(errors="replace") + b"\n"


def _block(part: Part, root: Path) -> Json | None:
    match part:
        case Text(text=text) if text:
            return {"type": "text", "text": text}
        case Image():
            return {"type": "image", "source": {"media_type": part.mime_type}}
        case ToolCall():
            name, their_args = transcript_call(part.meant.name, part.meant.args, root)
            return {"type": "tool_use", "id": part.id, "name": name, "input": their_args}
        case ToolResult():
            return {
                "type": "tool_result",
                "tool_use_id": part.call_id,
                "content": part.output,
                "is_error": part.is_error,
            }
    return None
