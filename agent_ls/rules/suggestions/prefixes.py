"""Finds the start of a command that says what it does, such as `npm run build`.

Only known shapes have one. A start such as `python`, `sudo` or `git` would allow anything at all.
"""

import json
import os
import re
from pathlib import Path

from agent_ls.rules.shell.command_line import SimpleCommand
from agent_ls.rules.shell.wrappers import without_timers
from agent_ls.util.paths import native
from agent_ls.util.system import is_within

_TASK = r"[a-zA-Z][\w:.-]*"
# A task by such a name reaches other people or destroys something, so its arguments matter.
_RISKY_TASK = re.compile(
    r"deploy|publish|release|push|install|exec|destroy|drop|reset", re.IGNORECASE
)
_TOOL = (
    r"pytest|py\.test|unittest|doctest|mypy|pyright|pylint|flake8|black|isort|ruff (check|format)"
    r"|py_compile|compileall|tsc|eslint|prettier|jest|mocha|vitest|playwright test"
    r"|biome (check|lint|format)|rspec|rubocop|phpunit|phpstan|gofmt|golangci-lint run|rustfmt"
    r"|ctest|shellcheck"
)
# Not make, Gradle or the like, to which a further argument is a further task.
_BUILD = (
    r"(npm|pnpm|yarn|bun) (test|lint|build|typecheck)"
    r"|(cargo|go|deno|dotnet|swift|zig|mix|dart|flutter|bazel)"
    r" (test|build|check|clippy|fmt|format|vet|lint|analyze|compile|verify|bench|nextest run)"
    r"|node --test|cmake --build|git (add|commit)|mkdir"
    rf"|((?P<runner>npm|pnpm|yarn|bun) run|deno task) (?P<task>{_TASK})"
)
_PYTHON = r"(\.?venv/bin/)?(python[\d.]*|py)"
_INTERPRETER = rf"{_PYTHON}( -[uB])*|node|tsx|bun|ruby|php|bash|sh"
_LAUNCHER = r"(uv|poetry|pipenv|pdm|hatch) run|npx|bunx|(pnpm|bundle) exec|pnpm|yarn"
# These choose what is tested or how it is shown. Others, such as PATH, choose what runs.
_ASSIGNMENT = (
    r"(CI|DEBUG|NODE_ENV|RAILS_ENV|RUST_(LOG|BACKTRACE)|PYTHON(PATH|UNBUFFERED|DONTWRITEBYTECODE)"
    r"|DJANGO_SETTINGS_MODULE|CGO_ENABLED|(NO|FORCE)_COLOR|TZ)=[\w./:-]*"
)
_PREFIX = re.compile(
    rf"({_ASSIGNMENT} )*(({_LAUNCHER}) )??"
    rf"(({_PYTHON} -m |(\./)?(\.?venv|node_modules|vendor)/\.?bin/)?({_TOOL})|{_BUILD}"
    rf"|({_INTERPRETER}) (?P<script>\w[\w./-]*|\./[\w./-]+)|(?P<program>[\w.-]*/[\w./-]+))(?= |$)"
)


def prefix_of(command: SimpleCommand, folder: Path | None, root: Path) -> str | None:
    """Returns the start of the command, as written, that may be allowed with any arguments."""
    words = without_timers(command)
    line = " ".join("?" if w.is_dynamic or w.is_glob else w.text.replace(" ", "?") for w in words)
    if not (prefix := _PREFIX.match(line)) or _RISKY_TASK.search(prefix["task"] or ""):
        return None
    # These take any other name for a program, as in `yarn run bash`.
    if prefix["runner"] in ("yarn", "bun") and not _has_script(folder or root, prefix["task"]):
        return None
    if script := prefix["script"] or prefix["program"]:
        path = Path(os.path.realpath((folder or root) / native(script)))
        # A program that came with a package, such as .venv/bin/python, can be anything.
        is_installed = re.search(r"(^|/)(\.?venv|node_modules|\.?bin)/|(gradle|mvn)w$", script)
        is_own = os.path.isfile(path) and is_within(path, root) and not is_installed
        if not is_own or _RISKY_TASK.search(script):
            return None
        # Such a script runs any task, a shell among them, so the task is part of what it does.
        if path.name in ("manage.py", "artisan", "setup.py"):
            return f"{prefix[0]} test" if re.match(r" test( |$)", line[prefix.end() :]) else None
    return prefix[0]


def _has_script(folder: Path, name: str) -> bool:
    try:
        return name in json.loads((folder / "package.json").read_bytes())["scripts"]
    except (OSError, ValueError, LookupError, TypeError):
        return False
