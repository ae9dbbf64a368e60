import json
import re
import sys

command = json.load(sys.stdin).get("tool_input", {}).get("command")
if not isinstance(command, str):
    sys.exit("This hook got no command: put it under PreToolUse, with the matcher Bash.")

if re.search(r"\brm\s+(\S+\s+)*(-\w*[rR]|--recursive)", command):
    print("No recursive deletes. Remove files by name.", file=sys.stderr)
    sys.exit(2)  # Blocks the call. You and the model both see the reason.

if re.search(r"\bgit\s+push\b", command):
    ask = {
        "hookEventName": "PreToolUse",
        "permissionDecision": "ask",
        "permissionDecisionReason": "This publishes your commits.",
    }
    print(json.dumps({"hookSpecificOutput": ask}))
