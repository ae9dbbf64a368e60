"""Real VS Code with the extension, a scratch project and a scripted model."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil
from playwright.sync_api import expect

from tests.editors.vscode.code_server import (
    build_vsix,
    code_server,
    offline_environment,
    with_this_python,
)
from tests.editors.vscode.window import Window, open_window
from tests.support.fake_gemini import FakeGemini
from tests.support.project import addresses, eventually

# scripts/test looks for these, and names them in these variables.
NEEDS = {
    "AGENT_LS_TEST_CODE_SERVER": "code-server",
    "AGENT_LS_TEST_CHROMIUM": "Chromium",
    "AGENT_LS_TEST_WHEELS": "a folder of the server's dependencies",
}


@dataclass
class Editor:
    window: Window
    model: FakeGemini
    project: Path
    agent_home: Path
    pid: int

    def set_hooks(self, mode: str = "auto", **commands_by_event: dict[str, str]) -> None:
        """Writes the user's settings. Each event maps its hooks' names to their commands."""
        hooks = {
            event: [{"hooks": [_hook(*named) for named in commands.items()]}]
            for event, commands in commands_by_event.items()
        }
        (self.agent_home / "settings.json").write_text(
            json.dumps({"mode": mode, "hooks": hooks}, indent=1)
        )

    def forget_guards(self) -> None:
        """Keeps an earlier test's guards from counting as vanished, or as turned off."""
        for folder in ("last-guards", "switches"):
            shutil.rmtree(self.agent_home / folder, ignore_errors=True)

    def line_of_hook(self, name: str) -> int:
        lines = (self.agent_home / "settings.json").read_text().splitlines()
        return next(number for number, line in enumerate(lines, 1) if f'"{name}"' in line)

    def write(self, name: str, text: str) -> Path:
        path = self.project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def server_process(self) -> psutil.Process:
        return self._server_processes()[0]

    def crash_server_and_wait_for_restart(self) -> None:
        crashed = self.server_process()
        crashed.kill()
        eventually(lambda: any(process != crashed for process in self._server_processes()))
        # The "starting" state can pass unseen, but only a server that runs lists its commands.
        self.window.box.fill("/")
        expect(self.window.chat.get_by_role("option").first).to_be_visible()
        self.window.box.fill("")
        expect(self.window.chat.get_by_role("option")).to_have_count(0)
        self.window.wait_for_server()

    def _server_processes(self) -> list[psutil.Process]:
        return list(filter(_is_server, psutil.Process(self.pid).children(recursive=True)))


def _is_server(process: psutil.Process) -> bool:
    try:
        return process.cmdline()[-2:] == ["agent_ls", "serve"]
    except psutil.NoSuchProcess:
        return False


def _hook(name: str, command: str) -> dict[str, str]:
    return {"type": "command", "name": name, "command": command}


def _enter_key_when_offered(window: Window, key: str) -> None:
    offer = window.button("Set API Key")
    expect(offer).to_be_visible()
    expect(window.status).to_contain_text("agent-ls: needs a key")
    window.screenshot("first-start")
    offer.click()
    window.enter_key(key)
    expect(offer).to_be_hidden()


@contextmanager
def start_editor(scratch: Path) -> Iterator[Editor]:
    program, chromium, wheels = (os.environ[variable] for variable in NEEDS)
    home = scratch / "home"
    environment = with_this_python(offline_environment(home, wheels))
    project, agent_home = scratch / "project", Path(environment["AGENT_LS_HOME"])
    project.mkdir()
    agent_home.mkdir()
    # The server starts in the project, and must not import this.
    (project / "json.py").write_text("raise SystemExit('imported from the project')\n")
    vsix = build_vsix(environment)

    with FakeGemini() as model:
        # The tour is copied to the temporary folder.
        environment |= addresses(model.url) | {"TMPDIR": str(scratch)}
        with (
            code_server(program, vsix, environment) as (url, pid),
            open_window(chromium, f"{url}?folder={project}") as window,
        ):
            window.open_chat()
            window.leave_restricted_mode()
            _enter_key_when_offered(window, model.key)
            yield Editor(window, model, project, agent_home, pid)
