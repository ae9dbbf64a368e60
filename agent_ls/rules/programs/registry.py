"""Finds the effect of any command, whether or not we know its program."""

import itertools
import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from agent_ls.rules.programs import find, git, plain, scripted, searchers
from agent_ls.rules.programs.effect import Changes, Effect, combined, paths_in
from agent_ls.rules.shell.command_line import SimpleCommand, Word
from agent_ls.rules.shell.wrappers import might_run, program, without_timers
from agent_ls.util.paths import native

_JUDGES: dict[str, Callable[[Sequence[str], Path], Effect | None]] = {
    **dict.fromkeys(("grep", "egrep", "fgrep"), searchers.grep),
    "diff": searchers.diff,
    "sed": scripted.sed,
    "awk": scripted.awk,
    "jq": scripted.jq,
    "git": git.git,
}
READ_ONLY_PROGRAMS = (*plain.READERS, *plain.LISTERS, *plain.PRINTERS, *_JUDGES, "rg", "find")
_FOLDER_OPTION = re.compile(r"-C|--(chdir|directory|cwd|prefix)")
# Each word may be a path from each folder that an option names.
_MAX_MENTIONS = 20_000


def effect_of(command: SimpleCommand, folder: Path, fed_by: SimpleCommand | None = None) -> Effect:
    """Returns what a command does when it runs in that folder. Its words are already expanded.

    `fed_by` is the command before it in a pipeline.
    """
    command = without_timers(command)
    if known := _known_effect(command, folder, fed_by):
        return known
    name = program(command)
    # Such as `sudo grep -r`, or `/bin/grep -r`, which may be any program but is likely grep.
    inner = [(Word(program(tail)), *tail[1:]) for tail in might_run(command)]
    judged = [(tail, _known_effect(tail, folder, None)) for tail in inner]
    likely = combined([effect for _, effect in judged if effect])
    is_unknown = any(word.is_dynamic for word in command) or name == "xargs"
    is_unjudged = any(_searches(tail) for tail, effect in judged if not effect)
    mentioned = () if name in plain.PRINTERS else _mentioned_paths(command, folder)
    mentions = list(itertools.islice(mentioned, _MAX_MENTIONS))
    return Effect(
        reads=likely.reads,
        mentions=mentions,
        searches=likely.searches,
        may_read_more=is_unjudged
        or likely.may_read_more
        or len(mentions) == _MAX_MENTIONS
        or (is_unknown and not _shows_nothing(command)),
    )


def changes_of(command: SimpleCommand, effect: Effect) -> Changes:
    """Returns what a command with that effect may change."""
    if effect.is_read_only:
        return Changes.NONE
    is_git = "git" in map(program, might_run(command))
    may_add = is_git and git.may_add_files([word.text for word in command])
    return Changes.GIT_INDEX if may_add else Changes.FILES


def _known_effect(
    command: SimpleCommand, folder: Path, fed_by: SimpleCommand | None
) -> Effect | None:
    name, *arguments = (word.text for word in command)
    if any(word.is_dynamic for word in command):
        # An unknown word could be any option, but to these it is only text.
        is_text = name in plain.PRINTERS or (name == "printf" and not command[1].is_dynamic)
        return plain.plain_effect(name, arguments, folder) if is_text else None

    def judge(words: Sequence[str]) -> Effect:
        return effect_of(tuple(map(Word, words)), folder)

    if name == "find":
        return find.find(arguments, folder, judge)
    if name == "xargs":
        is_known = fed_by and not any(word.is_dynamic for word in fed_by)
        feeder = [word.text for word in fed_by] if fed_by and is_known else []
        return find.xargs(arguments, feeder, folder, judge)
    if name == "rg" and "--version" not in arguments:
        effect = searchers.rg(arguments, folder, is_fed=fed_by is not None)
    else:
        effect = plain.plain_effect(name, arguments, folder)
        effect = effect or (_JUDGES[name](arguments, folder) if name in _JUDGES else None)
    matched = [word.text for word in command if word.is_glob]
    if effect and matched and name in ("grep", "egrep", "fgrep", "rg", "sed", "awk", "jq"):
        # Bash may sort a glob's matches otherwise, so that another one is the pattern or script.
        is_only_files = set(paths_in(folder, matched)) <= {*effect.reads, *effect.looks_at}
        if not is_only_files:
            is_read_only = effect.is_read_only and name not in ("sed", "awk", "jq")
            reads = [*effect.reads, *paths_in(folder, matched)]
            return replace(effect, is_read_only=is_read_only, reads=reads)
    return effect


def _searches(command: SimpleCommand) -> bool:
    """Returns whether the command is of a kind that finds files to show by itself."""
    name, *arguments = (word.text for word in command)
    recursive = (re.fullmatch(r"-[^\WrRd]*[rRd]\w*|--(rec|der|di).*", a) for a in arguments)
    return (
        name in ("rg", "diff")
        or (name in ("grep", "egrep", "fgrep") and any(recursive))
        or (name == "find" and find.may_run_commands(arguments))
        or (name == "git" and git.shows_content(arguments))
        or any(word.startswith("--files0") for word in arguments)
    )


def _shows_nothing(command: SimpleCommand) -> bool:
    name, *arguments = (word.text for word in command)
    if name == "xargs":
        name, *arguments = [word for word in arguments if not word.startswith("-")] or ["echo"]
    if name == "git":
        return arguments[:1] != [] and arguments[0] in git.SHOW_NOTHING
    return name in plain.SHOW_NOTHING or (name == "find" and not find.may_run_commands(arguments))


def _mentioned_paths(command: SimpleCommand, folder: Path) -> Iterator[Path]:
    """Yields every path that an unknown program's arguments may name."""
    names = []
    for word in command[1:]:
        names.append(word.text)
        # As in --file=.env, -f.env, @.env and HEAD:.env.
        if inner := re.fullmatch(r"(?:[^=:]*[=:]@?|-[^\Wf]*f|-\w|@)(.+)", word.text):
            names.append(os.path.expanduser(inner[1]))
    if program(command) in ("sed", "awk"):
        names += [name for word in command for name in scripted.files_in_script(word.text)]
    # As in `make -C src`, after which a path starts there.
    starts = [
        folder / native(value)
        for option, value in itertools.pairwise(names)
        if _FOLDER_OPTION.fullmatch(option.partition("=")[0]) or option == f"-C{value}"
    ]
    for start in (folder, *starts):
        yield from paths_in(start, names)
