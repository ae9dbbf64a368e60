"""Checks whether a hook's command can start. It looks at files, and never runs the command."""

import itertools
import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from agent_ls.hooks.actions import Command, Program
from agent_ls.hooks.hook import Hook
from agent_ls.hooks.quoting import unquoted_variables
from agent_ls.rules.shell.command_line import parse
from agent_ls.rules.shell.syntax import syntax_tree
from agent_ls.rules.shell.wrappers import SHELLS, inline_code, program
from agent_ls.settings.findings import Finding, Fix, change_to
from agent_ls.settings.hooks.scripts import (
    GIT_TOP,
    INTERPRETER,
    ROOT_VARIABLE,
    expand_variables,
    looks_like_script,
    script_in,
)
from agent_ls.settings.paths import needs_trust
from agent_ls.util import files
from agent_ls.util.paths import native, show
from agent_ls.util.system import IS_WINDOWS, is_within, shell
from agent_ls.util.text import closest
from agent_ls.workbench.writing.starters import is_starter, starter_for

_BUILTINS = {
    *("echo", "printf", "exit", "true", "false", ":", "read", "export", "set", "unset", "exec"),
    *("eval", "source", ".", "trap", "wait", "shift", "return", "pwd", "kill", "umask", "ulimit"),
    *("let", "local", "mapfile", "shopt", "time", "break", "continue", "disown", "builtin"),
}
# A line that tests for a program first, or changes what names mean, cannot be checked statically.
_UNCHECKABLE_COMMANDS = {
    *("test", "[", "command", "which", "type", "hash"),
    *("cd", "pushd", "source", "."),
}
_UNCHECKABLE_SYNTAX = re.compile(r"(?:^|[\s;&|(])(?:\[\[?\s|PATH=)|\w\(\)\s*\{")
# What is missing in these is to be installed, and not written.
_TOOLS_FOLDERS = {".git", "node_modules", ".venv", "venv", "site-packages"}
# Each takes options or settings, and then the command that it runs.
_WRAPPER = re.compile(r"env|timeout|nice|nohup|exec")


def check_runnable(
    hook: Hook, root: Path, environ: Mapping[str, str], *, is_imported: bool
) -> Iterator[Finding]:
    """Yields the reasons why the hook's command would not start, and its unquoted paths."""
    variables = {**environ, **hook.shared_env, **dict(hook.own_env)}
    checker = _Checker(hook, root, variables)
    if not checker.cwd.is_dir():
        yield Finding("error", f"There is no folder {checker.cwd}.", (*hook.key_path, "cwd"))
    elif isinstance(hook.action, Program):
        yield from checker.check_argv(list(hook.action.argv))
    elif isinstance(hook.action, Command) and hook.action.shell.is_posix:
        yield from checker.check_quoting(hook.action.line, is_imported=is_imported)
        yield from checker.check_line(hook.action.line)


def repair_script(path: Path) -> None:
    """Makes a script executable, and removes a BOM and CRLFs if it has a `#!` line or is `.sh`.

    Raises OSError.
    """
    if (data := path.read_bytes()).startswith((b"#!", b"\xef\xbb\xbf#!")) or path.suffix == ".sh":
        files.write_bytes(path, data.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n"))
    mode = path.stat().st_mode
    # Whoever may read it may also run it.
    path.chmod(mode | (mode & 0o444) >> 2)


@dataclass(frozen=True)
class _Checker:
    """Checks one hook's command, in the folder and environment in which it would run."""

    hook: Hook
    root: Path
    variables: Mapping[str, str]

    @property
    def cwd(self) -> Path:
        return self.root / self.hook.cwd

    def check_line(self, line: str) -> Iterator[Finding]:
        """Yields a shell line's syntax error, or else the problems of each command in it."""
        if problem := _syntax_error(line):
            yield self._error(f"The shell cannot read its command: {problem}", "")
            return
        commands = parse(GIT_TOP.sub("$PWD", line)).commands
        if _UNCHECKABLE_SYNTAX.search(line) or any(
            command[0].text in _UNCHECKABLE_COMMANDS for command in commands
        ):
            return
        per_command = []
        for command in commands:
            words, code = _unwrapped([word.text for word in command]), inline_code(command)
            if code and program(command) in SHELLS:
                per_command.append(list(self.check_line(code.text)))
            elif words and (words[0] not in _BUILTINS):
                per_command.append(list(self.check_argv(words)))
        # Of `a || b`, one is enough.
        if all(per_command) or not re.search(r"\|\|\s*(?!\s|true|exit|echo|printf|:|\{)", line):
            yield from itertools.chain(*per_command)

    def check_argv(self, written: list[str]) -> Iterator[Finding]:
        """Yields the problems of one command: its program, and the script that it is given."""
        words = [self._expanded(word) for word in written]
        if _is_literal(words[0]) and "/" in words[0]:
            yield from self._check_script(written[0], self.cwd / native(words[0]), None)
        elif _is_literal(words[0]) and not self._is_installed(words[0]):
            other_python = {"python": "python3", "python3": "python"}.get(words[0], "")
            local = f"./{words[0]}" if os.path.isfile(self.cwd / words[0]) else None
            fix = change_to(local or (other_python if self._is_installed(other_python) else None))
            yield self._error(
                f"{words[0]} is not on the PATH. Install it, or give its whole path.",
                written[0],
                fix,
            )
        if (index := script_in(words)) and _is_literal(words[index]):
            names = [Path(word).name for word in words[:index]]
            interpreter = next(filter(INTERPRETER.fullmatch, reversed(names)), names[0])
            yield from self._check_script(
                written[index], self.cwd / native(words[index]), interpreter
            )

    def check_quoting(self, line: str, *, is_imported: bool) -> Iterator[Finding]:
        """Yields a finding for each unquoted variable that holds a path.

        We quote those that we give the hook, so they matter only to the file's own agent.
        """
        dialect = self.hook.dialect
        for use, name in unquoted_variables(line):
            if not os.path.isabs(value := self._expanded(use)):
                continue
            has_space = bool(re.search(r"\s", value))
            why = "a shell splits a path that has a space"
            is_of_dialect = name != "PWD" and ROOT_VARIABLE.fullmatch(name)
            if is_given := is_of_dialect or name in dict(self.hook.own_env):
                if dialect.quotes_its_paths or not (has_space and is_imported):
                    continue
                why = f"it works here, but {dialect.name} splits this path at its space"
            yield Finding(
                "warning" if has_space and not is_given else "hint",
                f"Put {use} in quotes. Without them, {why}.",
                (*self.hook.key_path, "command"),
                within=use,
                fix=Fix(f"Put {use} in quotes", f'"{use}"'),
            )

    def _check_script(self, written: str, path: Path, interpreter: str | None) -> Iterator[Finding]:
        """Yields a script's problems. With no `interpreter`, it is run directly."""
        if not os.path.isfile(path):
            siblings = (
                os.listdir(path.parent)
                if os.access(path.parent, os.R_OK) and os.path.isdir(path.parent)
                else []
            )
            others = (name for name in siblings if name != path.name)
            intended = closest(path.name, others) if written.endswith(path.name) else None
            message = f"There is no script {os.path.normpath(path)}."
            create = self._create_fix(path, interpreter)
            if intended:
                finding = self._error(message, path.name, change_to(intended))
                yield replace(finding, other_fix=create)
            else:
                yield self._error(message, written, create)
        elif not os.access(path, os.R_OK):
            yield self._error(f"{path.name} cannot be read. Check its permissions.", written)
        else:
            if not (interpreter or IS_WINDOWS):
                yield from self._check_shebang(written, path)
            if is_starter(path):
                what = "fails whenever it runs" if self.hook.is_guard else "does nothing yet"
                message = f"{path.name} is still the starter, so this hook {what}."
                yield Finding("warning", message, (*self.hook.key_path, "command"), within=written)

    def _create_fix(self, path: Path, interpreter: str | None) -> Fix | None:
        """Returns the fix that writes a missing script, if it is one that its user would write."""
        # Where links lead, so that the title names the file that would be made.
        real = Path(os.path.realpath(path))
        is_script = interpreter or looks_like_script(path) or path.parent.name == "scripts"
        own_parts = real.parts[len(self.root.parts) :] if is_within(real, self.root) else real.parts
        if not is_script or os.path.lexists(path) or _TOOLS_FOLDERS & {*map(str.lower, own_parts)}:
            return None
        starter = starter_for(self.hook, path, interpreter)
        fix = self._script_fix(f"Create {show(self.root, real)}", real)
        return replace(fix, starter=starter) if fix and starter else None

    def _script_fix(self, title: str, path: Path) -> Fix | None:
        """Returns the fix that repairs the script, or None if a project's hook points outside it.

        A project's link may lead to any file of the user's.
        """
        is_outside = not is_within(path.resolve(), self.root)
        return None if needs_trust(self.hook.scope) and is_outside else Fix(title, script=path)

    def _check_shebang(self, written: str, path: Path) -> Iterator[Finding]:
        """Yields the problems of a script that is run directly: its mode and its `#!` line."""
        if not os.access(path, os.X_OK):
            fix = self._script_fix(f"Make {path.name} executable", path)
            yield self._error(f"{path.name} is not executable. Run chmod +x on it.", written, fix)
        with path.open("rb") as file:
            first = file.readline(300)
        if re.match(rb"\xef\xbb\xbf#!|#!.*\r\n", first):
            fault = "CRLF after" if first.startswith(b"#!") else "a BOM before"
            fix = self._script_fix(f"Save {path.name} with LF and no BOM", path)
            yield self._error(
                f"{path.name} has {fault} its #! line, so it cannot start.", written, fix
            )
        elif interpreter := re.match(
            r"#!\s*(?:\S*/env\s+(?:-\S+\s+|\w+=\S*\s+)*)?(\S+)", first.decode(errors="replace")
        ):
            message = (
                f"{path.name} needs {interpreter[1]}, which is not installed. Fix its #! line."
            )
            if not self._is_installed(interpreter[1]):
                yield self._error(message, written)

    def _expanded(self, word: str) -> str:
        return expand_variables(word, self.root, dict(self.hook.own_env), self.variables)

    def _is_installed(self, name: str) -> bool:
        return bool(name and shutil.which(name, path=self.variables.get("PATH")))

    def _error(self, problem: str, within: str, fix: Fix | None = None) -> Finding:
        message = f"The hook {self.hook.display_name} cannot run. {problem}"
        return Finding("error", message, (*self.hook.key_path, "command"), within=within, fix=fix)


def _unwrapped(words: list[str]) -> list[str]:
    """Returns the command behind wrappers such as `env`, or no words if that is unclear."""
    while words and _WRAPPER.fullmatch(words[0]):
        words = list(itertools.dropwhile(re.compile(r"\w+=.*|[\d.]+[smh]?").fullmatch, words[1:]))
    # After an option, we cannot tell which word is the command.
    return [] if words and words[0].startswith("-") else words


def _syntax_error(line: str) -> str | None:
    """Returns the shell's complaint about the line's syntax, or None.

    Our parser misreads some valid lines, so the shell decides. With `-n` it runs nothing.
    """
    if not (shell().is_posix and syntax_tree(line).has_error) or "\0" in line:
        return None
    argv = [shell().prefix[0], "-n", "-c", line]
    done = subprocess.run(
        argv, env={}, stdin=subprocess.DEVNULL, capture_output=True, errors="replace"
    )
    return re.sub(r"^.*?\d: ", "", done.stderr.partition("\n")[0]) if done.returncode else None


def _is_literal(word: str) -> bool:
    """Returns whether the word is literal, with no variable, substitution or wildcard left."""
    return bool(word) and not re.search(r"[$`*?{\0]", word)
