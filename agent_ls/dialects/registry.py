"""The agents whose hooks we run. Their order decides a shared event name, and between twins."""

from agent_ls.dialects.claude_code.files import ClaudeCodeFiles
from agent_ls.dialects.code_rs.files import CodeRsFiles
from agent_ls.dialects.codex.files import CodexFiles
from agent_ls.dialects.files import Importer
from agent_ls.dialects.gemini_cli.files import GeminiCliFiles
from agent_ls.hooks.hook import Dialect

IMPORTERS: tuple[Importer, ...] = (ClaudeCodeFiles(), GeminiCliFiles(), CodexFiles(), CodeRsFiles())
DIALECTS: tuple[Dialect, ...] = tuple(importer.dialect for importer in IMPORTERS)
