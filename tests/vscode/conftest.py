"""One window for all the tests, since starting one takes longer than any test."""

import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect

from tests.support.fake_gemini import FakeGemini
from tests.vscode.code_server import build_vsix, code_server, offline_environment, with_this_python
from tests.vscode.window import Window, open_window


@dataclass
class Editor:
    window: Window
    model: FakeGemini
    project: Path
    agent_home: Path
    pid: int

    def set_hooks(self, **commands_by_event: dict[str, str]) -> None:
        """For each event, the commands by the names of their hooks."""
        hooks = {
            event: [{"hooks": [_hook(*named) for named in commands.items()]}]
            for event, commands in commands_by_event.items()
        }
        (self.agent_home / "settings.json").write_text(json.dumps({"mode": "auto", "hooks": hooks}))

    def server_process(self) -> psutil.Process:
        ours = psutil.Process(self.pid).children(recursive=True)
        return next(child for child in ours if child.cmdline()[-2:] == ["agent_ls", "serve"])


def _hook(name: str, command: str) -> dict[str, str]:
    return {"type": "command", "name": name, "command": command}


def _need(variable: str, what: str) -> str:
    if value := os.environ.get(variable):
        return value
    give_up = pytest.fail if os.environ.get("CI") else pytest.skip
    return give_up(f"needs {what}, which scripts/test looks for and names in {variable}")


def _enter_key_when_offered(window: Window, key: str) -> None:
    offer = window.chat.get_by_role("button", name="Set Gemini API Key")
    expect(offer).to_be_visible()
    window.screenshot("first-start")
    offer.click()
    box = window.pick.locator('input[type="password"]')
    box.fill(key)
    box.press("Enter")
    expect(offer).to_be_hidden()


@pytest.fixture(scope="package")
def shared_editor(tmp_path_factory):
    program = _need("AGENT_LS_TEST_CODE_SERVER", "code-server")
    chromium = _need("AGENT_LS_TEST_CHROMIUM", "Chromium")
    wheels = _need("AGENT_LS_TEST_WHEELS", "a folder of the server's dependencies")
    scratch = tmp_path_factory.mktemp("vscode")
    environment = with_this_python(offline_environment(scratch / "home", wheels))
    project, agent_home = scratch / "project", Path(environment["AGENT_LS_HOME"])
    project.mkdir()
    agent_home.mkdir()
    # The server starts in the project, and must not import this.
    (project / "json.py").write_text("raise SystemExit('imported from the project')\n")
    vsix = build_vsix(environment)

    with FakeGemini() as model:
        environment["GOOGLE_GEMINI_BASE_URL"] = model.url
        with (
            code_server(program, vsix, environment, "--disable-workspace-trust") as (url, pid),
            open_window(chromium, f"{url}?folder={project}") as window,
        ):
            window.open_chat()
            window.wait_for_server()
            _enter_key_when_offered(window, model.key)
            yield Editor(window, model, project, agent_home, pid)


@pytest.fixture
def editor(shared_editor, request):
    window = shared_editor.window
    shared_editor.set_hooks()
    yield shared_editor
    window.page.screenshot(path=window.screenshots / f"last/{request.node.name}.png")
    window.run_command("Notifications: Clear All Notifications")
    window.run_command("agent-ls: New Chat")
    expect(window.chat.locator(".welcome")).to_be_visible()
    shutil.rmtree(shared_editor.project / ".agent-ls", ignore_errors=True)
    shared_editor.model.requests.clear()
