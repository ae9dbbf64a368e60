"""Prints a result for people, or as JSON."""

import argparse
import json
import sys
from collections.abc import Iterable

from agent_ls.frontends.cli import console
from agent_ls.util.jsonc import Json


def print_result(options: argparse.Namespace, as_json: Json, lines: Iterable[str]) -> None:
    text = json.dumps(as_json, indent=2) if options.json else console.printable("\n".join(lines))
    console.write(sys.stdout, f"{text}\n")
