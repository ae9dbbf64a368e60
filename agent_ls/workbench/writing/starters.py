"""The scripts that the "Create" fix writes for a hook whose script is missing."""

import contextlib
import re
from dataclasses import dataclass
from pathlib import Path

from agent_ls.hooks.hook import Hook
from agent_ls.util import files

_UNWRITTEN = "This guard checks nothing yet. Write its check."
_MAX_STARTER_BYTES = 20_000


@dataclass(frozen=True)
class _Language:
    suffixes: tuple[str, ...]
    # A pattern for the names of its interpreters.
    interpreters: str
    # The one for the `#!` line.
    interpreter: str
    comment: str
    # Code that reads the event, and code that fails with the message in `%s`.
    read: str
    fail: str


_LANGUAGES = (
    _Language(
        (".py",),
        r"(python|pypy|py)[\d.]*",
        "python3",
        "#",
        "import json\nimport sys\n\nevent = json.load(sys.stdin.buffer)",
        'sys.exit("%s")',
    ),
    _Language(
        (".sh", ".bash", ".zsh", ""),
        r"(ba|z|da|k)?sh",
        "bash",
        "#",
        "event=$(cat)",
        'echo "%s" >&2\nexit 1',
    ),
    _Language(
        (".js", ".mjs", ".cjs", ".ts", ".mts"),
        r"node|bun|tsx|ts-node",
        "node",
        "//",
        # With no `require` or `import`, it runs in either kind of module.
        'let input = "";\nprocess.stdin.setEncoding("utf8");\n'
        'process.stdin.on("data", (chunk) => (input += chunk));\n'
        'process.stdin.on("end", () => {\n  const event = JSON.parse(input);',
        'console.error("%s");\nprocess.exit(1);',
    ),
    _Language(
        (".rb",),
        "ruby",
        "ruby",
        "#",
        'require "json"\n\nevent = JSON.parse($stdin.read)',
        'abort "%s"',
    ),
    _Language(
        (".pl",),
        "perl",
        "perl",
        "#",
        "use strict;\nuse JSON::PP;\n\nmy $event = decode_json(do { local $/; <STDIN> });",
        'print STDERR "%s\\n";\nexit 1;',
    ),
    _Language(
        (".php",),
        r"php[\d.]*",
        "php",
        "//",
        "<?php\n$event = json_decode(stream_get_contents(STDIN), true);",
        'fwrite(STDERR, "%s\\n");\nexit(1);',
    ),
    _Language(
        (".ps1",),
        "pwsh|powershell",
        "pwsh",
        "#",
        "$hookEvent = [Console]::In.ReadToEnd() | ConvertFrom-Json",
        '[Console]::Error.WriteLine("%s")\nexit 1',
    ),
)


def starter_for(hook: Hook, script: Path, interpreter: str | None) -> str | None:
    """Returns a first version of the hook's script, or None for a language that we have none in.

    `interpreter` is the program that is given the script, or None if the script is run directly.
    A guard's starter fails, because one that passed every call would look as if it were in force.
    """
    by_program = (each for each in _LANGUAGES if re.fullmatch(each.interpreters, interpreter or ""))
    by_suffix = (each for each in _LANGUAGES if script.suffix in each.suffixes)
    if not (language := next(by_program, None) or next(by_suffix, None)):
        return None
    is_guard = hook.is_guard or (hook.can_withhold and hook.on_failure == "block")
    program = "zsh" if script.suffix == ".zsh" else language.interpreter
    shebang = "" if interpreter else f"#!/usr/bin/env {program}\n"
    return shebang + _body(language, is_guard=is_guard)


def is_guards_starter(text: str) -> bool:
    return _UNWRITTEN in text


def first_line_to_write(starter: str) -> int:
    """Returns the line of a starter, from 0, that says where the author's code goes."""
    lines = enumerate(starter.splitlines())
    return max(number for number, line in lines if line.lstrip().startswith(("# ", "// ")))


def is_starter(script: Path) -> bool:
    """Returns whether the script is a starter as we wrote it, or still fails as a guard's does."""
    with contextlib.suppress(OSError):
        text = files.read_bytes(script, _MAX_STARTER_BYTES).decode(errors="replace")
        code = re.sub(r"\A#!.*\n", "", text).split()
        is_untouched = any(code == _body(each, is_guard=False).split() for each in _LANGUAGES)
        return is_untouched or is_guards_starter(text)
    return False


def create_script(script: Path, text: str) -> None:
    """Writes a new script, with its folder and, after `#!`, its run bit. Raises OSError."""
    script.parent.mkdir(parents=True, exist_ok=True)
    script.touch(0o777 if text.startswith("#!") else 0o666, exist_ok=False)
    try:
        script.write_bytes(text.encode())
    except OSError:
        # An empty guard would allow everything.
        script.unlink()
        raise


def _body(language: _Language, *, is_guard: bool) -> str:
    mark = language.comment
    lines = (
        [
            f"{mark} To block, print the reason to stderr and exit with 2. To pass, exit with 0.",
            f"{mark} Put your check in place of what follows. Until then, this guard fails.",
            *(language.fail % _UNWRITTEN).splitlines(),
        ]
        if is_guard
        else [f"{mark} Act on the event here. Exit with 0 if all is well."]
    )
    if is_in_callback := "() => {" in language.read:
        lines = [f"  {line}" for line in lines]
    return "\n".join([language.read, "", *lines, "});\n" if is_in_callback else ""])
