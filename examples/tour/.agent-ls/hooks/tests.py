"""Sends the agent back to work while a test fails."""

import subprocess
import sys

run = subprocess.run([sys.executable, "-B", "-m", "unittest"], capture_output=True, text=True)
if run.returncode:
    causes = [
        line for line in run.stderr.splitlines() if line.startswith("FAIL:") or "Error" in line
    ]
    print("The tests still fail.", *causes, sep="\n", file=sys.stderr)
    sys.exit(2)
