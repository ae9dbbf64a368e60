"""The scripts that a hook runs: what trust covers, and what the file tools may not edit unasked."""

import contextlib
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from agent_ls.hooks.hook import Hook
from agent_ls.rules.operands import working_folders
from agent_ls.rules.shell import Command, parse
from agent_ls.rules.wrappers import WRAPPERS, inline_code, program
from agent_ls.settings.watch import Watch

_INTERPRETER = re.compile(
    r"(python|pypy|py|node|deno|bun|tsx|ts-node|ruby|perl|php|lua|pwsh|powershell|osascript|Rscript"
    r"|(ba|z|da|k|fi)?sh|source|\.)[\d.]*"
)
# These run what a later word names: `uv run guard.py`, `npx tsx guard.ts`.
_LAUNCHERS = {*WRAPPERS, "uv", "uvx", "npx", "bunx", "pnpm", "yarn", "poetry", "pipenv", "go"}
_SCRIPT_SUFFIXES = {
    *(".py", ".sh", ".bash", ".zsh", ".fish", ".js", ".mjs", ".cjs", ".ts", ".mts", ".rb", ".pl"),
    *(".php", ".lua", ".ps1", ".bat", ".cmd", ".jq", ".awk", ".go"),
}
_HOOK_FOLDER = re.compile(r"(.*[._-])?hooks", re.IGNORECASE)
_NOT_SCRIPTS = {"__pycache__", "node_modules", ".venv", "venv", ".git"}
_PROJECT_VARIABLE = re.compile(r"\$\{(\w+_PROJECT_DIR|PWD)(:?-[^}]*)?\}|\$(\w+_PROJECT_DIR|PWD)\b")
_GIT_TOP = re.compile(r"\$\((git rev-parse --show-toplevel|pwd)[^)]*\)")


@dataclass
class Scripts:
    # A script that a command names is here even if it does not exist.
    named: set[Path] = field(default_factory=set)
    # Folders that are dedicated to hooks.
    folders: set[Path] = field(default_factory=set)


def scripts_of(hooks: Iterable[Hook], root: Path, watch: Watch) -> Scripts:
    scripts = Scripts()
    for hook in hooks:
        for path in _named(hook.command, root, watch):
            scripts.named.add(path)
            inside = [p for p in path.parents if p != root and p not in root.parents]
            scripts.folders.update([p for p in inside if _HOOK_FOLDER.fullmatch(p.name)][:1])
    return scripts


def scripts_in(folder: Path, watch: Watch) -> Iterator[Path]:
    """Logs and state that hooks keep beside themselves are left out: they change at every run."""
    for path in watch.list_folder(folder):
        if not path.is_dir():
            if _is_script(path):
                yield path
        elif path.name not in _NOT_SCRIPTS and not folder.resolve().is_relative_to(path.resolve()):
            yield from scripts_in(path, watch)


def _named(line: str, root: Path, watch: Watch, depth: int = 0) -> Iterator[Path]:
    here = _PROJECT_VARIABLE.sub(".", _GIT_TOP.sub(".", line))
    script = parse(here)
    folders = working_folders(script, root)

    def places(word: str) -> list[Path]:
        text = os.path.expandvars(os.path.expanduser(word))
        paths = [
            Path(os.path.normpath(folder / text)) for folder in dict.fromkeys([root, *folders])
        ]
        for path in paths:
            watch.note(path)
        return [path for path in paths if not os.path.isdir(path) and "\0" not in text]

    for command in script.commands:
        for word in _run_words(command):
            yield from places(word)
        for word in command[1:]:
            # However it is run, a script in a folder for hooks is a hook's.
            if any(map(_HOOK_FOLDER.fullmatch, Path(word.text).parent.parts)):
                yield from filter(_is_script, places(word.text))
        if (code := inline_code(command)) and depth < 3:
            yield from _named(code.text, root, watch, depth + 1)


def _run_words(command: Command) -> Iterator[str]:
    """The words that name what runs. The files that it works on are not among them."""
    name, words = program(command), [word.text for word in command[1:]]
    if _INTERPRETER.fullmatch(name):
        yield from _interpreted(words)
    elif name in _LAUNCHERS:
        starts = (i for i, w in enumerate(command) if i and _starts_a_run(w.text))
        if start := next(starts, None):
            yield command[start].text
            yield from _run_words(command[start:])
    elif "/" in command[0].text:
        yield command[0].text
    elif name in ("jq", "awk") and "-f" in words[:-1]:
        yield words[words.index("-f") + 1]


def _starts_a_run(word: str) -> bool:
    is_path = word.startswith("./") or Path(word).suffix in _SCRIPT_SUFFIXES
    return is_path or bool(_INTERPRETER.fullmatch(Path(word).name))


def _interpreted(words: list[str]) -> Iterator[str]:
    for index, word in enumerate(words):
        if word == "-m" and words[index + 1 :]:
            module = words[index + 1].replace(".", "/")
            yield from (f"{module}.py", f"{module}/__main__.py")
            return
        if re.fullmatch(r"-[a-z]?c|-[ep]|--eval", word) and not _names_a_file(words[index + 1 :]):
            return
        if not word.startswith("-"):
            yield word
            # Else it may be an option's value, or a word such as `run`.
            if "/" in word or Path(word).suffix:
                return


def _names_a_file(words: list[str]) -> bool:
    return bool(words) and bool(re.fullmatch(r"[\w./-]+", words[0]))


def _is_script(path: Path) -> bool:
    if path.suffix.lower() in _SCRIPT_SUFFIXES:
        return True
    with contextlib.suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(2) == b"#!" or (not path.suffix and os.access(path, os.X_OK))
    return False
