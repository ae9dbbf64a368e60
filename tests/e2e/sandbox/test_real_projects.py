"""A day's work in the sandbox, with the real pip, npm, Git, build tools and servers."""

import json
import os
from pathlib import Path

import pytest

from tests.support.changes import commit_all, git
from tests.support.package_index import HOST, serve_index
from tests.support.project import REPOSITORY, eventually
from tests.support.replies import call, shell
from tests.support.sandbox import confined, fetch, free_port, refusals, serve_proxy

PYPROJECT = """
[project]
name = "greet"
version = "1"
dependencies = ["pyyaml"]
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"
"""
PYTHON_TEST = """
import unittest, greet
class Test(unittest.TestCase):
    def test(self): self.assertEqual(greet.NAME, "world")
"""
PACKAGE = {
    "name": "greet",
    "scripts": {
        "build": "esbuild app.js --bundle --platform=node --outdir=dist",
        "dev": "esbuild app.js --bundle --outdir=dist/dev --watch=forever",
        "test": "node --test",
    },
}


@pytest.fixture
def work(project, sandbox):
    """Returns a function that runs the steps, each in a turn, as a user with a company index."""
    if not (wheels := os.environ.get("AGENT_LS_TEST_WHEELS")):
        pytest.skip("scripts/test has not downloaded the packages")
    node_modules = REPOSITORY / "editor-client/vscode/node_modules"
    with (
        serve_index(project.scratch, Path(wheels), node_modules) as index,
        serve_proxy(index.server_port) as proxy,
    ):
        project.env["PIP_CERT"] = str(index.certificate)
        project.env |= {"https_proxy": proxy.url, "PIP_CONFIG_FILE": os.devnull}
        project.env["PIP_INDEX_URL"] = f"https://{HOST}/pip"
        npmrc = f"registry=https://{HOST}/npm/\ncafile={index.certificate}\naudit=false\n"
        project.write("../home/.npmrc", npmrc)
        project.write(".gitignore", ".venv\nnode_modules\ndist\n__pycache__\n")
        commit_all(project)
        project.write(".env", "TOKEN=CANARY")
        project.configure(permissions={"deny": ["Read(.env)", "Read(*.pem)"]})

        def run(*steps):
            turns = [confined(project, step, answers=["allowSession"]) for step in steps]
            for turn in turns:
                assert (turn.statuses, refusals(turn)) == (["ok"], ""), turn.outputs
            asked = [question["title"] for turn in turns for question in turn.questions]
            assert asked == [f"Let the command connect to {HOST}?"]
            assert git(project, "status", "--porcelain") == "?? .env\n"
            assert sorted(os.listdir(project.user_home)) == [".agent-ls", ".gitconfig", ".npmrc"]

        yield run


def write(name, content):
    return call("write_file", file_path=name, content=content)


def test_a_python_project_is_installed_built_tested_served_and_committed(project, work):
    port = free_port()

    work(
        write("pyproject.toml", PYPROJECT),
        write("greet/__init__.py", "import yaml\nNAME = yaml.safe_load('name: world')['name']\n"),
        write("test_greet.py", PYTHON_TEST),
        "python -m venv .venv",
        ".venv/bin/pip install .",
        ".venv/bin/pip wheel --no-deps -w dist .",
        shell(f".venv/bin/python -m http.server {port} -b 127.0.0.1 -d dist", is_background=True),
        f"until curl -sf localhost:{port} | grep greet-1; do sleep 0.1; done",
        ".venv/bin/python -m unittest",
        "git add -A && git commit -m 'Add greet'",
    )

    eventually(lambda: b"greet-1" in (fetch(port, "") or b""))


def test_a_node_project_is_installed_built_tested_served_and_committed(project, work):
    port = free_port()

    work(
        write("package.json", json.dumps(PACKAGE)),
        write("app.js", "exports.node = require('preact').h('p', null, 'one');\n"),
        write("app.test.js", "require('assert').equal(require('./dist/app').node.type, 'p');\n"),
        "npm install preact esbuild",
        "npm run build",
        shell(f"npm run dev -- --serve=127.0.0.1:{port}", is_background=True),
        "sed -i s/one/edited/ app.js",
        f"until curl -sf localhost:{port}/app.js | grep edited; do sleep 0.1; done",
        "npm run build && npm test",
        "git add -A && git commit -m 'Add greet'",
    )

    eventually(lambda: b"edited" in (fetch(port, "app.js") or b""))
    assert "package-lock.json" in git(project, "ls-files")
