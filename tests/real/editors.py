"""The tour in Emacs and Helix, by the snippets in the docs: `python -m tests.real.editors`.

It needs `emacs` 30, `hx` and `tmux` on PATH.
"""

import contextlib
import subprocess
import tempfile
import time
from pathlib import Path

from tests.support.fake_gemini import FakeGemini
from tests.support.project import TOUR, Project, eventually, snippet


class Screen:
    def __init__(self, project, *command):
        self._tmux = ["tmux", "-f", "/dev/null", "-S", str(project.scratch / "tmux")]
        size = ("-x", "200", "-y", "250")
        subprocess.run(
            [*self._tmux, "new", "-d", *size, *command],
            cwd=project.root,
            env=project.with_command(),
            check=True,
        )

    @property
    def text(self):
        return subprocess.check_output([*self._tmux, "capture-pane", "-p", "-J"], text=True)

    def wait_for(self, text):
        try:
            eventually(lambda: text in self.text)
        except AssertionError:
            print("\n".join(line.rstrip() for line in self.text.splitlines() if line.strip(" ~|")))
            raise

    def type(self, *keys):
        for key in keys:
            subprocess.run([*self._tmux, "send-keys", key], check=True)
            time.sleep(0.3)

    def close(self):
        subprocess.run([*self._tmux, "kill-server"], check=True)


def agent_answer(screen):
    screen.type("M-x", "agent-answer", "Enter")


def emacs(project):
    init = project.write("../init.el", snippet("guides/editors.md", "Emacs"))
    with contextlib.closing(Screen(project, "emacs", "-nw", "-Q", "-l", init, "cart.py")) as screen:
        screen.wait_for("FREE_SHIPPING_FROM")
        screen.type("M-x", "eglot", "Enter")
        screen.wait_for("Connected")
        screen.type("M-x", "agent", "Enter", "Make the tests pass.", "Enter")
        screen.wait_for("To answer, run the code action")
        # A dismissed question can be opened again.
        for leave in (["C-g"], []):
            agent_answer(screen)
            screen.wait_for("Choose an option: No")
            screen.type(*leave)
        screen.type("C-a", "C-k", "Trust", "Space", "in", "Tab", "Enter")
        screen.wait_for("Answer by code action: command-guard")
        agent_answer(screen)
        screen.wait_for("Choose an option: Deny")
        screen.type("C-a", "C-k", "Allow", "Enter")
        screen.wait_for("price-lock")
        agent_answer(screen)
        screen.wait_for("Choose an option: Stop")
        screen.type("C-a", "C-k", "Put", "Tab", "Enter")
        eventually(lambda: screen.type("M->") or TOUR[-1] in screen.text)
        screen.type("C-x", "1")
        for moment in TOUR:
            screen.wait_for(moment)
    assert project.has("cart.py.bak")


def helix(project):
    project.write("../home/.config/helix/languages.toml", snippet("guides/editors.md", "Helix"))
    project.cli("trust", "--yes")
    with contextlib.closing(Screen(project, "hx", "cart.py")) as screen:
        screen.wait_for("FREE_SHIPPING_FROM")
        time.sleep(10)  # Helix shows no sign that a server has started.
        screen.type("Space", "a")
        screen.wait_for("Agent: explain")
        screen.type(
            "Escape", ':lsp-workspace-command agent-ls.prompt "Make the tests pass."', "Enter"
        )
        for moment in (*TOUR, "cannot answer a question"):
            screen.wait_for(moment)
    assert not project.has("cart.py.bak")


if __name__ == "__main__":
    for editor in (emacs, helix):
        with tempfile.TemporaryDirectory() as scratch, FakeGemini() as unused:
            project = Project(Path(scratch).resolve(), unused)
            project.copy_tour()
            editor(project)
            assert "goods >= FREE_SHIPPING_FROM" in project.read("cart.py")
        print(f"{editor.__name__}: passed.")
