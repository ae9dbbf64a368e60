"""`agent-ls doctor`."""

import asyncio
import os
import sys
import textwrap
from pathlib import Path

from agent_ls.frontends.cli import console
from agent_ls.project.doctor import examine
from agent_ls.settings.paths import Paths
from agent_ls.tools.mcp.pool import McpPool
from agent_ls.util import process


def doctor() -> int:
    return asyncio.run(_print_checks(Paths.of(Path.cwd(), os.environ)))


async def _print_checks(paths: Paths) -> int:
    pool, has_errors = McpPool(paths.root), False
    try:
        async for check in examine(paths, os.environ, pool):
            has_errors |= check.status == "error"
            message = textwrap.indent(check.message, " " * 19).lstrip()
            console.write(
                sys.stdout, console.printable(f"{check.status:<9}{check.topic:<10}{message}\n")
            )
    finally:
        await pool.close()
        await process.end_all()
    return int(has_errors)
