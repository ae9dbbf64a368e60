"""Reads what `run` is given: the prompt, the attachments and the output schema."""

import argparse
import contextlib
import itertools
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from agent_ls.frontends.cli import console
from agent_ls.frontends.cli.options import UsageError
from agent_ls.protocol.content import MAX_PROMPT_CHARS, Block, FileBlock, TextBlock
from agent_ls.tools import json_schema
from agent_ls.util import files, jsonc
from agent_ls.util.encoding import decode_text
from agent_ls.util.jsonc import Json
from agent_ls.util.system import has_piped_input
from agent_ls.util.text import one_line

MAX_STDIN_BYTES = 20_000_000
# The schema goes with every request.
MAX_SCHEMA_BYTES = 200_000
_STDIN = "-"


@dataclass(frozen=True)
class RunInput:
    text: str
    # As they were typed, so - stands for stdin.
    attachments: list[str]
    # What was on stdin, if that is attached.
    piped: bytes | None
    output_schema: Json | None

    @contextlib.contextmanager
    def content(self, folder: Path, redact: Callable[[str], str]) -> Iterator[list[Block]]:
        """Gives the prompt's blocks, with stdin stored in the folder unless the block raises.

        As a file, stdin is read like any attachment, and the model can read on if it is cut.
        """
        names = itertools.chain(["stdin"], (f"stdin-{n}" for n in itertools.count(2)))
        stored = next(folder / name for name in names if not (folder / name).exists())
        paths = (stored if name == _STDIN else Path(name).absolute() for name in self.attachments)
        try:
            if self.piped is not None:
                files.make_private_folder(folder)
                # Latin-1 gives back every byte as it was, whatever the data is.
                data = redact(self.piped.decode("latin-1")).encode("latin-1", "replace")
                files.write_bytes(stored, data, 0o600, is_synced=False)
            yield [TextBlock(text=self.text), *(FileBlock(uri=path.as_uri()) for path in paths)]
        except BaseException:
            with contextlib.suppress(OSError):
                stored.unlink()
                folder.rmdir()
                folder.parent.rmdir()
            raise


def read_input(options: argparse.Namespace) -> RunInput:
    """Checks the arguments, and reads stdin if one of them names it. Raises UsageError."""
    uses_of_stdin = [options.prompt, *options.attach].count(_STDIN)
    if uses_of_stdin > 1:
        raise UsageError(
            "stdin can be read only once. Give - as the prompt, or after one --attach."
        )
    if uses_of_stdin and sys.stdin is None:
        raise UsageError("stdin is closed. Pipe something into it, or leave out the -.")
    for name in options.attach:
        if name != _STDIN and not Path(name).exists():
            raise UsageError(f"cannot attach {name}: there is no such file or folder.")
    schema = None if options.output_schema is None else read_schema(options.output_schema)
    if not uses_of_stdin and has_piped_input():
        console.tell(
            "Stdin is not read. To send it, give - as the prompt, or --attach -.", "yellow"
        )
    text = _piped_prompt() if options.prompt == _STDIN else options.prompt
    piped = _piped_attachment() if _STDIN in options.attach else None
    return RunInput(text, options.attach, piped, schema)


def _piped_prompt() -> str:
    # Four bytes a character at most, so this much is enough to see that it is over the limit.
    piped = decode_text(sys.stdin.buffer.read(MAX_PROMPT_CHARS * 4 + 8))
    # Input over the limit is refused, and may have been cut in the middle of a character.
    if piped.invalid and len(piped.text) <= MAX_PROMPT_CHARS:
        console.tell(piped.invalid.warning("stdin"), "yellow")
    return piped.text


def _piped_attachment() -> bytes:
    if sys.stdin.isatty():
        example = 'git show | agent-ls run --attach - "Review this"'
        raise UsageError(f"cannot attach stdin: it is a terminal. Pipe into it, as in: {example}")
    data = sys.stdin.buffer.read(MAX_STDIN_BYTES + 1)
    if len(data) > MAX_STDIN_BYTES:
        raise UsageError(
            f"cannot attach stdin: it is over {MAX_STDIN_BYTES // 1_000_000} MB. "
            "Pipe in less, or save it and attach the file."
        )
    if not decode_text(data).text.strip():
        raise UsageError("cannot attach stdin: it is empty. Check the command before the pipe.")
    return data


def read_schema(name: str) -> Json:
    """Returns the schema in a file, checked as far as it can be. Raises UsageError."""
    try:
        if name.lstrip().startswith("{") or name == _STDIN:
            raise ValueError("it must be a file. Save the schema, and give the file's name")
        # A plain open, since it may be a pipe, as from the shell's <(...).
        with Path(name).open("rb") as file:
            data = file.read(MAX_SCHEMA_BYTES + 1)
        if len(data) > MAX_SCHEMA_BYTES:
            raise ValueError(f"it is over {MAX_SCHEMA_BYTES // 1000} KB. Make it smaller")
        text = decode_text(data).whole_text()
        if not (text.strip() and isinstance(schema := jsonc.parse(text), dict)):
            raise ValueError('it should hold one JSON Schema, such as {"type": "object"}')
        json_schema.check_usable(schema)
    except (OSError, ValueError, json_schema.BadSchema) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise UsageError(f"cannot use the output schema {one_line(name)}: {cause}.") from None
    return schema
