"""Lists and searches a tree in a child process: ripgrep, or plain_search.py where it is missing.

A child can be cancelled, and a slow regex in it cannot hold up the server.
"""

import os
import sys
from pathlib import Path

from agent_ls.tools.base import ToolError
from agent_ls.workspace.commands import CommandRunner
from agent_ls.workspace.workspace import Workspace

TIMEOUT_SECONDS = 60
_KEPT_BYTES = 64_000_000
# Many times what a result shows. A search for a common word need not go on after this.
_ENOUGH_BYTES = 1_000_000
_RIPGREP_OPTIONS = (
    *("--no-config", "--hidden", "--no-require-git", "--glob=!.git", "--path-separator=/"),
    *("--null", "--no-messages", "--crlf"),
)
_MATCH_OPTIONS = (
    *("--with-filename", "--line-number", "--no-heading"),
    *("--max-columns=300", "--max-columns-preview"),
)


async def list_files(workspace: Workspace, commands: CommandRunner, folder: Path) -> list[str]:
    """Returns what `files_in` does, or raises ToolError if there is no such folder."""
    if not os.path.isdir(folder):
        raise ToolError(f"There is no folder {workspace.show(folder)}.")
    return await files_in(commands, folder)


async def files_in(commands: CommandRunner, folder: Path) -> list[str]:
    """Returns the files that no ignore file excludes, relative to the folder."""
    output = await _run(commands, folder, ["--files", "."])
    return [name.removeprefix("./") for name in output.split("\0") if name]


async def find_lines(
    workspace: Workspace,
    commands: CommandRunner,
    target: Path,
    pattern: str,
    ignore_case: bool,
    *,
    needs_all: bool,
) -> tuple[Path, str]:
    """Returns the folder that names are relative to, and lines of the form NAME NUL NUMBER:TEXT.

    Unless `needs_all`, the search stops once it has far more than a result can show.
    """
    if not (os.path.isdir(target) or os.path.isfile(target)):
        raise ToolError(f"There is no file or folder {workspace.show(target)}.")
    is_folder = os.path.isdir(target)
    folder, name = (target, ".") if is_folder else (target.parent, f"./{target.name}")
    flags = [*_MATCH_OPTIONS, *(["--ignore-case"] if ignore_case else []), f"--regexp={pattern}"]
    return folder, await _run(
        commands, folder, [*flags, name], None if needs_all else _ENOUGH_BYTES
    )


async def _run(
    commands: CommandRunner, folder: Path, arguments: list[str], enough: int | None = None
) -> str:
    ripgrep = commands.find_program("rg")
    fallback = [sys.executable, "-I", "-m", "agent_ls.workspace.plain_search"]
    try:
        finished = await commands.run_program(
            [*([ripgrep, *_RIPGREP_OPTIONS] if ripgrep else fallback), *arguments],
            cwd=folder,
            timeout=TIMEOUT_SECONDS,
            keep_bytes=_KEPT_BYTES,
            flood_bytes=enough or _KEPT_BYTES,
        )
    except OSError as error:
        raise ToolError(f"The search could not start: {error}") from None
    if enough and finished.exit == "flood":
        return finished.stdout.text.rpartition("\n")[0]
    if isinstance(finished.exit, str) or finished.stdout.left_out:
        raise ToolError("The search was too large to finish. Narrow the pattern or the folder.")
    if finished.exit == 2 and finished.stderr.total and not finished.stdout.total:
        raise ToolError(f"The search failed: {finished.stderr.text.strip()}")
    return finished.stdout.text
