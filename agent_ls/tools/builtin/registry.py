"""The tools that every session has."""

from typing import Any

from agent_ls.tools.base import BuiltinTool
from agent_ls.tools.builtin.activate_skill import ActivateSkill
from agent_ls.tools.builtin.background_command import BackgroundCommand
from agent_ls.tools.builtin.glob import Glob
from agent_ls.tools.builtin.grep_search import GrepSearch
from agent_ls.tools.builtin.list_directory import ListDirectory
from agent_ls.tools.builtin.read_diagnostics import ReadDiagnostics
from agent_ls.tools.builtin.read_file import ReadFile
from agent_ls.tools.builtin.replace import Replace
from agent_ls.tools.builtin.run_shell_command import RunShellCommand
from agent_ls.tools.builtin.web_fetch import WebFetch
from agent_ls.tools.builtin.write_file import WriteFile
from agent_ls.tools.builtin.write_todos import WriteTodos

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
BUILTIN_NAMES = (*(tool.name for tool in BUILTIN_TOOLS), ActivateSkill.name, ReadDiagnostics.name)
