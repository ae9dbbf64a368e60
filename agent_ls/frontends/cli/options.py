"""Turns the flags that `run` and `chat` share into an open project, and into a prompt."""

import argparse
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import ValidationError

from agent_ls.editor import Editor
from agent_ls.project.project import Project
from agent_ls.protocol.content import Block
from agent_ls.protocol.methods import PromptParams
from agent_ls.rules.rule import Rule, parse_rule
from agent_ls.rules.tool_rule import parse_restriction
from agent_ls.settings.flags import Flags
from agent_ls.settings.layer import Layer
from agent_ls.settings.policy.administrator import ASK_ADMINISTRATOR
from agent_ls.store.replay import SessionError
from agent_ls.util.text import explain, invisible_character


class UsageError(Exception):
    """Raised for a mistake in the arguments or the settings, which exits with code 2."""


async def open_project(options: argparse.Namespace, editor: Editor) -> Project:
    """Opens the current folder, with the flags' trust, rules and limits. Raises UsageError.

    The model, effort and mode belong to a prompt: see `prompt_params`.
    """
    flags = Flags(
        allow=[_rule("--allow", text, parse_rule) for text in options.allow],
        deny=[_rule("--deny", text, parse_restriction) for text in options.deny],
        max_steps=options.max_steps,
        max_cost=options.max_cost,
    )
    project = Project(Path.cwd(), os.environ, editor, trust=options.trust, flags=flags)
    if errors := (await project.likely_settings()).errors:
        raise UsageError(_with_advice(errors, (await project.settings.load()).layers))
    if options.model:
        try:
            await project.check_model(options.model)
        except SessionError as error:
            raise UsageError(str(error)) from None
    return project


async def chosen_session(options: argparse.Namespace, project: Project) -> str | None:
    """Returns the id that --resume or --continue stands for, if given. Raises SessionError."""
    if options.continues:
        # A chat whose first prompt was never sent is good only for sending that again.
        return await project.sessions.latest_id(omits_empty=options.prompt != "/retry")
    return None if options.resume is None else await project.sessions.full_id(options.resume)


def prompt_params(
    options: argparse.Namespace, session_id: str, content: Sequence[Block]
) -> PromptParams:
    """Returns a prompt with the flags' model, effort and mode. Raises UsageError."""
    try:
        return PromptParams(
            content=list(content),
            session_id=session_id,
            model=options.model,
            effort=options.effort,
            mode=options.mode,
        )
    except ValidationError as error:
        raise UsageError(f"{explain(error)}.") from None


def process_flags(options: argparse.Namespace) -> list[str]:
    """Returns the flags that a chat does not store, which a command that resumes it must repeat."""
    words = {None: [], True: ["--trust"], False: ["--no-trust"]}[options.trust]
    for flag, values in {
        "--max-cost": [options.max_cost],
        "--max-steps": [options.max_steps],
        "--allow": options.allow,
        "--deny": options.deny,
    }.items():
        words += [word for value in values if value for word in (flag, str(value))]
    return words


def _with_advice(errors: Sequence[str], layers: Sequence[Layer]) -> str:
    """Returns the errors in the settings, each with who must fix it."""
    system = tuple(f"{layer.file.path}: " for layer in layers if layer.file.scope == "system")
    own = [error for error in errors if not error.startswith(system)]
    lines = [*own, "Fix that first, since it may hide a guard."] if own else []
    if theirs := [error for error in errors if error not in own]:
        lines += [ASK_ADMINISTRATOR, *theirs]
    return "\n".join(lines)


def _rule(flag: str, text: str, parse: Callable[[str], Rule]) -> Rule:
    try:
        if character := invisible_character(text):
            raise ValueError(f"it has an invisible {character}. Retype it")
        if _is_list(text):
            raise ValueError(f"it holds several rules. Give {flag} once for each")
        return replace(parse(text), flag=flag)
    except ValueError as error:
        advice = str(error) if str(error).endswith((".", "?")) else f"{error}."
        raise UsageError(f'the rule "{text}" after {flag} is not valid: {advice}') from None


def _is_list(text: str) -> bool:
    """Returns whether the text is several rules, as other agents' flags take them.

    `Bash(a),Bash(b)` would otherwise parse as one rule that matches nothing.
    """
    return bool(re.search(r"^[\w*-]+(\([^()]*\))?(\s*,\s*|\s+)(mcp__|[A-Z])", text.strip()))
