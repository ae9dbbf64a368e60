"""Finds the line of its script at which a hook crashed."""

import contextlib
import re
from collections.abc import Sequence
from pathlib import Path

_READ_CHARS = 20_000
# What follows a file's name, as Python, Node, shells, Ruby, Perl, PHP and PowerShell print it.
_LINE = r'(?:", line |: line | (?:on )?line |: ?)(\d{1,7})'


def failing_line(stderr: str, scripts: Sequence[Path]) -> tuple[Path, int] | None:
    """Returns the innermost place that stderr names in a script, or in a file beside one.

    Lines count from 1. It reads the disk.
    """
    own = {}
    for script in reversed(scripts):
        with contextlib.suppress(OSError):
            own |= {p.name: p for p in script.parent.glob("*") if p.suffix == script.suffix}
    own |= {script.name: script for script in scripts if script.is_file()}
    text = stderr[-_READ_CHARS:]
    named = [name for name in own if name in text]
    pattern = rf"(?<![\w.-])({'|'.join(map(re.escape, named))}){_LINE}"
    places = [(own[m[1]], max(1, int(m[2]))) for m in re.finditer(pattern, text) if named]
    # Only Python prints the innermost frame last.
    return (places[-1] if '", line ' in text else places[0]) if places else None
