"""Whether a hook's command can start. It only looks at files, and runs nothing."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from agent_ls import files
from agent_ls.hooks.actions import Command, Program
from agent_ls.hooks.hook import Hook
from agent_ls.hooks.quoting import unquoted_variables
from agent_ls.rules.shell import parse
from agent_ls.settings.findings import Finding, Fix, change_to
from agent_ls.settings.scripts import ROOT_VARIABLE, expand_variables, script_in
from agent_ls.system import IS_WINDOWS
from agent_ls.text import closest

_BUILTINS = {
    *("echo", "printf", "exit", "true", "false", ":", "read", "export", "set", "unset", "exec"),
    *("eval", "source", ".", "trap", "wait", "shift", "return", "pwd", "kill", "umask", "ulimit"),
    *("let", "local", "mapfile", "shopt", "time", "break", "continue", "disown", "builtin"),
}
# A command that looks before it leaps, or changes what names mean, cannot be judged from outside.
_IS_CAREFUL = re.compile(
    r"(?:^|[\s;&|(])(?:\[\[?|test|command|which|type|hash|cd|pushd|source|\.|PATH=\S*)\s|\(\)"
)


def check_runnable(hook: Hook, root: Path, environ: Mapping[str, str]) -> Iterator[Finding]:
    variables = {**environ, **hook.shared_env, **dict(hook.own_env)}
    checker = _Checker(hook, root, variables)
    if not checker.cwd.is_dir():
        yield Finding("error", f"There is no folder {checker.cwd}.", (*hook.place, "cwd"))
    elif isinstance(hook.action, Program):
        yield from checker.words(list(hook.action.argv), has_shell=False)
    elif isinstance(hook.action, Command):
        yield from checker.quoting(hook.action.line)
        script = parse(hook.action.line)
        for command in () if _IS_CAREFUL.search(hook.action.line) else script.commands:
            yield from checker.words([word.text for word in command], has_shell=True)


def mend_script(path: Path) -> None:
    """Raises OSError."""
    if (data := path.read_bytes()).startswith((b"#!", b"\xef\xbb\xbf#!")) or path.suffix == ".sh":
        files.write_bytes(path, data.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n"))
    mode = path.stat().st_mode
    path.chmod(mode | (mode & 0o444) >> 2)


@dataclass(frozen=True)
class _Checker:
    hook: Hook
    root: Path
    variables: Mapping[str, str]

    @property
    def cwd(self) -> Path:
        return self.root / self.hook.cwd

    def words(self, written: list[str], *, has_shell: bool) -> Iterator[Finding]:
        words = [expand_variables(word, self.root, self.variables) for word in written]
        if _is_known(words[0]) and "/" in words[0]:
            yield from self._script(written[0], self.cwd / words[0], is_direct=True)
        elif _is_known(words[0]) and not (
            self._finds(words[0]) or (has_shell and words[0] in _BUILTINS)
        ):
            twin = {"python": "python3", "python3": "python"}.get(words[0], "")
            local = f"./{words[0]}" if os.path.isfile(self.cwd / words[0]) else None
            fix = change_to(local or (twin if self._finds(twin) else None))
            yield self._error(
                f"{words[0]} is not on the PATH. Install it, or give its whole path.",
                written[0],
                fix,
            )
        if (index := script_in(words)) and _is_known(words[index]):
            yield from self._script(written[index], self.cwd / words[index], is_direct=False)

    def quoting(self, line: str) -> Iterator[Finding]:
        for use, name in unquoted_variables(line):
            value = expand_variables(use, self.root, self.variables)
            is_given = ROOT_VARIABLE.fullmatch(name) or name in dict(self.hook.own_env)
            if not os.path.isabs(value) or (is_given and self.hook.dialect.quotes_its_paths):
                continue
            yield Finding(
                "warning" if re.search(r"\s", value) else "hint",
                f"Put {use} in quotes. Without them, a shell splits a path that has a space.",
                (*self.hook.place, "command"),
                within=use,
                fix=Fix(f"Put {use} in quotes", f'"{use}"'),
            )

    def _script(self, written: str, path: Path, *, is_direct: bool) -> Iterator[Finding]:
        if not os.path.isfile(path):
            beside = (
                os.listdir(path.parent)
                if os.access(path.parent, os.R_OK) and os.path.isdir(path.parent)
                else []
            )
            meant = closest(path.name, beside) if written.endswith(path.name) else None
            message = f"There is no script {os.path.normpath(path)}."
            yield self._error(message, path.name if meant else written, change_to(meant))
        elif not os.access(path, os.R_OK):
            yield self._error(f"{path.name} cannot be read. Check its permissions.", written)
        elif is_direct and not IS_WINDOWS:
            yield from self._shebang(written, path)

    def _shebang(self, written: str, path: Path) -> Iterator[Finding]:
        if not os.access(path, os.X_OK):
            fix = Fix(f"Make {path.name} executable", script=path)
            yield self._error(f"{path.name} is not executable. Run chmod +x on it.", written, fix)
        with path.open("rb") as file:
            first = file.readline(300)
        if re.match(rb"\xef\xbb\xbf#!|#!.*\r\n", first):
            fault = "CRLF after" if first.startswith(b"#!") else "a BOM before"
            fix = Fix(f"Save {path.name} with LF and no BOM", script=path)
            yield self._error(
                f"{path.name} has {fault} its #! line, so it cannot start.", written, fix
            )
        elif named := re.match(
            r"#!\s*(?:\S*/env\s+(?:-\S+\s+|\w+=\S*\s+)*)?(\S+)", first.decode(errors="replace")
        ):
            message = f"{path.name} needs {named[1]}, which is not installed. Mend its #! line."
            yield from () if self._finds(named[1]) else [self._error(message, written)]

    def _finds(self, program: str) -> bool:
        return bool(program and shutil.which(program, path=self.variables.get("PATH")))

    def _error(self, problem: str, within: str, fix: Fix | None = None) -> Finding:
        message = f"The hook {self.hook.name} cannot run. {problem}"
        return Finding("error", message, (*self.hook.place, "command"), within=within, fix=fix)


def _is_known(word: str) -> bool:
    return bool(word) and not re.search(r"[$`*?{\0]", word)
