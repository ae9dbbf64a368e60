"""Writes the folder of a new release: `python -m tests.releases.record`."""

import contextlib
import json
import shutil
import sys
import tempfile
from pathlib import Path

from agent_ls import __version__
from tests.releases import change_plays, hook_plays
from tests.releases.promises import SCRATCH
from tests.support.fake_gemini import FakeGemini
from tests.support.project import REPOSITORY, Project


def main():
    folder = Path(__file__).with_name(__version__)
    if folder.exists():
        sys.exit(f"{folder.name} is recorded already. Raise the version first.")
    texts = {}
    for name, play in (hook_plays.PLAYS | change_plays.PLAYS).items():
        with tempfile.TemporaryDirectory() as made, FakeGemini() as model:
            scratch = Path(made).resolve()
            with contextlib.closing(Project(scratch, model)) as project:
                texts[name] = json.dumps(play(project), indent=1).replace(str(scratch), SCRATCH)
    folder.mkdir()
    for name, text in texts.items():
        (folder / f"{name}.json").write_text(f"{text}\n")
    for schema in REPOSITORY.glob("docs/*.schema.json"):
        shutil.copy(schema, folder)


if __name__ == "__main__":
    main()
