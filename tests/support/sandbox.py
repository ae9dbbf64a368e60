"""Helpers for the tests of the sandbox."""

import contextlib
import functools
import os
import shutil
import socket
import subprocess
import sys
import threading
import urllib.request
from pathlib import Path
from urllib.parse import urlsplit

from tests.support.loopback import QuietHandler, serve_on_loopback
from tests.support.project import REPOSITORY
from tests.support.replies import say, shell

NOBODY = 65534


@functools.cache
def why_no_sandbox():
    if sys.platform != "linux" or not shutil.which("bwrap"):
        return "bubblewrap is not installed"
    argv = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "true"]
    return subprocess.run(argv, capture_output=True, text=True).stderr


def confined(project, *commands, answers=(), mode="sandbox", **options):
    """A turn of these commands, or other replies, one in each step."""
    replies = (shell(each) if isinstance(each, str) else each for each in commands)
    return project.turn(*replies, say("Ok."), mode=mode, answers=answers, **options)


def placements(turn):
    return [result.get("sandbox") for result in turn.all("toolResult")]


def refusals(turn):
    return "\n".join(line for r in turn.all("toolResult") for line in r.get("refusals", ()))


def option_ids(question):
    return [option["id"] for option in question["options"]]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def fetch(port, name):
    """What the user's browser gets from this machine's loopback, or None."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with contextlib.suppress(OSError):
        return opener.open(f"http://127.0.0.1:{port}/{name}", timeout=10).read()
    return None


def run_as(project, user):
    """Makes `project.cli` run as "root" or as a "plain user". Call it once the files are made.

    A plain user can be root only in a user namespace.
    """
    if os.geteuid() != 0:
        project.launcher = ["unshare", "--map-root-user"] if user == "root" else []
    elif user != "root":
        subprocess.check_call(["chown", "-R", f"{NOBODY}:{NOBODY}", project.scratch])
        needed = [Path(sys.base_prefix), REPOSITORY, project.scratch, Path(shutil.which("bwrap"))]
        ids = [f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
        project.launcher = ["bwrap", "--dev-bind", "/", "/", *_opening(needed), "setpriv", *ids]


def _opening(paths):
    """The mounts that let everyone reach these paths, in that process alone."""
    closed = {p for path in paths for p in path.parents if not p.stat().st_mode & 0o001}
    for folder in sorted(closed):
        yield from ("--tmpfs", str(folder))
    for path in paths:
        if closed.intersection(path.parents):
            yield from (word for p in reversed(path.parents[:-1]) for word in ("--dir", str(p)))
            yield from ("--bind", str(path), str(path))


@contextlib.contextmanager
def serve_proxy(port):
    """A user's own proxy, which takes every host to this port on loopback."""

    class Handler(QuietHandler):
        rbufsize = 0

        def do_CONNECT(self):
            self._relay(b"", b"HTTP/1.1 200 OK\r\n\r\n")

        def do_GET(self):
            head = f"{self.command} {urlsplit(self.path).path} HTTP/1.0\r\n{self.headers}"
            self._relay(head.encode(), b"")

        do_POST = do_HEAD = do_GET

        def _relay(self, to_site, to_client):
            server.seen.append((self.command, self.path, self.headers["Proxy-Authorization"]))
            with socket.create_connection(("127.0.0.1", port)) as site:
                site.sendall(to_site)
                self.connection.sendall(to_client)
                threading.Thread(target=_copy, args=(self.connection, site), daemon=True).start()
                _copy(site, self.connection)

    with serve_on_loopback(Handler) as server:
        yield server


def _copy(source, target):
    with contextlib.suppress(OSError):
        while data := source.recv(65536):
            target.sendall(data)
