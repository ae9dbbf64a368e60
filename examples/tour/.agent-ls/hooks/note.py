"""Tells the user which file changed. The model does not see this."""

import json
import sys
from pathlib import Path

path = json.load(sys.stdin).get("tool_input", {}).get("file_path")
if not isinstance(path, str):
    sys.exit("This hook got no file: put it under PostToolUse, with the matcher Edit|Write.")

print(json.dumps({"systemMessage": f"{Path(path).name} changed: review it before you commit."}))
