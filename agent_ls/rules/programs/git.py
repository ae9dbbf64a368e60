"""Git's read-only commands, and the files whose content they show."""

import itertools
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from agent_ls.rules.programs.effect import Changes, Effect, UnknownFiles, paths_in
from agent_ls.rules.programs.listing import names_in, run_listing
from agent_ls.rules.programs.options import Syntax
from agent_ls.rules.shell.wrappers import GIT_OPTIONS_WITH_A_VALUE
from agent_ls.util.paths import native

_SHOW_CHANGES = ("diff", "show", "log", "diff-tree")
# With any arguments, these show only names, commits and messages.
_SHOW_NAMES = (
    *("status", "ls-files", "ls-tree", "rev-parse", "rev-list", "shortlog", "describe"),
    *("merge-base", "name-rev", "show-ref", "for-each-ref", "check-ignore", "count-objects"),
)
_REF_FILTERS = r"--(no-)?(contains|merged)( [^- ][^ ]*)?|--(sort|format|points-at|color)=[^ ]*"
# With other arguments, these would change something.
_LIST_FORMS = {
    "branch": rf"( (-[arv]+|--(all|remotes|show-current|no-color)|{_REF_FILTERS}))*"
    r"( (-l|--list)( [^- ][^ ]*)*)?",
    "tag": rf"( (-n\d*|{_REF_FILTERS}))*( (-l|--list)( ([^- ][^ ]*|-n\d*|{_REF_FILTERS}))*)?",
    "remote": r"( -v| --verbose| get-url( --push| --all)* \w[\w.-]*)?",
    "stash": r" list( --oneline| --date=\w+)*",
    "worktree": r" list( -v| --porcelain)*",
    "submodule": r"( status( --recursive)?)?",
    "reflog": r"( show)?( (-n ?)?-?\d+| --oneline| --date=\w+| HEAD)*",
    "symbolic-ref": r"( -q| --short)* [\w/]+",
    # Not other keys, since the user's own configuration may hold credentials.
    "config": r"( --local| --global)?( --get| get)? (user|core|branch|remote|init|pull)\.[\w./-]+",
}
READ_ONLY_ACTIONS = (*_SHOW_CHANGES, *_SHOW_NAMES, *_LIST_FORMS, "blame", "cat-file", "grep")
# These change things, and show no file that they are given.
SHOW_NOTHING = {
    *("add", "branch", "checkout", "fetch", "merge", "pull", "push", "rebase", "reset"),
    *("restore", "switch"),
}
_SHOW_CONTENT = {
    *("diff", "show", "diff-tree", "grep", "cat-file", "blame", "annotate", "archive"),
    *("format-patch", "range-diff", "fast-export"),
}
_MAY_SHOW_PATCHES = {"log", "reflog", "whatchanged", "diff-index", "diff-files"}

_HARMLESS_SETTING = re.compile(r"color\.[\w.]+=\w+|core\.quote[pP]ath=\w+|core\.pager=cat")
_UNSAFE = re.compile(r"--(ou|ext-|no-ind|help|parseopt).*", re.DOTALL)
_PATCH = re.compile(
    r"-(?![SGOIn-])\w*[puUcLW].*|--(patch|unified|cc|dd|diff-merges|remerge|word-diff|color-words"
    r"|binary|check|function-context).*",
    re.DOTALL,
)
_SUMMARY = re.compile(
    r"-s|--((short|num|dir)?stat(=.*)?|name-only|name-status|(compact-)?summary|quiet|no-patch)"
)
# With these, a diff can show a file that the list of changed files does not have.
_BEYOND_THE_LIST = re.compile(r"-(?>\w*?[LC]).*|--(follow|find-cop|submodule=diff|remerge|stdin).*")
# These would change the list's form.
_NOT_FOR_THE_LIST = re.compile(r"--(graph|check|exit-code|line-prefix=.*|relative.*|name-status)")
_NO_SUCH = re.compile(
    rb"(unknown|bad|unable to resolve) revision|bad object|not a git repo|not have any commits",
    re.IGNORECASE,
)
_GREP = Syntax(
    valued="-e -A -B -C -m --max-depth --max-count --context --after-context --before-context "
    "--threads",
    files="-f",
    unsafe="-O --open-files-in-pager --no-index --untracked --recurse-submodules --textconv",
    flags="--cached --text",
    lists_all_values=True,
)


def git(arguments: Sequence[str], folder: Path) -> Effect | None:
    """Returns the effect of a Git command, or None unless it is read-only."""
    folder, (action, *rest) = _after_global_options(arguments, folder)
    if any(map(_UNSAFE.fullmatch, rest)):
        return None
    operands = [word for word in rest if not word.startswith("-")]
    names = Effect(True, looks_at=[folder, *paths_in(folder, operands)])
    if (action in _LIST_FORMS and rest[:1] != ["show"]) or action == "reflog":
        written = "".join(" " + word.replace(" ", "\0") for word in rest)
        return names if re.fullmatch(_LIST_FORMS[action], written) else None
    if action == "status" and any(re.fullmatch(r"-[a-uw-z]*v\w*|--v.*", word) for word in rest):
        return replace(
            names, searches=[_changed_files(folder, "diff", [a]) for a in ("--cached", "--")]
        )
    if action in _SHOW_NAMES:
        return names
    if action in _SHOW_CHANGES or (action, *rest[:1]) == ("stash", "show"):
        return _changes(action, rest, folder, names)
    if action == "grep":
        return _grep(rest, folder)
    if action == "blame" and not _has_flag("S", rest):
        reads = paths_in(folder, [*operands, *(word.partition("=")[2] for word in rest)])
        return replace(names, reads=reads, may_read_more=_has_flag("C", rest))
    if action == "cat-file" and len(rest) == 2 and rest[0] in ("-p", "-t", "-s", "-e"):
        stored = _stored_files(operands, folder)
        is_shown = rest[0] == "-p"
        return replace(
            names, reads=stored if is_shown else [], may_read_more=is_shown and not stored
        )
    return None


def shows_content(arguments: Sequence[str]) -> bool:
    """Returns whether a Git command that we could not judge is of a kind that shows files."""
    rest = iter(arguments)
    for word in rest:
        if word in GIT_OPTIONS_WITH_A_VALUE:
            next(rest, None)
        elif not word.startswith("-"):
            is_patch = word in _MAY_SHOW_PATCHES and any(map(_PATCH.fullmatch, rest))
            return is_patch or word in _SHOW_CONTENT
    return False


def may_add_files(arguments: Sequence[str]) -> bool:
    """Returns whether a Git command may start to track a file of the working tree."""
    return not {"add", "stage", "update-index"}.isdisjoint(arguments)


def top_level(folder: Path) -> Path | None:
    """Returns the root of the working tree that the folder is in."""
    real = Path(os.path.realpath(folder))
    return next((path for path in (real, *real.parents) if os.path.lexists(path / ".git")), None)


def _after_global_options(arguments: Sequence[str], folder: Path) -> tuple[Path, list[str]]:
    """Returns the folder that `-C` leads to, and the words after the harmless global options."""
    rest = list(arguments)
    while True:
        match rest:
            case ["--no-pager" | "-P" | "--no-optional-locks" | "--literal-pathspecs", *rest]:
                pass
            case ["-C", name, *rest]:
                folder /= native(name)
            case ["-c", setting, *_] if _HARMLESS_SETTING.fullmatch(setting):
                rest = rest[2:]
            case _:
                return folder, rest or [""]


def _has_flag(letter: str, arguments: Sequence[str]) -> bool:
    return any(re.match(rf"-[a-zA-Z]*{letter}", word) for word in arguments)


def _changes(action: str, arguments: list[str], folder: Path, names: Effect) -> Effect:
    """Returns the effect of a command that can show a diff, or a file as a commit has it."""
    options = arguments[: arguments.index("--")] if "--" in arguments else arguments
    stored = {word: _stored_files([word], folder) for word in options if not word.startswith("-")}
    names = replace(names, reads=[path for paths in stored.values() for path in paths])
    rest = [word for word in arguments if not stored.get(word)]
    is_default = action in ("diff", "show") and not any(map(_SUMMARY.fullmatch, options))
    is_only_stored = bool(names.reads) and all(word.startswith("-") for word in rest)
    if not (is_default or any(map(_PATCH.fullmatch, options))):
        # `git show` prints a file that is named by its hash, whatever its options are.
        is_hash = any(re.fullmatch(r"[0-9a-f]{4,}", word) for word in options)
        blob = _changed_files(folder, action, rest, is_shown=False)
        return replace(names, searches=[blob] if action == "show" and is_hash else [])
    if is_only_stored and action == "show":
        return names
    if names.reads or any(_BEYOND_THE_LIST.fullmatch(w) for w in options if w[1:2] not in "SG"):
        return replace(names, reads=[*names.reads, *names.looks_at[1:]], may_read_more=True)
    return replace(names, searches=[_changed_files(folder, action, rest)])


def _stored_files(words: Sequence[str], folder: Path) -> list[Path]:
    """Returns the files that words such as `HEAD:app.py` name, as paths in the working tree."""
    found = (re.fullmatch(r"(?::\d|[^:{]*(?:\{[^}]*\}[^:{]*)*):(?![/(!^])(.*)", w) for w in words)
    return [
        (folder if path[1].startswith(("./", "../")) else top_level(folder) or folder) / path[1]
        for path in found
        if path
    ]


def _changed_files(
    folder: Path, action: str, arguments: Sequence[str], *, is_shown: bool = True
) -> "_GitSearch":
    kept = [word for word in arguments if not _NOT_FOR_THE_LIST.fullmatch(word)]
    options = kept[: kept.index("--")] if "--" in kept else kept
    ours = ["--name-only", "-z", "--no-renames", "--format="]
    ours += ["-r"] if action == "diff-tree" else []
    # Ours must come after the command's own options, and before its paths. Only Git can tell
    # whether the word after the last option is that option's value.
    end = max((i + 1 for i, word in enumerate(options) if word.startswith("-")), default=0)
    places = (end + 1, end) if end < len(options) and (end or action == "stash") else (end,)
    forms = [(action, *kept[:place], *ours, *kept[place:]) for place in places]
    return _GitSearch(folder, forms, kept[len(options) + 1 :], is_shown)


def _grep(arguments: Sequence[str], folder: Path) -> Effect | None:
    if not (parsed := _GREP.parse(arguments)):
        return None
    operands = [word for word in parsed.operands if word not in ("(", ")")]
    operands = operands[0 if parsed.has("-e", "-f") else 1 :]
    paths = arguments[arguments.index("--") + 1 :] if "--" in arguments else []
    paths = paths[max(0, len(paths) - len(operands)) :]
    where = [*operands[: len(operands) - len(paths)], *(["--", *paths] if paths else [])]
    cached = ["--cached"] if parsed.has("--cached") else []
    # Every file with a line matches the empty pattern.
    listing = ("grep", "-l", "-z", "--full-name", *cached, "-e", "", *where)
    search = _GitSearch(folder, [listing], paths)
    return Effect(
        True,
        looks_at=[folder, *paths_in(folder, operands)],
        reads=[*paths_in(folder, _GREP.files_read(parsed)), *_stored_files(operands, folder)],
        searches=[search],
        may_read_more=bool(_stored_files(operands, folder)),
    )


@dataclass(frozen=True)
class _GitSearch:
    """The files that a Git command shows, from the same command with only names as its output."""

    runs_in: Path
    # The arguments that list the files. If Git refuses one form, the next is tried.
    forms: Sequence[Sequence[str]]
    pathspecs: Sequence[str]
    # If not, the list is fetched only to see that the command prints no file in its place.
    is_shown: bool = True
    follows_links: bool = False

    def files(self, root: Path, env: Mapping[str, str], earlier_changes: Changes) -> Iterator[str]:
        names = self._list(self.forms, root, env)
        if earlier_changes:
            # An earlier command may change any tracked file, and Git may add any other.
            may_have_added = earlier_changes is Changes.GIT_INDEX
            others = ["--others", "--exclude-standard"] if may_have_added else []
            every = ["ls-files", "-z", "--full-name", "--cached", *others, "--"]
            names += self._list([[*every, *(self.pathspecs or [":/"])]], root, env)
        real = Path(os.path.realpath(self.runs_in))
        # With `diff.relative`, a name starts at the folder, and not at the repository's root.
        bases = {str(top_level(real) or real), str(real)}
        for name in names if self.is_shown else ():
            # git grep puts a revision before the name.
            for base, text in itertools.product(bases, {name, name.partition(":")[2] or name}):
                yield os.path.normpath(os.path.join(base, text))

    def _list(
        self, forms: Sequence[Sequence[str]], root: Path, env: Mapping[str, str]
    ) -> list[str]:
        for index, arguments in enumerate(forms):
            if not (done := run_listing(["git", *arguments], self.runs_in, root, env)):
                return []
            # With a path outside the repository, git diff compares any two files, and exits with 1.
            if done.returncode == 0 or (arguments[0] == "grep" and done.returncode == 1):
                return names_in(done.stdout)
            # A later form may take an option's value for a revision.
            if index == 0 and not done.stdout and _NO_SUCH.search(done.stderr):
                return []
        raise UnknownFiles
