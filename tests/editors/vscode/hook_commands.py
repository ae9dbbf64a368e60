"""Shell commands that answer as hooks do."""

import json
import shlex


def prints(**output) -> str:
    return f"printf %s {shlex.quote(json.dumps(output))}"


def before_tool(**fields) -> dict:
    return {"hookEventName": "PreToolUse", **fields}


def asks(reason: str, **output) -> str:
    verdict = before_tool(permissionDecision="ask", permissionDecisionReason=reason)
    return prints(hookSpecificOutput=verdict, **output)
