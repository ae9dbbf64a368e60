"""`agent-ls run`: one turn in the current folder."""

import argparse
import asyncio
import json
import shlex
import sys
from pathlib import Path

from agent_ls.agent.output_schema import Mismatch, parse_answer
from agent_ls.frontends.cli import console
from agent_ls.frontends.cli.options import (
    UsageError,
    chosen_session,
    open_project,
    process_flags,
    prompt_params,
)
from agent_ls.frontends.cli.result import TurnResult
from agent_ls.frontends.cli.run_input import RunInput, read_input
from agent_ls.frontends.cli.terminal import Printed, Terminal
from agent_ls.frontends.wording import ending_text, summarize_cost
from agent_ls.protocol.events import TurnEnded
from agent_ls.session.turn import Requirements
from agent_ls.store.replay import SessionError
from agent_ls.util.jsonc import Json
from agent_ls.util.system import on_exit_signal
from agent_ls.util.text import counted, one_line

_EXIT_CODES = {"done": 0, "blocked": 3, "cancelled": 130}


def run(options: argparse.Namespace) -> int:
    """Takes one turn, and returns the exit code for how it ended."""
    try:
        prints, given = _printed(options), read_input(options)
        if given.text.strip() == "/retry" and not (options.resume or options.continues):
            raise UsageError("/retry needs the chat to retry: add --continue or --resume SESSION.")
        return asyncio.run(_take_turn(given, options, prints))
    except (UsageError, SessionError) as error:
        return console.refuse(error)


def _printed(options: argparse.Namespace) -> Printed:
    if not options.result and options.output_schema is None:
        return "events" if options.json else "text"
    if options.json:
        flag = "--result" if options.result else "--output-schema"
        raise UsageError(f"{flag} prints one object, and --json prints events. Give only one.")
    return "result"


async def _take_turn(given: RunInput, options: argparse.Namespace, prints: Printed) -> int:
    result = TurnResult()
    requirements = Requirements(prints == "result", given.output_schema)
    project = await open_project(options, Terminal(Path.cwd(), result, prints))
    resumed = await chosen_session(options, project)
    session = project.sessions.get(resumed) if resumed else project.sessions.create()
    with given.content(session.output_folder, project.keys.redact_typed) as content:
        await project.prompt(prompt_params(options, session.id, content), requirements)
    on_exit_signal(project.sessions.cancel_all)
    await session.until_idle()
    left_running = [console.printable(job.command) for job in session.running_jobs]
    await project.close()

    assert result.ending
    reason = result.ending.reason
    if prints == "events" and result.ending.message:
        console.tell(ending_text(result.ending))
    _tell_what_was_stopped(result, left_running)
    if prints != "events" and (cost := summarize_cost(result.cost, "turn")):
        whole = summarize_cost(result.usages[-1].chat_cost) if resumed else None
        console.tell(f"{cost.text} {whole.text}" if whole else cost.text, "dim")
    if prints == "text":
        _tell_how_to_go_on(result, [*process_flags(options), "--resume", session.id])
    elif prints == "result":
        reason = _print_result(result, session.id, project.paths.root, given.output_schema)
    if result.ending.lacks_attachment:
        return console.USAGE_EXIT_CODE
    return _EXIT_CODES.get(reason, 1)


def _print_result(result: TurnResult, session_id: str, root: Path, schema: Json | None) -> str:
    """Prints the one object of --result, and returns its reason."""
    printed = result.to_wire(session_id, root)
    if schema is not None:
        printed["output"] = None
        try:
            if printed["reason"] == "done":
                printed["output"] = parse_answer(result.text, schema)
        except Mismatch as mismatch:  # A built-in command's answer, which no agent has checked.
            console.tell(f"The answer {mismatch}", "red")
            printed["reason"] = "error"
    if omitted := result.changes.omitted:
        console.tell(f"The result leaves out {counted(omitted, 'more changed file')}.", "yellow")
    console.write(sys.stdout, json.dumps(printed) + "\n")
    return printed["reason"]


def _tell_what_was_stopped(result: TurnResult, left_running: list[str]) -> None:
    if left_running:
        heading = f"Ended {counted(len(left_running), 'background command')} with this run:"
        console.tell("\n  ".join([heading, *left_running]), "yellow")
    if denied := [f"{d.call.title}: {one_line(d.result.shown_output, 200)}" for d in result.denied]:
        console.tell("\n  ".join(["Denied:", *denied]), "yellow")


def _tell_how_to_go_on(result: TurnResult, flags: list[str]) -> None:
    assert result.ending
    resume = shlex.join(["agent-ls", "run", *flags])
    if _can_be_retried(result.ending):
        remedy = result.ending.remedy
        model = " --model PROVIDER/NAME" if remedy and remedy.action == "chooseModel" else ""
        console.tell(f"To try again: {resume}{model} /retry", "dim")
    elif result.usages:  # A model has replied, so the chat is worth resuming.
        console.tell(f"To go on: {resume} PROMPT", "dim")


def _can_be_retried(ending: TurnEnded) -> bool:
    """Returns whether /retry can help, if need be with another key or model."""
    return ending.remedy is not None and ending.remedy.action in ("retry", "setKey", "chooseModel")
