"""Other agents give a sub-agent one prompt. Ours may take structured arguments instead."""

import contextlib
import json
from typing import Any

from agent_ls.hooks.events import ToolUse
from agent_ls.tools.base import ToolError
from agent_ls.util.jsonc import Json


def delegated_prompt(args: Json) -> str:
    return args["request"] if _is_plain(args) else json.dumps(args, ensure_ascii=False)


def delegated_args(use: ToolUse, agent: Any, prompt: Any) -> Json:
    if agent not in (None, use.name):
        raise ToolError(f"It wants the agent {agent} instead, so call that one.")
    if not _is_plain(use.args):
        with contextlib.suppress(ValueError, TypeError, RecursionError):
            if isinstance(args := json.loads(prompt), dict):
                return args
    return {"request": prompt}


def _is_plain(args: Json) -> bool:
    return args.keys() == {"request"} and isinstance(args["request"], str)
