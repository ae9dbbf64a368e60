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
    memory, files = zip(*soak.footprints, strict=True)
    # By a quarter in, caches are full. By the middle, the undos have ended.
    early, middle = len(memory) // 4, len(memory) // 2
    print(
        f"Memory: {memory[early]:.0f} MiB, {memory[middle]:.0f} after the last undo, and "
        f"{memory[-1]:.0f} at the end. Open files: {files[early]} to {files[-1]}."
    )
    assert memory[-1] < memory[middle] * 1.05, "the server leaks memory"
    # The pool of connections to the model holds up to one for each chat.
    assert files[-1] <= files[early] + CHATS, "the server leaks open files"
    print("Clean.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
