"""The read-only programs whose operands are just files, or no files at all."""

import itertools
import re
from collections.abc import Sequence
from pathlib import Path

from agent_ls.rules.programs.effect import Effect, paths_in
from agent_ls.rules.programs.options import Syntax

_CHECKSUM = Syntax(unsafe="-c --check")
# These read the content of their operands.
READERS = {
    **dict.fromkeys(("cat", "comm", "rev", "expand", "fold", "od", "cmp", "strings"), Syntax()),
    **dict.fromkeys(("cksum", "md5sum", "sha1sum", "sha256sum", "sha512sum", "shasum"), _CHECKSUM),
    **dict.fromkeys(("head", "tail"), Syntax(valued="-n -c --lines --bytes")),
    "column": Syntax(valued="-s"),
    "cut": Syntax(valued="-d -f -c -b --delimiter --fields --output-delimiter"),
    "file": Syntax(unsafe="-C --compile -f --files-from -m -M --magic-file -z -Z --uncompress"),
    "hexdump": Syntax(valued="-n -s -e", files="-f --format-file"),
    "nl": Syntax(valued="-b -s -w -v"),
    "paste": Syntax(valued="-d --delimiters"),
    "sort": Syntax(
        valued="-t -k --field-separator --key",
        files="--random-source",
        unsafe="-o --output -T --temporary-directory --compress-program --files0-from",
    ),
    "tac": Syntax(valued="-s"),
    "uniq": Syntax(valued="-f -s -w"),
    "wc": Syntax(unsafe="--files0-from"),
}
# These show only the names and the status of files.
LISTERS = {
    **dict.fromkeys(("df", "ls", "readlink", "realpath", "stat"), Syntax()),
    "du": Syntax(unsafe="--files0-from"),
    "tree": Syntax(unsafe="-o -R -H --fromfile --fromtabfile --infofile --hintro --houtro"),
}
# Whatever their arguments are, these only print or set the exit code.
PRINTERS = {
    *("echo", "true", "false", ":", "pwd", "basename", "dirname", "tr", "seq"),
    *("which", "type", "whoami", "id", "uname", "nproc", "uptime"),
}
# Whatever their arguments are, these show no file's content.
SHOW_NOTHING = {
    *LISTERS,
    *PRINTERS,
    *("test", "[", "[[", "printf", "cd", "pushd", "popd", "set", "shift", "return", "read"),
    *("exit", "sleep", "kill", "wait", "date", "mktemp"),
    *("mkdir", "rmdir", "rm", "touch", "chmod", "tee"),
}
# Not cargo, go, yarn or pnpm, which start the version that the project's own files name.
_VERSIONED = "bash|clang|cmake|docker|gcc|git|java|jq|make|node|npm|pip3?|python3?|rg|ruby|uv"
# Whole command lines, for programs that are read-only in a few forms. None of them opens a file.
_FORMS = re.compile(
    rf"""({_VERSIONED})\ --version | (node|npm|ruby)\ -v | python3?\ -V | java\ -version
    | pip3?\ (list|freeze|show(\ \w[\w.-]*)+) | command\ -[vV](\ [\w.+-]+)+ | hostname
    | date(\ -[uR]|\ -I[a-z]*|\ \+[^\ ]*)* | ps(\ aux|\ -ef)? | docker\ compose\ version
    | set(\ -[eux]+|\ -[eux]*o\ pipefail)+
    """,
    re.VERBOSE,
)
# A second operand would be written, and its options are not getopt's.
_XXD = re.compile(r"xxd( -[clsg] ?\d+| -(p|ps|u))*( (?P<file>[^- ][^ ]*))?")


def plain_effect(name: str, arguments: Sequence[str], folder: Path) -> Effect | None:
    """Returns the effect of one of these programs, or None unless the command is read-only."""
    line = " ".join(word.replace(" ", "\0") for word in (name, *arguments))
    if name in PRINTERS or _FORMS.fullmatch(line):
        return Effect(is_read_only=True)
    if dump := _XXD.fullmatch(line):
        return Effect(True, reads=paths_in(folder, arguments[-1:] if dump["file"] else ()))
    if name in ("test", "[", "[["):
        return _test(name, arguments, folder)
    if name == "printf":
        # `-v` and `%n` set a variable, whose name can hold a command.
        sets_variable = re.search(r"^-|%[^a-zA-Z%]*[hjlLtz]*n", "".join(arguments[:1]))
        return None if sets_variable else Effect(is_read_only=True)
    syntax = READERS.get(name) or LISTERS.get(name)
    if not syntax or not (parsed := syntax.parse(arguments)):
        return None
    named = paths_in(folder, [*parsed.operands, *parsed.late_values, *syntax.files_read(parsed)])
    if name in LISTERS:
        return Effect(True, looks_at=[folder, *named])
    # A second operand of uniq is its output, and `strings @file` reads its arguments from there.
    if (name == "uniq" and len(parsed.operands) > 1) or (name == "strings" and " @" in line):
        return None
    return Effect(True, reads=named)


def _test(name: str, arguments: Sequence[str], folder: Path) -> Effect | None:
    # These evaluate an operand as arithmetic, which can hold a command.
    is_arithmetic = name == "[[" and any(re.fullmatch("-(eq|ne|[lg][te])", a) for a in arguments)
    if is_arithmetic or "-v" in arguments or "-R" in arguments:
        return None
    tested = (b for a, b in itertools.pairwise(arguments) if re.match("-[^zn]$", a))
    return Effect(True, looks_at=paths_in(folder, tested))
