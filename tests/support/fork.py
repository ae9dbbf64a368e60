"""Starts agent-ls as a fork of a process that has loaded it, which spares each test that work."""

import contextlib
import functools
import multiprocessing
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import forkserver
from multiprocessing.connection import Connection
from pathlib import Path

from tests.support.launch import launch

# Windows cannot fork, and macOS's system libraries may crash after a fork.
CAN_FORK = sys.platform == "linux" and "TEST_NO_FORK" not in os.environ


class Fork:
    """Stands in for a `subprocess.Popen` of agent-ls with pipes. `stderr` can be a file instead."""

    def __init__(self, arguments, *, cwd, env, stderr):
        forks = _fork_server()
        self.args, self.stderr = arguments, None
        with contextlib.ExitStack() as theirs:

            def pipe(mode):
                reading, writing = map(theirs.enter_context, forks.Pipe(duplex=False))
                near, far = (reading, writing) if mode == "rb" else (writing, reading)
                return os.fdopen(os.dup(near.fileno()), mode), far

            (self.stdin, stdin), (self.stdout, stdout) = pipe("wb"), pipe("rb")
            if stderr is subprocess.PIPE:
                self.stderr, errors = pipe("rb")
            else:
                errors = theirs.enter_context(Connection(os.dup(stderr.fileno())))
            streams = stdin, stdout, errors
            self._process = forks.Process(target=_run, args=(arguments, cwd, env, streams))
            self._process.start()
        self.pid = self._process.pid
        self.kill, self.terminate = self._process.kill, self._process.terminate

    @property
    def returncode(self):
        return self._process.exitcode

    def wait(self, timeout):
        self._process.join(timeout)
        if self.returncode is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.returncode

    def communicate(self, data, timeout):
        pool = ThreadPoolExecutor()
        pool.submit(self._feed, data)
        outputs = [pool.submit(_drain, stream) for stream in (self.stdout, self.stderr)]
        pool.shutdown(wait=False)
        self.wait(timeout)
        return [output.result(timeout) for output in outputs]

    def _feed(self, data):
        with contextlib.suppress(BrokenPipeError), self.stdin:
            self.stdin.write(data)


@functools.cache
def _fork_server():
    forks = multiprocessing.get_context("forkserver")
    forks.set_forkserver_preload(["tests.support.preload"])
    # Some versions of Python look for that module only in the current folder.
    with contextlib.chdir(Path(__file__).parents[2]):
        forkserver.ensure_running()
    return forks


def _drain(stream):
    with stream:
        return stream.read()


def _run(arguments, cwd, env, streams):
    """Gives the fork what a new process would have of its own, and runs the command."""
    from agent_ls.util import http, process

    for number, stream in enumerate(streams):
        with stream:
            os.dup2(stream.fileno(), number)
    sys.stdin = os.fdopen(0, encoding="utf-8", errors="surrogateescape", closefd=False)
    sys.stdout = os.fdopen(1, "w", encoding="utf-8", errors="surrogateescape", closefd=False)
    sys.stderr = os.fdopen(2, "w", 1, "utf-8", "backslashreplace", closefd=False)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    time.tzset()
    sys.argv = ["agent-ls", *arguments]
    if any(name.startswith("SSL_") for name in env):
        http.certificates.cache_clear()
    # With the same mark, each fork would end the others' hooks and commands as its own.
    process._MARKER += os.urandom(6).hex().upper()
    launch()
