"""Finds the commands that other commands run, as in `env rm`, `sh -c 'rm'` and `/bin/rm`."""

import re
from collections.abc import Iterator

from agent_ls.rules.shell.command_line import CommandLine, SimpleCommand, Word, parse
from agent_ls.util.system import comparable

SHELLS = {"sh", "bash", "zsh", "dash", "ksh"}
WRAPPERS = {
    *("env", "sudo", "doas", "command", "builtin", "exec", "nohup", "time", "timeout", "nice"),
    *("ionice", "setsid", "stdbuf", "xargs", "find", "watch", "flock", "busybox", "coproc"),
}
# Git's options before its action that take the next word as their value.
GIT_OPTIONS_WITH_A_VALUE = {
    *("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env", "--attr-source"),
    *("--super-prefix", "--shallow-file"),
}
_DURATION = re.compile(r"[\d.]+[smh]?")
_MAX_DEPTH = 5
_MAX_WRAPPED_WORDS = 200


def program(command: SimpleCommand) -> str:
    """Returns the name of the command's program, without its folder or `.exe`.

    It is in lower case where the file system ignores case, since `RM` then runs rm.
    """
    return comparable(command[0].text).rpartition("/")[2].removesuffix(".exe")


def unwrap(script: CommandLine, depth: int = 0) -> CommandLine:
    """Returns the script with every command that its own commands might run in turn.

    It errs toward too many commands, so it serves to deny and to ask, never to allow.
    """
    unwrapped = CommandLine(is_parsed=script.is_parsed and depth < _MAX_DEPTH)
    for outer in script.commands if depth < _MAX_DEPTH else ():
        if program(outer) in WRAPPERS:
            # `env $X` could run anything.
            is_known = program(outer) == "find" or not _first_operand(outer).is_dynamic
            unwrapped.is_parsed &= is_known and len(outer) <= _MAX_WRAPPED_WORDS
        for command in might_run(outer):
            unwrapped.commands += [
                command,
                *(
                    (Word(program(command)), *rest)
                    for rest in (command[1:], _without_global_options(command))
                ),
            ]
            code = inline_code(command)
            unwrapped.is_parsed &= not (code and code.is_dynamic)
            runs_its_input = program(command) in SHELLS and not code and outer in script.fed
            unwrapped.is_parsed &= not runs_its_input
            if code:
                inner = unwrap(parse(code.text), depth + 1)
                unwrapped.commands += inner.commands
                unwrapped.is_parsed &= inner.is_parsed
    return unwrapped


def without_timers(command: SimpleCommand) -> SimpleCommand:
    """Returns the command without a leading `time` or `timeout 60`."""
    while True:
        match [word.text for word in command[:3]]:
            case ["time", name, *_] if not name.startswith("-"):
                command = command[1:]
            case ["timeout", time, name] if _DURATION.fullmatch(time) and not name.startswith("-"):
                command = command[2:]
            case _:
                return command


def inline_code(command: SimpleCommand) -> Word | None:
    """Returns the command line that `sh -c`, `eval` or the like is given, if there is one."""
    name, rest = program(command), command[1:]
    if name in ("eval", "watch"):
        return Word(" ".join(word.text for word in rest), any(word.is_dynamic for word in rest))
    if name == "trap":
        return _first_operand(command)
    flag = r"-[abd-z]*c[a-z]*" if name in SHELLS else "-S" if name == "env" else None
    for index, word in enumerate(rest if flag else ()):
        if flag and re.fullmatch(flag, word.text):
            return _first_operand(rest[index:])
    return None


def fills_in_code(command: SimpleCommand, code: Word) -> bool:
    """Returns whether find or xargs puts a file's name into the code that it hands to a shell."""
    if program(command) == "xargs":
        return any(re.match(r"-\w*[IiJ]|--rep", word.text) for word in command)
    return program(command) == "find" and "{}" in code.text


def might_run(command: SimpleCommand) -> Iterator[SimpleCommand]:
    """Yields the command and, for a wrapper, every tail of it.

    Each wrapper has options of its own, so any word after it may start the real command.
    """
    yield command
    if program(command) in WRAPPERS:
        for start in range(1, min(len(command), _MAX_WRAPPED_WORDS)):
            yield command[start:]


def _without_global_options(command: SimpleCommand) -> SimpleCommand:
    """Returns the arguments without Git's global options, so that `git -C dir push` is `push`."""
    rest = command[1:]
    while program(command) == "git" and rest and rest[0].text.startswith("-"):
        rest = rest[2:] if rest[0].text in GIT_OPTIONS_WITH_A_VALUE else rest[1:]
    return rest


def _first_operand(command: SimpleCommand) -> Word:
    """Returns the first argument that is not an option, an assignment or a duration."""
    return next((w for w in command[1:] if not re.match(r"-|\w+=|[\d.]+[smh]?$", w.text)), Word(""))
