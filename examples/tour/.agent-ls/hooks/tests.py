"""Sends the agent back to work if a test fails."""

import json
import subprocess
import sys

was_sent_back = json.load(sys.stdin).get("stop_hook_active")
if was_sent_back is None:
    sys.exit("This hook is for the end of a turn: put it under Stop.")

# Once is enough: an agent that may not edit could never make the tests pass.
if was_sent_back:
    sys.exit(0)

run = subprocess.run([sys.executable, "-B", "-m", "unittest"], capture_output=True, text=True)
if run.returncode:
    causes = [
        line for line in run.stderr.splitlines() if line.startswith("FAIL:") or "Error" in line
    ]
    print("The tests still fail.", *causes, sep="\n", file=sys.stderr)
    sys.exit(2)
