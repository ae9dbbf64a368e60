"""The list of the built-in tools."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from agent_ls.masking.masks import Masks
from agent_ls.tools.base import BuiltinTool
from agent_ls.tools.builtin.activate_skill import ActivateSkill
from agent_ls.tools.builtin.ask_user import AskUser
from agent_ls.tools.builtin.background_command import BackgroundCommand
from agent_ls.tools.builtin.editing.file_writer import FileWriter, Journal
from agent_ls.tools.builtin.editing.replace import Replace
from agent_ls.tools.builtin.editing.write_file import WriteFile
from agent_ls.tools.builtin.read_diagnostics import ReadDiagnostics
from agent_ls.tools.builtin.reading.read_file import ReadFile
from agent_ls.tools.builtin.run_shell_command import RunShellCommand
from agent_ls.tools.builtin.searching.glob import Glob
from agent_ls.tools.builtin.searching.grep_search import GrepSearch
from agent_ls.tools.builtin.searching.list_directory import ListDirectory
from agent_ls.tools.builtin.symbols.mentions import Mentions
from agent_ls.tools.builtin.symbols.navigate_code import NavigateCode
from agent_ls.tools.builtin.symbols.rename_symbol import RenameSymbol
from agent_ls.tools.builtin.web_fetch import WebFetch
from agent_ls.tools.builtin.write_todos import WriteTodos
from agent_ls.workspace.commands import CommandRunner
from agent_ls.workspace.jobs import Jobs
from agent_ls.workspace.read_tracker import ReadTracker
from agent_ls.workspace.workspace import Workspace

# Every session has these. The others need an editor, a skill or somebody to ask.
BUILTIN_TOOLS: tuple[type[BuiltinTool[Any]], ...] = (
    ReadFile,
    WriteFile,
    Replace,
    RunShellCommand,
    GrepSearch,
    Glob,
    ListDirectory,
    BackgroundCommand,
    WebFetch,
    WriteTodos,
)
# A sub-agent cannot take one of these names. It can take another tool's, as in version 0.1.0.
RESERVED_NAMES = (*(tool.name for tool in BUILTIN_TOOLS), ActivateSkill.name, ReadDiagnostics.name)
BUILTIN_NAMES = (*RESERVED_NAMES, AskUser.name, NavigateCode.name, RenameSymbol.name)


def builtin_tools(
    workspace: Workspace,
    *,
    commands: CommandRunner,
    jobs: Jobs,
    masks: Masks,
    journal: Journal,
    read_tracker: ReadTracker,
    output_folder: Path,
    output_chars: int,
    has_diagnostics: bool,
    has_language_servers: bool,
    may_leave_sandbox: Callable[[], bool] = lambda: False,
) -> list[BuiltinTool[Any]]:
    """Builds `BUILTIN_TOOLS` and the editor's tools for one agent, each with only what it uses."""
    writer = FileWriter(workspace, read_tracker, journal)
    tools: list[BuiltinTool[Any]] = [
        ReadFile(workspace, read_tracker, masks, output_chars),
        WriteFile(workspace, writer, read_tracker, masks),
        Replace(workspace, writer, read_tracker, masks),
        RunShellCommand(commands, jobs, masks, output_folder, output_chars, may_leave_sandbox),
        GrepSearch(workspace, output_chars),
        Glob(workspace, output_chars),
        ListDirectory(workspace, output_chars),
        BackgroundCommand(jobs),
        WebFetch(output_chars),
        WriteTodos(),
    ]
    if has_diagnostics:
        tools.append(ReadDiagnostics(workspace, output_chars))
    if has_language_servers:
        mentions = Mentions(workspace)
        tools.append(NavigateCode(workspace, mentions, output_chars))
        tools.append(RenameSymbol(workspace, writer, mentions))
    return tools
