"""Builds the .vsix, and runs real VS Code with it in scratch folders, with no network."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.support.client import TIMEOUT_SECONDS

ROOT = Path(__file__).resolve().parents[3]
EXTENSION = ROOT / "editor-client/vscode"
SETTINGS = {
    "chat.disableAIFeatures": True,
    "extensions.autoCheckUpdates": False,
    "extensions.autoUpdate": False,
    "files.autoSave": "off",
    "remote.autoForwardPorts": False,
    "security.workspace.trust.startupPrompt": "never",
    "telemetry.telemetryLevel": "off",
    "window.autoDetectColorScheme": True,
    "workbench.reduceMotion": "on",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.startupEditor": "none",
}
FLAGS = [
    *("--auth", "none", "--bind-addr", "127.0.0.1:0", "--disable-proxy", "--disable-telemetry"),
    *("--disable-update-check", "--disable-getting-started-override"),
]


def offline_environment(home: Path, wheels: str) -> dict[str, str]:
    """Nothing of the user's is inherited but PATH: no key, no proxy and no settings."""
    home.mkdir(exist_ok=True)
    return {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "AGENT_LS_HOME": str(home / ".agent-ls"),
        **{f"XDG_{kind.upper()}_HOME": str(home / kind) for kind in ("cache", "config", "data")},
        "EXTENSIONS_GALLERY": "{}",
        # Without this, VS Code takes PATH from a login shell, which may drop our uv.
        "VSCODE_CLI": "1",
        "UV_FIND_LINKS": wheels,
        "UV_OFFLINE": "1",
        "PIP_FIND_LINKS": wheels,
        "PIP_NO_INDEX": "1",
    }


def with_this_python(environment: dict[str, str]) -> dict[str, str]:
    """The wheels were downloaded for the Python that runs the tests."""
    return environment | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{environment['PATH']}"}


def build_vsix(environment: dict[str, str]) -> Path:
    # The real node, since a version manager's shim may not work under another HOME.
    node = subprocess.check_output(["node", "-p", "process.execPath"], text=True).strip()
    subprocess.run([node, EXTENSION / "scripts/package.mjs"], env=environment, check=True)
    return EXTENSION / "agent-ls.vsix"


@contextmanager
def code_server(program: str, vsix: Path, environment: dict[str, str]) -> Iterator[tuple[str, int]]:
    """Yields its address and its process id."""
    home = Path(environment["HOME"])
    # Its launcher takes the first node on PATH, and needs the one that it came with.
    environment = environment | {"PATH": f"{Path(program).parent}{os.pathsep}{environment['PATH']}"}
    (home / "code/User").mkdir(parents=True)
    (home / "code/User/settings.json").write_text(json.dumps(SETTINGS))
    command = [program, "--user-data-dir", home / "code", "--extensions-dir", home / "extensions"]
    # A copy, since the launcher splits its arguments at any space in the checkout's path.
    install = [*command, "--install-extension", shutil.copy(vsix, home)]
    subprocess.run(install, env=environment, check=True)

    log = home / "code-server.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            [*command, *FLAGS],
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        yield _address_in(log), process.pid
    finally:
        os.killpg(process.pid, signal.SIGTERM)
        process.wait()


def _address_in(log: Path) -> str:
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (match := re.search(r"listening on (http://\S+)", log.read_text())):
        assert time.monotonic() < deadline, f"code-server did not start:\n{log.read_text()}"
        time.sleep(0.1)
    return match[1]
