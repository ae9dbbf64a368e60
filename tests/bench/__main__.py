"""The benchmark: `python -m tests.bench`. With PEERS_BIN set, the peers play too."""

import argparse

from tests.bench.agents import find_peers
from tests.bench.commands import commands
from tests.bench.compare import compare
from tests.bench.editor import in_editor
from tests.bench.large_inputs import large_inputs
from tests.bench.masking import masking
from tests.bench.providers import for_each_provider
from tests.bench.reading import reading
from tests.bench.report import reporting
from tests.bench.sandbox import in_sandbox
from tests.bench.scale import at_scale
from tests.bench.searching import searching
from tests.bench.terminal_chat import in_terminal
from tests.bench.tracking import tracking

tables = {
    "compare": lambda: compare(find_peers(), options.rounds),
    "providers": lambda: for_each_provider(options.rounds),
    "editor": in_editor,
    "terminal": lambda: in_terminal(options.rounds),
    "scale": at_scale,
    "large": large_inputs,
    "commands": commands,
    "reading": reading,
    "searching": searching,
    "tracking": tracking,
    "sandbox": in_sandbox,
    "masking": lambda: masking(options.rounds),
    "report": lambda: reporting(options.rounds),
}
parser = argparse.ArgumentParser(prog="python -m tests.bench")
parser.add_argument("--rounds", type=int, default=3)
parser.add_argument("--only", choices=tables)
options = parser.parse_args()

for rows in (table() for name, table in tables.items() if options.only in (None, name)):
    for number, row in enumerate(rows):
        print(f"| {' | '.join(row)} |" + f"\n{'|---' * len(row)}|" * (number == 0), flush=True)
    print()
