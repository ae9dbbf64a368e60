"""agent-ls as users run it, but with a scratch folder for /etc and short waits between retries."""

import functools
import os
import sys
import time
from pathlib import Path

AGENT_LS = [sys.executable, "-I", __file__]


def launch():
    from agent_ls.frontends.cli.main import main
    from agent_ls.models import retry
    from agent_ls.util import system

    system.SYSTEM_SETTINGS_ROOT = Path(os.environ["TEST_SYSTEM_ROOT"])
    retry.FIRST_DELAY_SECONDS = 0.01
    system.HAS_OWN_POWERSHELL |= "TEST_POWERSHELL" in os.environ
    if seconds := os.environ.get("TEST_SILENCE_SECONDS"):
        from agent_ls.frontends.lsp.plain import editor

        editor.SILENCE_SECONDS = int(seconds)
    if seconds := os.environ.get("TEST_IDLE_SECONDS"):
        from agent_ls.session import hooks

        hooks.IDLE_SECONDS = int(seconds)
    if module := os.environ.get("TEST_MISSING_MODULE"):
        sys.modules[module] = None
    if seconds := os.environ.get("TEST_EXIT_WAIT_SECONDS"):
        from agent_ls.telemetry import exporter

        exporter.EXIT_WAIT_SECONDS = float(seconds)
    if path := os.environ.get("TEST_SLOW_FILE"):
        sys.addaudithook(functools.partial(_wait_before_opening, path))
    if module := os.environ.get("TEST_SLOW_IMPORT"):
        sys.addaudithook(functools.partial(_wait_before_importing, module))
    main()


def _wait_before_importing(module, event, arguments):
    """Importing the module waits for the file import.go in the home folder."""
    while event == "import" and arguments[0] == module and not (Path.home() / "import.go").exists():
        time.sleep(0.01)


def _wait_before_opening(path, event, arguments):
    """Stands for a slow disk: opening the file makes PATH.waiting, and waits for PATH.go."""
    if event == "open" and str(arguments[0]) == path:
        Path(f"{path}.waiting").touch()
        while not os.path.exists(f"{path}.go"):
            time.sleep(0.01)


if __name__ == "__main__":
    launch()
