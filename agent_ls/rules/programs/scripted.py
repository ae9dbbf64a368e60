"""sed, awk and jq, which are read-only as long as their script only prints."""

import re
from collections.abc import Sequence
from pathlib import Path

from agent_ls.rules.programs.effect import Effect, paths_in
from agent_ls.rules.programs.options import Syntax

_SED = Syntax(
    valued="-e --expression",
    # `-l` takes a value in GNU's sed and none in BSD's.
    unsafe="-i -I --in-place -f --file -l --line-length",
)
_JQ = Syntax(
    valued="--indent",
    unsafe="-f --from-file -L --library-path --rawfile --slurpfile --argfile --run-tests",
    flags="--arg",
)


def _sed_pattern(end: str) -> str:
    # The seds disagree on a delimiter in brackets, so a script with one does not match.
    return rf"(?:[^\\\[{end}\n]|\\[^\nc]|\[\^?+\]?+(?:\[:\w+:\]|\\[tn]|[^\\\[\]{end}\n])*+\])*+"


_SED_ADDRESS = rf"(?:\d+(?:~\d+)?|\$|\+\d+|/{_sed_pattern('/')}/I?)"
_SED_REPLACE = "|".join(
    rf"s{end}{_sed_pattern(end)}{end}(?:[^\\{end}\n]|\\[^\n])*+{end}[gpiI\d]*+"
    for end in map(re.escape, "/|#,@")
)
_SED_PRINTS = re.compile(
    rf"(?:[\s;}}]*+(?:{_SED_ADDRESS}(?:,{_SED_ADDRESS})?)? *!? *"
    rf"(?:\{{|(?:[pdqQ=nNlPDGHghx]|{_SED_REPLACE}) *(?=[;}}\n]|\Z)))*+[\s;}}]*+"
)
# What runs a program, writes, reads another file or shows the environment.
_AWK_UNSAFE = re.compile(
    r"system|getline|ENVIRON|ARG[CV]|SYMTAB|PROCINFO|extension|@|\\\n|print.*(>|(?<!\|)\|(?!\|))",
    re.DOTALL,
)
_JQ_UNSAFE = re.compile(r"(?<![.\w])(env|ENV|import|include|modulemeta)\b")


def files_in_script(script: str) -> list[str]:
    """Returns the names after what may be sed's `r` command, or the `<` of awk's `getline`."""
    return [*re.findall(r"(?m)(?=[rR] *(\S+)$)", script), *re.findall(r'<\s*"([^"]+)"', script)]


def sed(arguments: Sequence[str], folder: Path) -> Effect | None:
    if not (parsed := _SED.parse(arguments)):
        return None
    scripts, files = parsed.values("-e", "--expression"), parsed.operands
    if not scripts:
        scripts, files = files[:1], files[1:]
    # BSD's sed would take the first operand for the script, even before an `-e`.
    if parsed.late_values or not all(map(_SED_PRINTS.fullmatch, scripts)):
        return None
    return Effect(True, reads=paths_in(folder, files))


def awk(arguments: Sequence[str], folder: Path) -> Effect | None:
    rest = list(arguments)
    # Its options end at the script.
    while rest and rest[0].startswith(("-F", "-v")):
        del rest[: 2 if len(rest[0]) == 2 else 1]
    if not rest or any(word.startswith("-") for word in rest) or _AWK_UNSAFE.search(rest[0]):
        return None
    # gawk takes such a file for a network connection.
    if any(word.startswith("/inet") for word in rest[1:]):
        return None
    return Effect(True, reads=paths_in(folder, rest[1:]))


def jq(arguments: Sequence[str], folder: Path) -> Effect | None:
    kept, rest = [], list(arguments)
    while rest:
        if rest[0] in ("--arg", "--argjson") and "--" not in kept:
            del rest[:3]
        else:
            kept.append(rest.pop(0))
    # jq takes a filter such as `-env.A` for what it is, and not for options.
    if not (parsed := _JQ.parse(kept)) or any(re.match(r"-(?![a-zA-Z0-]+$)", a) for a in kept):
        return None
    if _JQ_UNSAFE.search("".join(parsed.operands[:1])):
        return None
    return Effect(True, reads=paths_in(folder, parsed.operands[1:]))
