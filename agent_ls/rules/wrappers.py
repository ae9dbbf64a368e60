"""Sees through commands that run other commands: `env rm`, `sh -c 'rm'`, `/bin/rm`."""

import re
from collections.abc import Iterator

from agent_ls.rules.shell import Command, Script, Word, parse

SHELLS = {"sh", "bash", "zsh", "dash", "ksh"}
WRAPPERS = {
    *("env", "sudo", "doas", "command", "builtin", "exec", "nohup", "time", "timeout", "nice"),
    *("ionice", "setsid", "stdbuf", "xargs", "find", "watch", "flock", "busybox", "coproc"),
}
_MAX_DEPTH = 5
_MAX_WRAPPED_WORDS = 200


def program(command: Command) -> str:
    return command[0].text.rpartition("/")[2].removesuffix(".exe")


def unwrap(script: Script, depth: int = 0) -> Script:
    """The script, and all that its commands might run in turn.

    It errs toward too much, so it serves to deny and to ask, never to allow.
    """
    whole = Script([], [*script.reads], [*script.writes], script.is_parsed and depth < _MAX_DEPTH)
    for outer in script.commands if depth < _MAX_DEPTH else ():
        if program(outer) in WRAPPERS:
            # `env $X` could run anything.
            is_known = program(outer) == "find" or not _first_operand(outer).is_dynamic
            whole.is_parsed &= is_known and len(outer) <= _MAX_WRAPPED_WORDS
        for command in _might_run(outer):
            whole.commands += [command, (Word(program(command)), *command[1:])]
            code = inline_code(command)
            whole.is_parsed &= not (code and code.is_dynamic)
            whole.is_parsed &= not (command is outer and _runs_its_input(command))
            if code:
                inner = unwrap(parse(code.text), depth + 1)
                whole.commands += inner.commands
                whole.reads += inner.reads
                whole.writes += inner.writes
                whole.is_parsed &= inner.is_parsed
    return whole


def inline_code(command: Command) -> Word | None:
    """The command line that `sh -c`, `eval` or the like is given."""
    name, rest = program(command), command[1:]
    if name in ("eval", "watch"):
        return Word(" ".join(word.text for word in rest), any(word.is_dynamic for word in rest))
    if name == "trap":
        return _first_operand(command)
    flag = r"-[a-z]*c[a-z]*" if name in SHELLS else "-S" if name == "env" else None
    for index, word in enumerate(rest):
        if flag and re.fullmatch(flag, word.text):
            return _first_operand(rest[index:])
    return None


def _might_run(command: Command) -> Iterator[Command]:
    """Each wrapper has options of its own, so any word after it may start the real command."""
    yield command
    if program(command) in WRAPPERS:
        for start in range(1, min(len(command), _MAX_WRAPPED_WORDS)):
            yield command[start:]


def _runs_its_input(command: Command) -> bool:
    return program(command) in SHELLS and not _first_operand(command).text


def _first_operand(command: Command) -> Word:
    return next((w for w in command[1:] if not re.match(r"-|\w+=", w.text)), Word(""))
