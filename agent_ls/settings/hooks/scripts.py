"""Finds the scripts that hooks run. Trust covers them, and editing one needs the user's yes."""

import contextlib
import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from agent_ls.hooks.actions import Action, Command, Program
from agent_ls.hooks.hook import Hook
from agent_ls.rules.shell.command_line import SimpleCommand as Words
from agent_ls.rules.shell.command_line import Word, parse
from agent_ls.rules.shell.wrappers import WRAPPERS, inline_code, program
from agent_ls.settings.watch import Watch
from agent_ls.util.paths import native

INTERPRETER = re.compile(
    r"(python|pypy|py|node|deno|bun|tsx|ts-node|ruby|perl|php|lua|pwsh|powershell|osascript"
    r"|[Rr]script|(ba|z|da|k|fi)?sh|source|\.)[\d.]*"
)
# These run what a later word names: `uv run guard.py`, `npx tsx guard.ts`.
_LAUNCHERS = {*WRAPPERS, "uv", "uvx", "npx", "bunx", "pnpm", "yarn", "poetry", "pipenv", "go"}
SCRIPT_SUFFIXES = {
    *(".py", ".sh", ".bash", ".zsh", ".fish", ".js", ".mjs", ".cjs", ".ts", ".mts", ".rb", ".pl"),
    *(".php", ".lua", ".ps1", ".bat", ".cmd", ".jq", ".awk", ".go"),
}
_HOOK_FOLDER = re.compile(r"(.*[._-])?hooks", re.IGNORECASE)
_AGENT_HOOK = re.compile(r"(^|/)\.[\w-]+/hooks/")
_MAX_FOLDERS = 16
_DIGESTED_BYTES = 1_000_000
_NOT_SCRIPTS = {"__pycache__", "node_modules", ".venv", "venv", ".git"}
ROOT_VARIABLE = re.compile(r"\b\w+_PROJECT_DIR|GEMINI_CWD|CODE_SESSION_CWD|PWD")
_PROJECT_VARIABLES = ("CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR")
_VARIABLE = re.compile(r"\$\{(\w+)(?::?-([^}]{0,4096}+))?\}|\$(\w+)")
GIT_TOP = re.compile(r"\$\((git rev-parse --show-toplevel|pwd)[^)]*\)")


@dataclass
class Scripts:
    # A script that a command names is here even if it does not exist.
    named: set[Path] = field(default_factory=set)
    # Those of them that are found from the project's root, and so differ from project to project.
    by_relative_path: set[Path] = field(default_factory=set)
    # By a hook's id, the scripts that it names, and whether each exists.
    by_hook: dict[str, dict[Path, bool]] = field(default_factory=dict)
    # Folders that are dedicated to hooks.
    folders: set[Path] = field(default_factory=set)


def scripts_of(hooks: Iterable[Hook], root: Path, watch: Watch) -> Scripts:
    """Returns the scripts that these hooks' commands name, and their hook folders."""
    scripts = Scripts()
    for hook in hooks:
        finder = _ScriptFinder(root / hook.cwd, root, dict(hook.own_env), watch)
        for path, is_relative in finder.scripts(hook.action):
            scripts.named.add(path)
            scripts.by_hook.setdefault(hook.id, {})[path] = os.path.isfile(path)
            if is_relative:
                scripts.by_relative_path.add(path)
            inside = [p for p in path.parents if p != root and p not in root.parents]
            scripts.folders.update([p for p in inside if _HOOK_FOLDER.fullmatch(p.name)][:1])
    return scripts


def looks_like_script(path: Path) -> bool:
    """Returns whether the path alone says that this is a script, and no program or package."""
    return path.suffix in SCRIPT_SUFFIXES or bool(_HOOK_FOLDER.fullmatch(path.parent.name))


def digests_of(paths: Iterable[Path]) -> dict[Path, str]:
    """Returns a digest of each file that exists. Only its head counts, since it may be large."""
    digests = {}
    for path in filter(os.path.isfile, paths):
        with contextlib.suppress(OSError), path.open("rb") as file:
            digests[path] = hashlib.sha256(file.read(_DIGESTED_BYTES)).hexdigest()
    return digests


def scripts_in(folder: Path, watch: Watch) -> Iterator[Path]:
    """Yields the scripts under a folder.

    Logs and state that hooks keep there are left out, since they change at every run.
    """
    for path in watch.list_folder(folder):
        if not path.is_dir():
            if _is_script(path):
                yield path
        elif path.name not in _NOT_SCRIPTS and not folder.resolve().is_relative_to(path.resolve()):
            yield from scripts_in(path, watch)


@dataclass(frozen=True)
class _ScriptFinder:
    """Finds the scripts in one hook's command line, without running it."""

    cwd: Path
    root: Path
    own_env: Mapping[str, str]
    watch: Watch

    def scripts(self, action: Action, depth: int = 0) -> Iterator[tuple[Path, bool]]:
        """Yields each script, and whether its path depends on the project's root."""
        if not isinstance(action, Command | Program) or depth > 3:
            return
        script = parse(GIT_TOP.sub("$PWD", _as_bash(action)))
        commands = [tuple(Word(self._expanded(w.text)) for w in words) for words in script.commands]
        folders = dict.fromkeys([self.cwd, *_working_folders(commands, self.cwd)])
        for written, command in zip(script.commands, commands, strict=True):
            for word in _executed_words(command):
                is_relative = not os.path.isabs(native(word)) or any(
                    w.text != word
                    and ROOT_VARIABLE.search(w.text)
                    and self._expanded(w.text) == word
                    for w in written
                )
                for path in (Path(os.path.normpath(folder / native(word))) for folder in folders):
                    self.watch.note(path)
                    if "\0" not in word and not os.path.isdir(path):
                        yield path, is_relative
            if code := inline_code(written):
                yield from self.scripts(Command(code.text), depth + 1)

    def _expanded(self, word: str) -> str:
        return expand_variables(word, self.root, self.own_env, os.environ)


def _as_bash(action: Command | Program) -> str:
    """Returns the action's text, with PowerShell's paths, variables and calls as bash has them."""
    if isinstance(action, Program) or action.shell.is_posix:
        return str(action)
    line = re.sub(r"(?i)(\$\{?)env:", r"\1", action.line.replace("\\", "/"))
    return re.sub(r"(^|[;|])\s*&(?!&)", r"\1", line)


def expand_variables(
    word: str, root: Path, own_env: Mapping[str, str], environ: Mapping[str, str]
) -> str:
    """Returns the word with `~` and variables filled in. One that has no value stays as it is.

    A hook's own variables win, as when it runs. They can give it another project folder, such as
    the top of a monorepo.
    """
    folders = (value for name, value in own_env.items() if name in _PROJECT_VARIABLES)
    project = next(filter(os.path.isabs, folders), str(root))

    def value(match: re.Match[str]) -> str:
        name = match[1] or match[3]
        if ROOT_VARIABLE.fullmatch(name):
            return own_env.get(name) or (project if name == "PWD" else str(root))
        return own_env.get(name, environ.get(name)) or match[2] or match[0]

    return os.path.expanduser(_VARIABLE.sub(value, word))


def script_in(words: list[str]) -> int | None:
    """Returns the index of the script that an interpreter is given, if there is no doubt."""
    name = Path(words[0]).name
    if not (INTERPRETER.fullmatch(name) or name in _LAUNCHERS):
        return None
    for index, word in enumerate(words[1:], 1):
        if Path(word).suffix in SCRIPT_SUFFIXES and not re.search(r"^-|\s\S*[;(]|://", word):
            return index
        if not (
            re.fullmatch(r"-[BEISsuex]+|run|--script|--no-project|-y", word)
            or INTERPRETER.fullmatch(word)
        ):
            break
    return None


def _working_folders(commands: Iterable[Words], start: Path) -> list[Path]:
    """Returns the folders in which a hook's commands may run.

    Any `cd` may fail or be skipped, so each is applied to all the folders before it. Stored trust
    covers the scripts that are found this way, so the result must stay as it is.
    """
    folders = [start]
    for command in commands:
        if command[0].text in ("cd", "pushd") and len(command) > 1:
            target = os.path.expanduser(command[-1].text)
            moved = [folder / native(target) for folder in folders]
            folders = list(dict.fromkeys(folders + moved))[-_MAX_FOLDERS:]
    return folders


def _executed_words(command: Words) -> Iterator[str]:
    """Yields the words that name what a command runs, and not the files that it works on."""
    name, words = program(command), [word.text for word in command[1:]]
    if INTERPRETER.fullmatch(name) or name.startswith("$"):
        yield from _script_arguments(words)
    elif name in _LAUNCHERS:
        if start := _launched_index(command):
            yield command[start].text
            yield from _executed_words(command[start:])
    elif "/" in command[0].text:
        yield command[0].text
    elif name in ("jq", "awk") and "-f" in words[:-1]:
        yield words[words.index("-f") + 1]
    # However it is run, a script in an agent's hooks folder is a hook's. React's src/hooks is not.
    yield from (
        word for word in words if _AGENT_HOOK.search(word) and Path(word).suffix in SCRIPT_SUFFIXES
    )


def _launched_index(command: Words) -> int | None:
    """Returns the index of the word that a launcher such as `uv run` runs."""
    for index, word in enumerate(w.text for w in command):
        is_script = Path(word).suffix in SCRIPT_SUFFIXES or INTERPRETER.fullmatch(Path(word).name)
        is_setting = re.fullmatch(r"-.*|\w+=.*|[\d.]+[smh]?|run|exec|dlx|tool", word)
        # What follows an option may be its value.
        if index and not is_setting and (is_script or not command[index - 1].text.startswith("-")):
            return index
    return None


def _script_arguments(words: list[str]) -> Iterator[str]:
    """Yields those of an interpreter's arguments that may be its script."""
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
    if path.suffix.lower() in SCRIPT_SUFFIXES:
        return True
    with contextlib.suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(2) == b"#!" or (not path.suffix and os.access(path, os.X_OK))
    return False
