"""Converts a tool's result to Claude Code's shapes, and a hook's replacement for it back."""

import json
from dataclasses import replace
from typing import Any

from agent_ls.dialects import questions
from agent_ls.dialects.searches import claude_mode
from agent_ls.dialects.shared import content_blocks
from agent_ls.hooks.events import AfterTool, ToolUse
from agent_ls.hooks.hook import Outcome
from agent_ls.rules.access import Calls
from agent_ls.tools.facts import CommandRan, Fetched, FileChange, FileRead, Matches
from agent_ls.util.diff import hunks
from agent_ls.util.jsonc import Json
from agent_ls.util.text import split_lines


def with_new_response(outcome: Outcome, event: AfterTool, returned: Any) -> Outcome:
    """Adds a hook's replacement for the tool's result to its outcome, unless nothing differs."""
    if returned is None or returned == tool_response(event):
        return outcome
    text = _text_of(returned)
    # The facts change too, so that no later hook sees what this one removed and hands it back.
    match event.output.facts:
        case CommandRan() as command:
            facts = replace(command, stdout=text, stderr="")
        case FileRead() as read:
            facts = replace(read, text=text)
            # Our notes, which say how to read on, were not in the content that the hook was given.
            if isinstance(returned, dict) and event.output.text.startswith(read.text):
                text += event.output.text[len(read.text) :]
        case facts:
            pass
    rewritten = replace(event, output=replace(event.output, text=text, facts=facts, images=()))
    return replace(outcome, rewrite=rewritten, rewrite_summary="changed the call's result")


def _text_of(response: Any) -> str:
    """Returns the text of a `tool_response` in any of Claude Code's shapes, or else its JSON."""
    match response:
        case (
            str(text)
            | {"file": {"content": str(text)}}
            | {"text": str(text)}
            | {"result": str(text)}
        ):
            return text
        case {"stdout": str(stdout)}:
            return "\n".join(filter(None, (stdout, str(response.get("stderr") or ""))))
        case {"content": content}:
            return _text_of(content)
        case {"filenames": list(items)} | list(items):
            return "\n".join(map(_text_of, items))
    return json.dumps(response, ensure_ascii=False)


def tool_response(event: AfterTool) -> Any:
    """Returns a successful result in the shape that Claude Code's own tool gives it."""
    if isinstance(event.use.access, Calls):
        return content_blocks(event.output)
    if event.use.name == "ask_user":
        return questions.claude_response(event.use.args, event.output.text)
    match event.output.facts:
        case CommandRan(_, stdout, stderr):
            return {
                "stdout": stdout.rstrip("\n"),
                "stderr": stderr.rstrip("\n"),
                "interrupted": False,
                "isImage": False,
                "noOutputExpected": False,
            }
        case FileRead(path, text, first_line, line_count, total_lines):
            lines = {"numLines": line_count, "startLine": first_line, "totalLines": total_lines}
            return {"type": "text", "file": {"filePath": str(path), "content": text, **lines}}
        case FileChange() as change:
            return _change_response(event.use, change)
        case Fetched(url, size):
            page = {"url": url, "bytes": size, "code": 200, "codeText": "OK"}
            return page | {"result": event.output.text, "durationMs": event.duration_ms}
        case Matches() as matches:
            return _search_response(event, matches)
    if event.output.images:
        image = event.output.images[0]
        return {"type": "image", "file": {"base64": image.data, "type": image.mime_type}}
    content = [{"type": "text", "text": event.output.text}]
    return {"status": "completed", "agentId": event.use.call_id, "content": content}


def tool_error(event: AfterTool) -> str:
    """Returns a failed call's `error`, worded as Claude Code does."""
    facts = event.output.facts
    if isinstance(facts, CommandRan) and facts.exit_code is not None:
        return f"Exit code {facts.exit_code}\n{facts.stderr}{facts.stdout}".rstrip("\n")
    return event.output.text


def _change_response(use: ToolUse, change: FileChange) -> Json:
    common = {
        "filePath": str(change.path),
        "originalFile": change.old,
        "structuredPatch": [] if change.old is None else _hunks(change.old, change.new),
        "userModified": False,
    }
    if use.name == "write_file":
        return common | {
            "type": "create" if change.old is None else "update",
            "content": change.new,
        }
    return common | {
        "oldString": use.args["old_string"],
        "newString": use.args["new_string"],
        "replaceAll": use.args.get("allow_multiple", False),
    }


def _search_response(event: AfterTool, matches: Matches) -> Json:
    count = len(matches.names)
    common = {"filenames": list(matches.names), "numFiles": count}
    if event.use.name == "grep_search":
        mode = claude_mode(event.use.args)
        return common | {"mode": mode, "content": event.output.text, "totalFiles": count}
    return common | {
        "durationMs": event.duration_ms,
        "truncated": matches.is_truncated,
        "totalMatches": count,
        "countIsComplete": not matches.is_truncated,
    }


def _hunks(old_text: str, new_text: str) -> list[Json]:
    """Returns the change as the hunks of Claude Code's `structuredPatch`."""
    old, new = ([line.rstrip("\r\n") for line in split_lines(t)] for t in (old_text, new_text))
    return [
        {
            "oldStart": span.start + 1,
            "oldLines": span.end - span.start,
            "newStart": span.new_start + 1,
            "newLines": span.new_end - span.new_start,
            "lines": lines,
        }
        for span, lines in hunks(old, new)
    ]
