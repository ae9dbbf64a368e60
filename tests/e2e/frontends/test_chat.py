"""`agent-ls chat`, in a real pseudo-terminal."""

import pytest

from tests.support.chat import CTRL_C, CTRL_D, TerminalChat
from tests.support.replies import call, say, shell, stall

WAIT_FOR_GO = "echo started; until [ -e ../go ]; do sleep 0.05; done"


@pytest.fixture
def open_chat(project):
    opened = []

    def open_chat(*arguments, **size):
        opened.append(TerminalChat(project, *arguments, **size))
        return opened[-1]

    yield open_chat
    for chat in opened:
        chat.close()


@pytest.mark.quick
def test_a_question_a_steer_a_stop_and_an_undo(project, open_chat):
    project.write("app.py", "x = 1\n")
    project.model.script(
        call("read_file", file_path="app.py"),
        say("I will **change** it.") + call("write_file", file_path="app.py", content="x = 2\n"),
        shell(WAIT_FOR_GO),
        stall("# Next\n\nThe first step.\n\nThe second\n", "step is"),
    )
    chat = open_chat()
    chat.wait_until_idle()

    chat.send("Set x to 2")
    chat.wait_for(r"-x = 1\n +\+x = 2")
    assert project.read("app.py") == "x = 1\n"
    chat.answer("y")
    chat.wait_for(r"\$ echo started")
    chat.answer("y")
    chat.wait_for(r"^ +started$")
    assert project.read("app.py") == "x = 2\n"

    chat.send("Also mind the tests")
    chat.wait_for("Waiting: Also mind the tests")
    project.write("../go", "")
    chat.wait_for("step is")
    assert "Also mind the tests" in project.model.requests[-1].text

    chat.type(CTRL_C)
    chat.wait_until_idle("Cancelled")
    chat.send("/undo")
    chat.wait_for("Restored: app.py")
    assert project.read("app.py") == "x = 1\n"

    chat.type(CTRL_D)
    assert chat.wait_for_exit() == 0
