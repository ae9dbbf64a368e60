"""What a command line would run and open, in each folder that it can get to."""

from dataclasses import dataclass, field
from pathlib import Path

from agent_ls.rules.programs.effect import Changes, Effect
from agent_ls.rules.shell.command_line import SimpleCommand


@dataclass(frozen=True)
class Invocation:
    """One simple command, as it would run in one folder."""

    # With any assignments before it, and unexpanded. Allow rules match this.
    written: SimpleCommand
    expanded: SimpleCommand
    # None if it is not known. The effect is then a guess, made in its likely folder.
    folder: Path | None
    effect: Effect
    # Its input comes from a pipe or a redirection.
    is_fed: bool
    # What earlier commands may have changed, so that the disk does not show what it will find.
    earlier_changes: Changes
    # It is in the code that another command is given, as by `sh -c`.
    is_nested: bool


@dataclass(frozen=True)
class Redirection:
    """A file that the shell itself opens."""

    # If it is not known, this is a guess, with the unknown parts as they were written.
    path: Path
    is_known: bool
    is_write: bool
    is_append: bool = False


@dataclass
class Trace:
    """All that a command line may do. It has more than any one run does, and never less."""

    invocations: list[Invocation] = field(default_factory=list)
    redirections: list[Redirection] = field(default_factory=list)
    # The inherited variables that it expands.
    variables: set[str] = field(default_factory=set)
    # False if it may run something that is not in `invocations`.
    is_complete: bool = True
    # Its code gets file names from elsewhere, as in `find -exec sh -c '> {}'`.
    opens_unknown_files: bool = False
    # It may change what a later command means, as a function or a new PATH does.
    alters_shell: bool = False

    @property
    def writes(self) -> list[Redirection]:
        return [redirection for redirection in self.redirections if redirection.is_write]

    @property
    def is_read_only(self) -> bool:
        is_plain = self.is_complete and not (self.alters_shell or self.writes)
        return is_plain and all(invocation.effect.is_read_only for invocation in self.invocations)
