import json
import subprocess
import sys

path = json.load(sys.stdin)["tool_input"]["file_path"]
if path.endswith(".py"):
    run = subprocess.run(["ruff", "format", path], capture_output=True, text=True)
    if run.returncode:
        print(run.stderr, file=sys.stderr)
        sys.exit(2)  # Tells the model, so that it mends the file.
