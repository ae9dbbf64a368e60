import json
import shutil
import subprocess
import sys

path = json.load(sys.stdin).get("tool_input", {}).get("file_path")
if not isinstance(path, str):
    sys.exit("This hook got no file: put it under PostToolUse, with the matcher Edit|Write.")

if path.endswith(".py"):
    if not (ruff := shutil.which("ruff")):
        sys.exit("ruff is not on the PATH: run `pip install ruff`, or use your own formatter here.")
    run = subprocess.run([ruff, "format", path], capture_output=True, text=True)
    if run.returncode:
        print(run.stderr, file=sys.stderr)
        sys.exit(2)  # Tells the model, so that it mends the file.
