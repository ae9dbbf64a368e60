"""Runs a Lua script in real Neovim."""

import json
import os
import subprocess

import pytest

from tests.editors.neovim.lua import PRELUDE, ROW_RECORDER, TYPIST


@pytest.fixture
def neovim(project):
    program = os.environ.get("AGENT_LS_TEST_NVIM")
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "needs Neovim, which scripts/test gets"
        )

    def run(init, script, env=None):
        ending = 'seen.chat = chat() vim.fn.writefile({ vim.json.encode(seen) }, "../seen.json")'
        files = (
            project.write("../init.lua", PRELUDE + init),
            project.write("../test.lua", script + ending),
        )
        done = subprocess.run(
            [program, "-n", "--headless", "-u", files[0], "-i", "NONE", "-l", files[1]],
            cwd=project.root,
            env=env or project.with_command(),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=400,
        )
        # An error in a handler is only printed.
        assert (done.returncode, "stack traceback" in done.stderr) == (0, False), done.stderr
        return json.loads(project.read("../seen.json")) | {"printed": done.stderr}

    return run


@pytest.fixture
def typist(project, neovim):
    """Like `neovim`, for a script that presses real keys in the built-in pickers."""

    def run(init, script):
        project.write("../typed.lua", ROW_RECORDER + init)
        seen = neovim(TYPIST, script + " seen.messages = messages() ")
        assert "traceback" not in seen["messages"]
        return seen

    return run
