"""What a shell remembers from one command to the next: its folder and its variables."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from agent_ls.rules.shell.command_line import SimpleCommand
from agent_ls.rules.shell.wrappers import SHELLS, program
from agent_ls.util.paths import native

# The variables that a command starts with. None stands for a value that is not known.
Environment = Mapping[str, str | None]

_MAX_STATES = 16
_SET_VARIABLES = {"read", "mapfile", "readarray", "getopts", "let", "wait", "export"}
_SET_OPTIONS = {"shopt", "alias", "enable", "declare", "typeset", "local", "readonly", "unset"}
# Bash sets these itself, whatever the environment says.
_SET_BY_BASH = re.compile(
    r"_|BASH.*|S?RANDOM|SECONDS|EPOCH.*|LINENO|SHLVL|OPT.*|REPLY|PIPESTATUS|IFS|PS\d|E?UID|PPID"
    r"|HIST.*|FUNCN.*|DIRSTACK|GROUPS|SHELLOPTS|MAPFILE|COMP.*|COPROC.*|MAIL.*"
)
# These change how bash expands words or finds folders.
_STEER_EXPANSION = ("IFS", "GLOBIGNORE", "BASHOPTS", "SHELLOPTS", "POSIXLY_CORRECT")
_STEER_BASH = re.compile(r"PATH|CDPATH|HOME|(OLD)?PWD|ENV|EXECIGNORE|TM(PDIR|OUT)|LANG|LC_.*")


@dataclass(frozen=True)
class State:
    """One way in which the shell may stand at some point of a line. None stands for not known."""

    # If it is not known, this is a guess, such as the last folder that was known.
    likely_folder: Path
    is_folder_known: bool = True
    # The variables that the line itself has set.
    assigned: Environment = field(default_factory=dict)
    # False once the line has changed the shell's options, or given variables attributes.
    is_default: bool = True

    @property
    def folder(self) -> Path | None:
        return self.likely_folder if self.is_folder_known else None

    def variable(self, name: str, env: Environment) -> str | None:
        if _SET_BY_BASH.fullmatch(name):
            return None
        if name in self.assigned:
            return self.assigned[name] if self.is_default else None
        if name == "PWD":
            return str(self.folder) if self.folder else None
        return None if name == "OLDPWD" else env.get(name)

    def with_variables(self, values: Environment) -> "State":
        is_default = self.is_default and not any(name in values for name in _STEER_EXPANSION)
        return replace(self, assigned={**self.assigned, **values}, is_default=is_default)

    def forgetting(self, text: str) -> "State":
        """Returns the state in which no variable is known that the text may name."""
        return self.with_variables(dict.fromkeys(re.findall(r"[A-Za-z_]\w*", text)))

    def after_builtin(self, command: SimpleCommand) -> "State":
        """Returns the state after a command such as `read` or `shopt`. Most leave it as it is."""
        name, arguments = command[0].text, " ".join(word.text for word in command[1:])
        changes_globs = name == "set" and re.search(r"-\w*[fPBk]|glob|phys|brace", arguments)
        if name in _SET_OPTIONS or changes_globs:
            return replace(self.forgetting(arguments), is_default=False)
        sets_variables = name in _SET_VARIABLES or (name == "printf" and arguments.startswith("-v"))
        return self.forgetting(arguments) if sets_variables else self

    def of_child(self, command: SimpleCommand) -> "State":
        """Returns the state of a shell that the command starts, as by `sudo sh -c CODE`.

        It gets only the exported variables, and a wrapper may change those and its folder.
        """
        options = [word.text for word in command[:-1]]
        of_wrapper = [] if program(command) in SHELLS else options
        is_elsewhere = any(
            re.match(r"-\w*[CDi]|--chdir|--login|-execdir|trap$", o) for o in of_wrapper
        )
        has_options = (
            any(re.match(r"[-+]\w*[Oof]", o) for o in options) and "pipefail" not in options
        )
        child = State(
            self.likely_folder,
            is_folder_known=self.is_folder_known and not is_elsewhere,
            is_default=self.is_default and not has_options,
        )
        return child.forgetting(" ".join([*self.assigned, *of_wrapper]))

    def after_cd(self, command: SimpleCommand, env: Environment) -> list["State"]:
        """Returns the states in which `cd`, `pushd` or `popd` can leave the shell if it works."""
        assigned = {name: value for name, value in self.assigned.items() if name != "PWD"}
        assigned["OLDPWD"] = self.variable("PWD", env)
        if folders := self._cd_folders(command, env):
            return [State(folder, True, assigned, self.is_default) for folder in folders]
        known = [native(word.text) for word in command[1:] if not word.is_dynamic]
        guess = Path(os.path.normpath(self.likely_folder.joinpath(*known[-1:])))
        return [State(guess, False, assigned, self.is_default)]

    def _cd_folders(self, command: SimpleCommand, env: Environment) -> list[Path]:
        name, *arguments = (word.text for word in command)
        arguments = arguments[1:] if arguments[:1] == ["--"] else arguments
        if name == "cd" and arguments in ([], ["-"]):
            arguments = [self.variable("OLDPWD" if arguments else "HOME", env) or "-"]
        is_plain = len(arguments) == 1 and not re.match(r"[-+]|$", arguments[0])
        if name == "popd" or not (is_plain and self.is_default):
            return []
        if any(word.is_dynamic for word in command):
            return []
        target = native(arguments[0])
        if not (start := Path() if os.path.isabs(target) else self.folder):
            return []
        targets = [start / target]
        if not re.match(r"\.{0,2}(/|$)", arguments[0]) and "CDPATH" in {*env, *self.assigned}:
            if (search_path := self.variable("CDPATH", env)) is None:
                return []
            bases = (start / native(base) for base in search_path.split(":"))
            targets += filter(os.path.isdir, (base / target for base in bases))
        # Bash takes `..` off the path as it is written. Only if that fails does it follow links.
        logical = [Path(os.path.normpath(target)) for target in targets]
        physical = [] if os.path.isdir(logical[0]) else [Path(os.path.realpath(targets[0]))]
        return list(dict.fromkeys(logical + physical))


def first_state(root: Path, env: Environment) -> State:
    return State(root, is_default=not any(name in env for name in _STEER_EXPANSION))


def steers_programs(name: str, env: Environment) -> bool:
    """Returns whether setting this variable can change what later commands do."""
    patterns = (_SET_BY_BASH, _STEER_BASH)
    return name in env or name in _STEER_EXPANSION or any(p.fullmatch(name) for p in patterns)


def union(*groups: Iterable[State]) -> list[State]:
    """Returns the distinct states. Too many become one that knows only what they all agree on."""
    states: list[State] = []
    for state in (state for group in groups for state in group):
        if state not in states:
            states.append(state)
    return [merged(states)] if len(states) > _MAX_STATES else states


def merged(states: Sequence[State]) -> State:
    def agreed(name: str) -> str | None:
        values = {state.assigned.get(name) for state in states}
        return values.pop() if len(values) == 1 else None

    folders = {state.folder for state in states}
    return State(
        states[0].likely_folder,
        len(folders) == 1 and None not in folders,
        {name: agreed(name) for state in states for name in state.assigned},
        all(state.is_default for state in states),
    )
