"""The agents whose hooks we run.

The order matters: the first dialect gets an event name that several share, and of two duplicate
hooks with the same priority, the first one runs.
"""

from collections.abc import Mapping

from agent_ls.dialects.claude_code.files import ClaudeCodeFiles
from agent_ls.dialects.code_rs.files import CodeRsFiles
from agent_ls.dialects.codex.files import CodexFiles
from agent_ls.dialects.files import Importer
from agent_ls.dialects.gemini_cli.files import GeminiCliFiles
from agent_ls.hooks.hook import Dialect

IMPORTERS: tuple[Importer, ...] = (ClaudeCodeFiles(), GeminiCliFiles(), CodexFiles(), CodeRsFiles())
DIALECTS: tuple[Dialect, ...] = tuple(importer.dialect for importer in IMPORTERS)
# The events that our own files can hold, each with the dialect that its spelling selects.
ALL_EVENTS: Mapping[str, Dialect] = {
    name: dialect for dialect in reversed(DIALECTS) for name in dialect.events
}


def events_of(dialect: Dialect | None) -> Mapping[str, Dialect]:
    """Returns the events that this dialect's files can hold, or with None our own files."""
    return dict.fromkeys(dialect.events, dialect) if dialect else ALL_EVENTS
