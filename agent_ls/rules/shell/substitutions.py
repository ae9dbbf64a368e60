"""What can be told about `$(…)`, `${…}` and `$((…))` without running them."""

import os
import re
import time
from collections.abc import Callable
from pathlib import Path

from agent_ls.rules.programs.git import top_level

# A length, a default, a part that is cut off or replaced, or a sum of plain numbers.
_HARMLESS = re.compile(r"\$\{#?\w+((:?[-+]|[#%/])[^$`}]*)?\}|\$\(\([\d\s+*/%()-]*\)\)")
_NUMERIC_DATE = re.compile(r"date (['\"]?)\+(?P<format>(%[YmdHMSFs]|[\w.-])+)\1")


def evaluates_code(expansion: str) -> bool:
    """Returns whether `${…}` or `$((…))` may set a variable, or run a variable's value as code."""
    return not _HARMLESS.fullmatch(expansion)


def variable_in(expansion: str, variable: Callable[[str], str | None]) -> str | None:
    """Returns the value of `${…}` if it is just its variable's. It looks that up in any case."""
    if not (parts := re.fullmatch(r"\$\{(#?)(\w++)(.*)\}", expansion, re.DOTALL)):
        return None
    is_length, name, operation = parts.groups()
    value = variable(name)
    is_unchanged = not operation or (value and operation.startswith(":-"))
    return value if is_unchanged and not is_length else None


def variables_set_by(text: str) -> list[str]:
    """Returns the parts of the text that may name a variable which `${a:=b}` or `$((…))` sets."""
    return list(map("".join, re.findall(r"\$\{(\w+):?=|\$\(\((.*)", text, re.DOTALL)))


def output_of(substitution: str, folder: Path | None) -> str | None:
    """Returns the output of the few commands that models often substitute, and that we can tell."""
    command = substitution.removeprefix("$(").strip("`").removesuffix(")").strip()
    if text := re.fullmatch(r"cat <<\s*(['\"])(\w+)\1\n(.*?)\n\2", command, re.DOTALL):
        return text[3].rstrip("\n") if text[2] not in text[3].split("\n") else None
    # These two may print other digits when they run, which names no other kind of file.
    if date := _NUMERIC_DATE.fullmatch(command):
        return time.strftime(date["format"].replace("%s", str(int(time.time()))))
    if command == "nproc":
        return str(os.cpu_count() or 1)
    if command == "pwd":
        return str(folder) if folder else None
    top = top_level(folder) if folder and command.startswith("git rev-parse ") else None
    if top and command == "git rev-parse --show-toplevel":
        return str(top)
    if top and command == "git rev-parse --git-dir" and os.path.isdir(top / ".git"):
        is_at_top = os.path.realpath(folder or "") == str(top)
        return ".git" if is_at_top else str(top / ".git")
    return None
