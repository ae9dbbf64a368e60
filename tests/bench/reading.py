"""Reads a little of a large file, at the usual size and at ten times that."""

import base64
import json
import random

from tests.bench.agents import COMMAND, run, scratch_project

_LOG_LINE = "2026-01-01T12:00:00Z INFO GET /api/items/42 answered with 200 in 12 ms ✓\n"


def reading():
    yield ["", "Time, ms", "Peak memory, MiB", "Ten times: time, ms", "Peak memory, MiB"]
    middle = {"start_line": 100_000, "end_line": 100_009}
    cases = (
        ("Ten lines of a 1 KB file", _repeated("x = 1\n", 1000), "a.py", {"end_line": 10}),
        ("Ten lines of a 19 MB file", _repeated("x = 1\n", 19_000_000), "a.py", middle),
        ("The end of a 27 MB log", _repeated(_LOG_LINE, 27_000_000), "a.log", {"start_line": -10}),
        ("A part of a 5 MB line", _repeated('{"id":1},', 5_000_000), "a.json", {"part": 50}),
        ("A notebook with 10 MB of images", _notebook, "a.ipynb", {}),
        ("A wrong name among 10,000 files", _tree, "fiel77.py", {}),
    )
    for name, make, file, args in cases:
        yield [name, *(cell for scale in (1, 10) for cell in _measure(make, scale, file, args))]


def _measure(make, scale, file, args):
    # The first call loads the libraries.
    steps = [("read_file", {"file_path": "small"}), ("read_file", {"file_path": file, **args})]
    with scratch_project(steps) as project:
        project.write("small", "text\n")
        make(project.root / file, scale)
        played = run(project, [*COMMAND, "run", "Go ahead."])
    return f"{played.steps_ms[-1]:.0f}", f"{played.peak_mib:.0f}"


def _repeated(text, size):
    def make(path, scale):
        data = text.encode()
        with path.open("wb") as file:
            file.writelines([data * (size // len(data))] * scale)

    return make


def _notebook(path, scale):
    image = base64.b64encode(random.Random(0).randbytes(750_000)).decode()
    cell = {"source": ["plot()"], "outputs": [{"data": {"image/png": image}}]}
    path.write_text(json.dumps({"cells": [cell] * 10 * scale}, indent=1))


def _tree(path, scale):
    for number in range(10_000 * scale):
        folder = path.parent / f"src/part{number // 100}"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"file{number}.py").touch()
