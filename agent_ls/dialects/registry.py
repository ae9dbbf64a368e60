"""The agents whose hooks we run.

The order matters: the first dialect gets an event name that several share, and of two duplicate
hooks with the same priority, the first one runs.
"""

from agent_ls.dialects.claude_code.files import ClaudeCodeFiles
from agent_ls.dialects.code_rs.files import CodeRsFiles
from agent_ls.dialects.codex.files import CodexFiles
from agent_ls.dialects.files import Importer
from agent_ls.dialects.gemini_cli.files import GeminiCliFiles
from agent_ls.hooks.hook import Dialect

IMPORTERS: tuple[Importer, ...] = (ClaudeCodeFiles(), GeminiCliFiles(), CodexFiles(), CodeRsFiles())
DIALECTS: tuple[Dialect, ...] = tuple(importer.dialect for importer in IMPORTERS)
