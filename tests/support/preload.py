"""Imported once by the process that the tests' servers and commands are forks of.

It does only work whose result is the same for every test: imports, schemas and patterns.
"""

import gc
import importlib
import os

_COMMANDS = "run doctor hooks.command mcp report.command sessions trust undo"
# What agent-ls loads on first use. OpenTelemetry is left out, since some tests make it missing.
_ON_FIRST_USE = """
    agent_ls.tools.mcp.client agent_ls.tools.mcp.oauth agent_ls.util.process_tree
    agent_ls.workspace.sandbox.linux.bubblewrap agent_ls.workspace.sandbox.network.proxy
    anyio._backends._asyncio bracex dotenv.parser jsonschema markdown_it pathspec rapidfuzz regex
    sqlite3 tree_sitter tree_sitter_bash wcmatch.glob yaml
"""
# The default models of the fake providers.
_PRICED = ("gemini-4-hydrogen", "claude-sonnet-5-6", "gpt-6.2-sol")


def _import_all():
    commands = [f"agent_ls.frontends.cli.{name}" for name in ["main", *_COMMANDS.split()]]
    # Each fork imports its parent's main module again, which is pytest's.
    others = ["agent_ls.frontends.lsp.server", "tests.support.fork", "pytest"]
    for name in (*commands, *others, *_ON_FIRST_USE.split()):
        importlib.import_module(name)


def _build_models(base):
    for model in base.__subclasses__():
        if model.__module__.startswith("agent_ls."):
            model.model_rebuild()
        _build_models(model)


def _fill_caches():
    from lsprotocol.converters import get_converter

    from agent_ls.masking.detection import gitleaks
    from agent_ls.models.gemini import sdk
    from agent_ls.models.prices import find_listing
    from agent_ls.tools.builtin.registry import BUILTIN_TOOLS

    for name in _PRICED:
        find_listing("", name)
    get_converter()
    list(gitleaks.find_tokens(""))
    for tool in BUILTIN_TOOLS:
        tool.fixed_spec()
    sdk.build_types()


def _preload():
    from pydantic import BaseModel

    # A module that keeps something from the environment must not get the developer's own.
    os.environ.clear()
    os.environ["HOME"] = os.devnull
    gc.disable()
    _import_all()
    _build_models(BaseModel)
    _fill_caches()
    gc.freeze()
    gc.enable()


try:
    _preload()
except ImportError as error:  # multiprocessing would pass over it, and every test would be slow.
    raise RuntimeError("agent-ls could not be preloaded") from error
