"""Eight chats at once, with all that can go wrong: `python -m tests.soak [TURNS [SEED]]`.

The seed fixes what is tried. How the chats interleave is left to the machine.
"""

import contextlib
import sys
import tempfile
from pathlib import Path

from tests.soak.soak import CHATS, Soak
from tests.support.fake_gemini import FakeGemini
from tests.support.project import Project


def main(turns=2000, seed=1):
    with tempfile.TemporaryDirectory() as scratch, FakeGemini() as model:
        project = Project(Path(scratch).resolve(), model)
        with contextlib.closing(project):
            soak = Soak(project, seed)
            soak.run(turns)
    for name, count in sorted(soak.seen.items()):
        print(f"{count:6}  {name}")
    # From a quarter in, by when caches are full.
    early, last = soak.footprints[len(soak.footprints) // 4], soak.footprints[-1]
    print(f"Memory: {early[0]:.0f} to {last[0]:.0f} MiB. Open files: {early[1]} to {last[1]}.")
    # The pool of connections to the model holds up to one for each chat.
    assert last[0] < early[0] * 1.1 and last[1] <= early[1] + CHATS, "the server leaks"
    print("Clean.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
