"""Says where the other agents keep a user's files. A variable can move each folder."""

from collections.abc import Mapping
from pathlib import Path

from agent_ls.util.system import folder_named_by


def claude_code(environ: Mapping[str, str]) -> Path:
    return folder_named_by("CLAUDE_CONFIG_DIR", environ, "~/.claude")


def gemini_cli(environ: Mapping[str, str]) -> Path:
    return folder_named_by("GEMINI_CLI_HOME", environ, "~") / ".gemini"


def codex(environ: Mapping[str, str]) -> Path:
    return folder_named_by("CODEX_HOME", environ, "~/.codex")


def code_rs(environ: Mapping[str, str]) -> Path:
    return folder_named_by("CODE_HOME", environ, "~/.code")
