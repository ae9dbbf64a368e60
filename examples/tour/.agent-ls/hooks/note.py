"""Tells the user which file changed. The model does not see this."""

import json
import sys
from pathlib import Path

path = Path(json.load(sys.stdin)["tool_input"]["file_path"])
print(json.dumps({"systemMessage": f"{path.name} changed: review it before you commit."}))
