"""Blocks a recursive delete, and asks before a copy or a move."""

import json
import re
import sys

command = json.load(sys.stdin).get("tool_input", {}).get("command")
if not isinstance(command, str):
    sys.exit("This hook got no command: put it under PreToolUse, with the matcher Bash.")

if re.search(r"\brm\s+(\S+\s+)*(-\w*[rR]|--recursive)", command):
    print("Recursive deletes are not allowed in this project.", file=sys.stderr)
    sys.exit(2)

if re.search(r"\b(cp|mv)\s", command):
    verdict = {
        "hookEventName": "PreToolUse",
        "permissionDecision": "ask",
        "permissionDecisionReason": "This can overwrite a file.",
    }
    print(json.dumps({"hookSpecificOutput": verdict}))
