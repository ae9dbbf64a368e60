"""A small Git project with secrets in it, on which real bash shows what a command does."""

import os
import subprocess

from agent_ls.rules.access import Runs
from agent_ls.rules.policy import Policy
from agent_ls.rules.rule import parse_rule
from agent_ls.util.system import shell
from tests.support.systems import home_variables

# Far enough down that no `cd ..` of a test leaves the scratch folder.
DEPTH = 40
SECRET, OUTSIDE = "hunter2", "elsewhere7"
FILES = {
    ".gitignore": ".env\nbuild/\n",
    "README.md": "# Shop\nTODO: x\n",
    "package.json": '{"name": "shop", "scripts": {"test": "true"}}\n',
    "src/app.py": "import os\n\ndef main():\n    return 'x'\n",
    "src/util.py": "x = 1\n",
    "src/a b.txt": "x\n",
    "a/note": "x\n",
    "b/note": "x\n",
    "c/deep/note": "x\n",
    "locked.txt": "x\n",
}


class ScratchTree:
    def __init__(self, scratch):
        self.top = scratch.resolve()
        self.home = self.top.joinpath(*"d" * DEPTH)
        self.root = self.home / "project"
        self.settings = self.home / ".agent-ls/settings.json"
        self.env = {
            "PATH": os.environ["PATH"],
            **home_variables(self.home),
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_PAGER": "cat",
            "API_TOKEN": OUTSIDE,
        }
        for name, text in FILES.items():
            self.write(name, text)
        self.write("../.gitconfig", "[user]\nname = T\nemail = t@example.com\n")
        self.run("git init -q -b main && git add . && git commit -qm One")
        self.run("echo 'y = 2' >> src/util.py && git commit -qam Two && echo '# x' >> src/app.py")
        self.write(".env", f"x={SECRET}\n")
        self.write("c/deep/key.pem", f"x {SECRET}\n")
        self.write("../outside", f"x {OUTSIDE}\n")
        self.write(self.settings, "{}")
        (self.root / "a/link").symlink_to("../.env")
        (self.root / "b/down").symlink_to("../c/deep")

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())

    def run(self, line):
        """All that bash prints."""
        done = subprocess.run(
            shell().argv(line),
            cwd=self.root,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=60,
        )
        return (done.stdout + done.stderr).decode(errors="replace")

    def contents(self):
        """Every file's bytes. Even `git status` refreshes the index, so that is left out."""
        paths = (os.path.join(at, name) for at, _, names in os.walk(self.top) for name in names)
        return {p: _bytes(p) for p in paths if not p.endswith(os.path.join(".git", "index"))}

    def restore(self, contents):
        for path, data in self.contents().items():
            if path not in contents:
                os.unlink(path)
            elif data != contents[path]:
                with open(path, "wb") as file:
                    file.write(contents[path])

    def policy(self, mode="ask", **rules):
        parsed = {kind: list(map(parse_rule, texts)) for kind, texts in rules.items()}
        protected = [self.settings.parent]
        return Policy(self.root, mode, protected=protected, environment=lambda: self.env, **parsed)

    def decide(self, line, mode="ask", **rules):
        return self.policy(mode, **rules).decide(Runs(line)).decision.name.lower()


def _bytes(path):
    if os.path.islink(path):
        return os.readlink(path)
    with open(path, "rb") as file:
        return file.read()
