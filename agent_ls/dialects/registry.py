"""The dialects, in the order in which they claim an event's name in our own settings."""

from agent_ls.dialects.claude_code.dialect import ClaudeCode
from agent_ls.dialects.code_rs import CodeRs
from agent_ls.dialects.gemini_cli.dialect import GeminiCli
from agent_ls.hooks.hook import Dialect

DIALECTS: tuple[Dialect, ...] = (ClaudeCode(), GeminiCli(), CodeRs())
