"""`agent-ls doctor`."""

import asyncio
import os
import sys
import textwrap
from pathlib import Path

from agent_ls import process
from agent_ls.cli import console
from agent_ls.sessions.doctor import examine
from agent_ls.settings.places import Places
from agent_ls.tools.mcp.pool import Pool


def doctor() -> int:
    return asyncio.run(_print_checks(Places.of(Path.cwd(), os.environ)))


async def _print_checks(places: Places) -> int:
    pool, has_errors = Pool(places.root), False
    try:
        async for check in examine(places, os.environ, pool):
            has_errors |= check.status == "error"
            message = textwrap.indent(check.message, " " * 19).lstrip()
            console.write(
                sys.stdout, console.printable(f"{check.status:<9}{check.topic:<10}{message}\n")
            )
    finally:
        await pool.close()
        await process.end_all()
    return int(has_errors)
