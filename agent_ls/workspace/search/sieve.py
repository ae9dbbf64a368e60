"""Rules out the files that cannot match. In a large tree, worker processes run this module."""

import collections
import itertools
import json
import os
import subprocess
import sys
from collections.abc import Iterable, Iterator

from agent_ls.workspace.search.lines import may_match
from agent_ls.workspace.search.pattern import Pattern
from agent_ls.workspace.search.query import Record

BATCH_FILES = 1000
# Starting a worker takes about as long as sifting this many.
BATCHES_WITHOUT_WORKERS = 4
# More would only wait for the walk.
_MAX_WORKERS = 4


def sifted(records: Iterable[Record], pattern: Pattern) -> Iterator[Record]:
    """Yields the records in their order, without the text files that have no match."""
    rest = iter(records)
    for record in itertools.islice(rest, BATCH_FILES * BATCHES_WITHOUT_WORKERS):
        if record.kind != "file" or may_match(record.name, pattern):
            yield record
    workers: list[_Worker] = []
    busy: collections.deque[_Worker] = collections.deque()
    most = min(os.cpu_count() or 1, _MAX_WORKERS)
    try:
        while batch := list(itertools.islice(rest, BATCH_FILES)):
            if len(workers) < most:
                workers.append(worker := _Worker(pattern))
            else:
                worker = busy.popleft()
                yield from worker.kept()
            worker.start(batch)
            busy.append(worker)
        for worker in busy:
            yield from worker.kept()
    finally:
        for worker in workers:
            worker.stop()


class _Worker:
    """A process that sifts one batch at a time. Each request and answer is a line of JSON."""

    def __init__(self, pattern: Pattern) -> None:
        self._pattern = pattern
        self._batch: list[Record] = []
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-m", __name__], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )

    def start(self, batch: list[Record]) -> None:
        assert self._process.stdin
        self._batch = batch
        names = [record.name for record in batch if record.kind == "file"]
        request = json.dumps([self._pattern.regex, self._pattern.ignore_case, names])
        self._process.stdin.write(f"{request}\n".encode())
        self._process.stdin.flush()

    def kept(self) -> list[Record]:
        """Waits for what is left of the batch."""
        assert self._process.stdout
        if not (answer := self._process.stdout.readline()):
            raise OSError("one of its processes was ended from outside.")
        names = set(json.loads(answer))
        return [record for record in self._batch if record.kind != "file" or record.name in names]

    def stop(self) -> None:
        self._process.kill()
        self._process.communicate()


def main() -> None:
    pattern = None
    for regex, ignore_case, names in map(json.loads, sys.stdin):
        pattern = pattern or Pattern(regex, ignore_case=ignore_case)
        print(json.dumps([name for name in names if may_match(name, pattern)]), flush=True)


if __name__ == "__main__":
    main()
