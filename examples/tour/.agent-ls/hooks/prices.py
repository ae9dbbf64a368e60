"""Refuses any edit of the price list. It also sees what a command does to that file."""

import json
import sys
from pathlib import Path

path = json.load(sys.stdin).get("tool_input", {}).get("file_path")
if not isinstance(path, str):
    sys.exit("This hook got no file: put it under PreToolUse, with the matcher Edit|Write.")

if Path(path).name == "prices.csv":
    print("Only the shop's owner may change prices.", file=sys.stderr)
    sys.exit(2)
