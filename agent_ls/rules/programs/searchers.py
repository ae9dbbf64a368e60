"""grep, rg and diff, which can read all the files under a folder."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from agent_ls.rules.programs.effect import Changes, Effect, UnknownFiles, paths_in
from agent_ls.rules.programs.listing import names_in, run_listing
from agent_ls.rules.programs.options import Arguments, Syntax
from agent_ls.rules.programs.walk import Walk, name_test

_GREP = Syntax(
    valued="-e --regexp -m --max-count -A --after-context -B --before-context -C --context -d "
    "--directories -D --devices -X --label --binary-files --group-separator --include --exclude "
    "--exclude-dir --include-dir",
    files="-f --file --exclude-from",
    flags="--recursive --dereference-recursive --binary",
)
_RG = Syntax(
    valued="-e --regexp -E --encoding --engine -m --max-count -j --threads -g --glob --iglob -d "
    "--max-depth --maxdepth --max-filesize -t --type -T --type-not --type-add --type-clear -A "
    "--after-context -B --before-context -C --context --color --colors --context-separator "
    "--field-context-separator --field-match-separator --hyperlink-format -M --max-columns -r "
    "--replace --sort --sortr --generate --pre-glob --dfa-size-limit --regex-size-limit",
    files="-f --file --ignore-file",
    unsafe="--pre --hostname-bin -z --search-zip --path-separator",
    flags="--files --follow --ignore",
    lists_all_values=True,
)
# These say which files rg searches.
_RG_FILTERS = (
    *("-g", "--glob", "--iglob", "-d", "--max-depth", "--maxdepth", "-t", "--type", "-T"),
    *("--type-not", "--type-add", "--type-clear", "--ignore-file"),
)
_RG_WIDENERS = ("-u", "--unrestricted", "-.", "--hidden", "-L", "--follow", "--no-config")
_DIFF = Syntax(
    valued="-C -D -F -I -L -S -U -W -x --exclude --label --ifdef --show-function-line "
    "--ignore-matching-lines --starting-file",
    files="-X --exclude-from --from-file --to-file",
    unsafe="-l --paginate",
    flags="--recursive",
)


def grep(arguments: Sequence[str], folder: Path) -> Effect | None:
    if not (parsed := _GREP.parse(arguments)):
        return None
    named = paths_in(folder, _file_operands(parsed))
    reads = named + paths_in(folder, _GREP.files_read(parsed))
    recurses = any(value.startswith("rec") for value in parsed.values("-d", "--directories"))
    follows = parsed.has("-R", "--dereference-recursive", "-S")
    if not (recurses or follows or parsed.has("-r", "--recursive")):
        return Effect(True, reads=reads)
    skipped = [name_test(glob.rstrip("/")) for glob in parsed.values("--exclude-dir")]
    walks = [
        Walk(top, follows, _grep_keeps(parsed), lambda name: not any(t(name) for t in skipped))
        for top in named or [folder]
    ]
    return Effect(True, looks_at=[] if named else [folder], reads=reads, searches=walks)


def rg(arguments: Sequence[str], folder: Path, *, is_fed: bool) -> Effect | None:
    if not (parsed := _RG.parse(arguments)):
        return None
    # After a short option, rg takes `=` to introduce the value.
    parsed.options = [(n, v.removeprefix("=") if len(n) == 2 else v) for n, v in parsed.options]
    option_files = paths_in(folder, _RG.files_read(parsed))
    if parsed.has("--files"):
        return Effect(
            True, looks_at=[folder, *paths_in(folder, parsed.operands)], reads=option_files
        )
    operands = _file_operands(parsed)
    named = paths_in(folder, operands)
    if not any(map(os.path.isdir, named)) and (operands or is_fed):
        return Effect(True, reads=named + option_files)
    filters = [
        word
        for name, value in parsed.options
        if name in (*_RG_FILTERS, *_RG_WIDENERS)
        or name.startswith(("--no-ignore", "--glob-case", "--ignore-file-", "--no-require"))
        for word in ((name, value) if name in _RG_FILTERS else (name,))
    ]
    search = _RgSearch(folder, (*filters, "--", *operands), parsed.has("-L", "--follow"))
    looks_at = [] if named else [folder]
    return Effect(True, looks_at=looks_at, reads=named + option_files, searches=[search])


def diff(arguments: Sequence[str], folder: Path) -> Effect | None:
    if not (parsed := _DIFF.parse(arguments)):
        return None
    named = paths_in(folder, [*parsed.operands, *_DIFF.files_read(parsed)])
    excluded = [name_test(glob) for glob in parsed.values("-x", "--exclude")]

    def keeps(name: str) -> bool:
        return not any(test(name) for test in excluded)

    # Even without -r, it compares the files that are directly in a folder.
    enters = keeps if parsed.has("-r", "--recursive") else lambda _: False
    walks = [Walk(top, True, keeps, enters) for top in named if os.path.isdir(top)]
    return Effect(True, reads=named, searches=walks)


@dataclass(frozen=True)
class _RgSearch:
    """The files that rg searches. They depend on ignore files and its settings, so it is asked."""

    runs_in: Path
    arguments: Sequence[str]
    follows_links: bool

    def files(self, root: Path, env: Mapping[str, str], earlier_changes: Changes) -> Iterator[str]:
        done = run_listing(["rg", "--files", "--null", *self.arguments], self.runs_in, root, env)
        if done and done.returncode < 0:
            raise UnknownFiles
        # Resolving each file is slow, and without -L only an operand can lead through a link.
        is_real = os.path.realpath(self.runs_in) == str(self.runs_in)
        may_be_link = self.follows_links or not is_real or self.arguments[-1] not in ("--", ".")
        for name in names_in(done.stdout) if done else ():
            path = os.path.join(self.runs_in, name)
            yield os.path.normpath(path)
            if may_be_link:
                yield os.path.realpath(path)


def _file_operands(parsed: Arguments) -> list[str]:
    """Returns the operands, without the first one if that is the pattern."""
    return parsed.operands[0 if parsed.has("-e", "--regexp", "-f", "--file") else 1 :]


def _grep_keeps(parsed: Arguments) -> Callable[[str], bool]:
    """Returns grep's test of a name: the last --include or --exclude that matches decides."""
    filters = [
        (name == "--include", name_test(glob))
        for name, glob in parsed.options
        if name in ("--include", "--exclude")
    ]
    # An --exclude-from before the first --include lets other files in again.
    otherwise = not (filters and filters[0][0]) or parsed.has("--exclude-from")
    return lambda name: next((keeps for keeps, test in filters[::-1] if test(name)), otherwise)
