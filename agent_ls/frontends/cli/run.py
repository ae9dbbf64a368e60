"""`agent-ls run`: one turn in the current folder."""

import argparse
import asyncio
import shlex
import sys
from pathlib import Path

from agent_ls.frontends.cli import console
from agent_ls.frontends.cli.options import (
    USAGE_EXIT_CODE,
    UsageError,
    chosen_session,
    open_project,
    process_flags,
    prompt_params,
)
from agent_ls.frontends.cli.terminal import Terminal
from agent_ls.frontends.wording import ending_text, summarize_cost
from agent_ls.protocol.content import MAX_PROMPT_CHARS, Block, FileBlock, TextBlock
from agent_ls.protocol.events import TurnEnded
from agent_ls.protocol.methods import PromptParams
from agent_ls.store.replay import SessionError
from agent_ls.util.encoding import decode_text
from agent_ls.util.system import has_piped_input, on_exit_signal
from agent_ls.util.text import counted

_EXIT_CODES = {"done": 0, "blocked": 3, "cancelled": 130}


def run(options: argparse.Namespace) -> int:
    """Takes one turn, and returns the exit code for how it ended."""
    try:
        return asyncio.run(_take_turn(_prompt(options), options))
    except (UsageError, SessionError) as error:
        console.tell(f"agent-ls: {error}", "red")
        return USAGE_EXIT_CODE


def _prompt(options: argparse.Namespace) -> PromptParams:
    """Builds the prompt from the arguments and stdin. Raises UsageError."""
    # Four bytes a character at most, so this much is enough to see that it is over the limit.
    is_piped = options.prompt == "-"
    piped = decode_text(sys.stdin.buffer.read(MAX_PROMPT_CHARS * 4 + 8) if is_piped else b"")
    text = piped.text if is_piped else options.prompt
    # Input over the limit is refused, and may have been cut in the middle of a character.
    if piped.invalid and len(text) <= MAX_PROMPT_CHARS:
        console.tell(piped.invalid.warning("stdin"), "yellow")
    if text.strip() == "/retry" and not (options.resume or options.continues):
        raise UsageError("/retry needs the chat to retry: add --continue or --resume SESSION.")
    if not is_piped and has_piped_input():
        console.tell("Stdin is not read. To send it, give - as the prompt.", "yellow")
    for name in options.attach:
        if not Path(name).exists():
            raise UsageError(f"cannot attach {name}: there is no such file or folder.")
    content: list[Block] = [TextBlock(text=text)]
    content += [FileBlock(uri=Path(name).absolute().as_uri()) for name in options.attach]
    return prompt_params(options, content)


async def _take_turn(prompt: PromptParams, options: argparse.Namespace) -> int:
    terminal = Terminal(Path.cwd(), as_json=options.json)
    project = await open_project(options, terminal)
    prompt = prompt.model_copy(update={"session_id": await chosen_session(options, project)})
    accepted = await project.prompt(prompt)
    on_exit_signal(project.sessions.cancel_all)
    session = project.sessions.get(accepted.session_id)
    await session.until_idle()
    left_running = [console.printable(job.command) for job in session.running_jobs]
    await project.close()

    assert terminal.ending
    if options.json and terminal.ending.message:
        console.tell(ending_text(terminal.ending))
    if left_running:
        heading = f"Ended {counted(len(left_running), 'background command')} with this run:"
        console.tell("\n  ".join([heading, *left_running]), "yellow")
    if terminal.denied:
        console.tell("\n  ".join(["Denied:", *terminal.denied]), "yellow")
    if not options.json and (cost := summarize_cost(terminal.turn_cost, "turn")):
        whole = summarize_cost(terminal.chat_cost) if prompt.session_id else None
        console.tell(f"{cost.text} {whole.text}" if whole else cost.text, "dim")
    resume = shlex.join(["agent-ls", "run", *process_flags(options), "--resume", session.id])
    if not options.json and _can_be_retried(terminal.ending):
        remedy = terminal.ending.remedy
        model = " --model PROVIDER/NAME" if remedy and remedy.action == "chooseModel" else ""
        console.tell(f"To try again: {resume}{model} /retry", "dim")
    elif not options.json and terminal.has_progress:
        console.tell(f"To go on: {resume} PROMPT", "dim")
    return _EXIT_CODES.get(terminal.ending.reason, 1)


def _can_be_retried(ending: TurnEnded) -> bool:
    """Returns whether /retry can help, if need be with another key or model."""
    return ending.remedy is not None and ending.remedy.action in ("retry", "setKey", "chooseModel")
