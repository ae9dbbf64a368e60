"""Finds the harness that runs the peers. It is kept outside this repository."""

import importlib
import os
import sys
from pathlib import Path

_FOLDER = Path(__file__).resolve().parents[3] / "shared" / "peers"

if not (_FOLDER / "peers.py").is_file():
    sys.exit(f"The differential check needs the peers' harness, and {_FOLDER} does not have it.")
if not os.environ.get("PEERS_BIN"):
    sys.exit(f"Set PEERS_BIN to the folder with the peers' commands: see {_FOLDER / 'README.md'}.")

sys.path.append(str(_FOLDER))
fake_model = importlib.import_module("fake_model")
peers = importlib.import_module("peers")
