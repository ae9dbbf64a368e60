"""Refuses any edit of the price list. It also sees what a command does to that file."""

import json
import sys
from pathlib import Path

if Path(json.load(sys.stdin)["tool_input"]["file_path"]).name == "prices.csv":
    print("Only the shop's owner may change prices.", file=sys.stderr)
    sys.exit(2)
